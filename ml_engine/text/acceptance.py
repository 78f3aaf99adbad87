"""What is refused as a note, wherever it comes from."""

import re

MAX_NOTE_BYTES = 1024 * 1024

# Tab, line feed, vertical tab, form feed and carriage return are layout, so they are left out.
UNPRINTABLE = re.compile("[\x01-\x08\x0e-\x1f\x7f\ufffd]")
UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
VISIBLE = re.compile("[^\\s\ufeff\u200b]")
# Text pasted from other systems holds the odd control character; compressed data is one tenth of them.
MAX_UNPRINTABLE_SHARE = 0.05
MAX_STRAY_CHARACTERS = 2


def problem_with(text: str) -> str | None:
    """Why the text cannot be taken as a note, in words for the person who sent it."""
    if not VISIBLE.search(text):
        return "The note is empty."
    allowed = max(MAX_STRAY_CHARACTERS, MAX_UNPRINTABLE_SHARE * len(text))
    if UNSTORABLE.search(text) or len(UNPRINTABLE.findall(text)) > allowed:
        return "The note holds binary data, not text."
    if (size := len(text.encode())) > MAX_NOTE_BYTES:
        return f"The note is over the limit of 1 MB ({size:,} bytes; at most {MAX_NOTE_BYTES:,})."
    return None
