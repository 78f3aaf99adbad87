"""The web application. Each app imports only from the layers below it (see pyproject.toml)."""
