"""The weekly crisis list."""
