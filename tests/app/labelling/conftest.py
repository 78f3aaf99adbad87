import pytest

from tests.builders import make_user


@pytest.fixture
def colleague(team):
    return make_user("expert", team)
