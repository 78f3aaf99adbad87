"""Settings, routes, and the commands that run the whole product."""
