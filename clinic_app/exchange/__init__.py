"""Bringing records in: files are read into a stage on disk, and the stage is loaded in short transactions."""
