"""Our own reader's analyses, in the form that is scored."""

from collections.abc import Sequence

import numpy as np

from ml_engine.evaluation.cases import faults, reading_cases
from ml_engine.evaluation.notes import Note, codes_in
from ml_engine.reader import Reader
from ml_engine.reader.labels import LABELS


def read_with_scores(reader: Reader, text: str, is_form: bool = False) -> Note:
    """`analyze`'s JSON, with a score for each code so that AUROC can rank what was not reported too.

    What the reader reports scores from 0.5 to 1, and the rest below 0.5, each by its likeliest sentence.
    """
    analysis = (reader.read_forms if is_form else reader.read)([text])[0].as_json()
    passages = reader.classifier.through_gate(reader.parse([text], is_form)[0].passages)
    odds = np.zeros(len(LABELS))
    for logits, _ in reader.classifier.encode(passages):
        odds = np.maximum(odds, np.exp(logits.astype(float)).sum(axis=0))
    codes = (label.removesuffix(":present") for label in LABELS)
    scores = dict(zip(codes, (odds / (1 + odds) / 2).tolist(), strict=True))
    reported = codes_in(analysis)
    for mention in sorted(analysis["factors"] + analysis["syndromes"], key=lambda each: each["score"]):
        if mention["code"] in reported:
            scores[mention["code"]] = (1 + mention["score"]) / 2
    return analysis | {"scores": scores}


def failed_cases(reader: Reader) -> dict[str, Sequence[str]]:
    """The faults in each reading case that has any, by the case's text."""
    cases = reading_cases()
    analyses = reader.read([case["text"] for case in cases])
    checked = {case["text"]: faults(case, each.as_json()) for case, each in zip(cases, analyses, strict=True)}
    return {text: wrong for text, wrong in checked.items() if wrong}
