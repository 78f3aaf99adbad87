"""What the reader found in each note, and clinicians' corrections of it."""
