"""One archive format for SQLite and Postgres alike, which is also how a clinic moves between them."""
