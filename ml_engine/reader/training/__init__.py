"""Builds the reader's model pack. Needs the `train` extra; nothing that serves imports it."""
