import pytest
from django.core.cache import cache

from tests.api_client import api_of


@pytest.fixture(autouse=True)
def fresh_rate_limits():
    cache.clear()


@pytest.fixture
def api(clinician):
    return api_of(clinician)
