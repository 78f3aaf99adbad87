"""Users, roles, teams and the guard on every route."""
