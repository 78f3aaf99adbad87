"""Taking records and findings out as files."""
