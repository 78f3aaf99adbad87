"""The latest state wins: a finding that the note later resolves is dropped, or becomes history."""

import re
from collections.abc import Sequence
from dataclasses import replace

from ml_engine.codebook.relations import RESOLUTIONS
from ml_engine.reader.analysis import Mention
from ml_engine.text import Sentence

LATER_SECTIONS = {"course", "discharge state"}
LATER_WORDS = re.compile(r"(?i)\b(?:discharged?|follow-?up|resolved|no longer|later|after)\b")


def latest_state(text: str, sentences: Sequence[Sentence], factors: list[Mention]) -> list[Mention]:
    sections = {sentence.start: sentence.section for sentence in sentences}
    last_stated = {
        m.code: m.sentence_start
        for m in factors
        if sections[m.sentence_start] in LATER_SECTIONS
        or LATER_WORDS.search(text, m.sentence_start, m.sentence_end)
    }
    kept = []
    for factor in factors:
        ended = [
            r
            for r in RESOLUTIONS
            if factor.code in r.codes and any(last_stated.get(c, -1) > factor.sentence_start for c in r.by)
        ]
        if not ended:
            kept.append(factor)
        elif ended[0].becomes:
            kept.append(replace(factor, code=ended[0].becomes))
    return kept
