"""Questions about a whole service."""
