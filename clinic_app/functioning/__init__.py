"""A clinic's own functioning models, and who has newly become severely impaired."""
