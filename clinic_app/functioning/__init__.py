"""Training and using the functioning estimate on a site's own notes."""
