"""One module a screen. Views scope the request, call a service or presenter, and render."""
