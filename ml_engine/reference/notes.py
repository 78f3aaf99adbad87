"""Whole notes through a reference, with the reader's own sentence splitting and note-level rules."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any

from ml_engine.reader import rules
from ml_engine.reader.analysis import Analysis
from ml_engine.reader.classifier import Read
from ml_engine.reader.evidence import Finding
from ml_engine.reader.passages import Passage
from ml_engine.reader.reader import mentions_in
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
    factors, syndromes = mentions_in(sentences, [Read(tuple(verdict.findings)) for verdict in verdicts])
    factors = rules.settle_factors(text, sentences, factors)
    note = Analysis(factors, rules.settle_syndromes(text, sentences, syndromes), None).as_json()
    verdict_at = {sentence.start: verdict for sentence, verdict in zip(sentences, verdicts, strict=True)}
    for mention, given in zip(factors, note["factors"], strict=True):
        at = mention.sentence_start
        if words := verdict_at[at].attention.get(mention.code):
            given["attention"] = [[at + start, at + end, weight] for start, end, weight in words]
    return note | {"scores": ranking(verdicts, note["factors"])}


def ranking(verdicts: list[Verdict], reported: list[dict[str, Any]]) -> dict[str, float]:
    """As for the reader: what is reported scores from 0.5 to 1, and the rest below, by its best sentence."""
    scores: dict[str, float] = {}
    halved = ((code, score / 2) for verdict in verdicts for code, score in verdict.scores.items())
    for code, score in chain(halved, ((each["code"], (1 + each["score"]) / 2) for each in reported)):
        scores[code] = max(score, scores.get(code, 0))
    return scores
