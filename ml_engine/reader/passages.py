"""A sentence as the networks are given it, and what they make of it."""

import hashlib
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ml_engine.reader.evidence import Finding

RISK_WORDS = Path(__file__).with_name("risk_words.txt").read_text(encoding="utf-8").splitlines()
MAY_BE_RISK = re.compile(rf"\b(?:{'|'.join(line for line in RISK_WORDS if not line.startswith('#'))})")


class Passage(NamedTuple):
    heading: str
    text: str

    @property
    def key(self) -> bytes:
        """A digest, so that the cache stays small and holds no note text."""
        return hashlib.blake2b(
            f"{self.heading}\0{self.text}".encode(errors="replace"), digest_size=16
        ).digest()

    @property
    def may_be_risk(self) -> bool:
        return bool(MAY_BE_RISK.search(f"{self.heading} {self.text}".lower()))


class Sight(NamedTuple):
    """A sentence's findings, and the encoder's state for each of its tokens."""

    findings: tuple[Finding, ...]
    states: np.ndarray
