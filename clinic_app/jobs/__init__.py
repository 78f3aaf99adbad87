"""Background work. The Job table is the record; the broker only wakes workers."""
