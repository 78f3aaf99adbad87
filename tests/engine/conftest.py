import pytest
from hypothesis import settings

from ml_engine.reader import Reader

settings.register_profile("repeatable", derandomize=True, database=None, deadline=None, max_examples=100)
settings.load_profile("repeatable")


@pytest.fixture(scope="session")
def reader():
    return Reader()
