import pytest

from tests.app.imports.conftest import folder, load, own_uploads  # noqa: F401
from tests.builders import signed_in


@pytest.fixture
def console(administrator):
    return signed_in(administrator)
