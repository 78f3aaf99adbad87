"""Whole notes through a reference, with the reader's own sentence splitting and note-level rules."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from ml_engine.codebook import SYNDROMES
from ml_engine.reader import rules
from ml_engine.reader.analysis import Analysis, Mention
from ml_engine.reader.classifier import Passage
from ml_engine.reader.evidence import Finding
from ml_engine.text import Sentence, split_sentences
from ml_engine.text.markup import without_markup

NOTES_PER_STEP = 50

Weighted = tuple[int, int, float]  # A word's start and end, and the attention that it was paid.


@dataclass(frozen=True, slots=True)
class Verdict:
    """What a reference makes of one sentence. Offsets are within it; `scores` and `attention` are by code."""

    findings: list[Finding] = field(default_factory=list)
    scores: dict[str, float] = field(default_factory=dict)
    attention: dict[str, list[Weighted]] = field(default_factory=dict)


Model = Callable[[Sequence[Passage]], list[Verdict]]


def read_notes(model: Model, texts: Sequence[str]) -> list[dict[str, Any]]:
    notes = []
    for first in range(0, len(texts), NOTES_PER_STEP):
        outlines = [(text, split_sentences(text)) for text in texts[first : first + NOTES_PER_STEP]]
        passages = [
            Passage(s.heading, without_markup(text[s.start : s.end])) for text, each in outlines for s in each
        ]
        verdicts = iter(model(passages) if passages else [])
        notes += [settled(text, each, list(islice(verdicts, len(each)))) for text, each in outlines]
    return notes


def settled(text: str, sentences: list[Sentence], verdicts: list[Verdict]) -> dict[str, Any]:
    mentions, scores, attention = [], dict[str, float](), {}
    for sentence, verdict in zip(sentences, verdicts, strict=True):
        at = sentence.start
        mentions += [
            Mention(f.code, at + f.start, at + f.end, at, sentence.end, f.score, f.assertion)
            for f in verdict.findings
        ]
        scores |= {code: score for code, score in verdict.scores.items() if score > scores.get(code, 0)}
        for code, words in verdict.attention.items():
            attention[code, at] = [[at + start, at + end, weight] for start, end, weight in words]
    mentions = rules.in_text_order(mentions)
    factors = rules.settle_factors(text, sentences, [m for m in mentions if m.code not in SYNDROMES])
    syndromes = rules.settle_syndromes(text, [m for m in mentions if m.code in SYNDROMES])
    note = Analysis(factors, syndromes, None).as_json()
    for mention, given in zip(factors, note["factors"], strict=True):
        if weighted := attention.get((mention.code, mention.sentence_start)):
            given["attention"] = weighted
    return note | {"scores": scores}
