"""The pages for imports, feeds, held patients and diagnosis groups."""
