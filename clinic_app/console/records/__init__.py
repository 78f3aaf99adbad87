"""What only an administrator does to a record: merging duplicates, and erasure."""
