from tests.app.imports.conftest import folder, load, own_uploads  # noqa: F401
