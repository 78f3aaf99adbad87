"""Checks, metrics, backups and moves, for whoever runs the servers."""
