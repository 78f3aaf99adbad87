"""The wordings in cues.txt."""

import re
from collections import defaultdict
from pathlib import Path


def read_cues() -> dict[str, re.Pattern[str]]:
    alternatives = defaultdict(list)
    for line in Path(__file__).with_name("cues.txt").read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("#"):
            name, pattern = line.split(" ", 1)
            alternatives[name].append(pattern)
    return {name: re.compile(rf"\b(?:{'|'.join(each)})\b") for name, each in alternatives.items()}


CUES = read_cues()


def says(words: str, *cues: str) -> bool:
    plain = " ".join(words.lower().split())
    return any(CUES[cue].search(plain) for cue in cues)
