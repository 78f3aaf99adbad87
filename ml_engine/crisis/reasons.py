"""Why a patient has their score: three facts in clinical words, each with the record that it comes from."""

from typing import NamedTuple

import numpy as np

from ml_engine.crisis import concepts
from ml_engine.crisis.calendar import WEEK
from ml_engine.crisis.catalogue import (
    FEATURES,
    FINDING_LABELS,
    MEDICATION,
    NEVER,
    RECENCY,
    TFIDF,
    Feature,
)
from ml_engine.crisis.features import feature_table
from ml_engine.crisis.histories import Histories
from ml_engine.crisis.history import Rows
from ml_engine.crisis.modelfile import Model, Vocabulary

REASONS = 3
# What is worth saying where fewer than three things raised the score, as always under the baseline.
CONTEXT = [RECENCY, "episodes", "missed_12w", "last_stay_days", "weeks_since_contact", "age"]
# In log-odds. The context ranks below any real push, and in its own order.
SMALLEST_PUSH = 0.01


class Reason(NamedTuple):
    text: str
    raises: bool  # False for context, which did not raise the score.
    visit: int | None
    note: int | None
    code: str | None  # The finding within the note.


class Candidate(NamedTuple):
    feature: Feature
    value: np.ndarray
    push: np.ndarray


def reasons_for(
    histories: Histories, rows: Rows, model: Model | None, table: np.ndarray, pushes: np.ndarray
) -> list[list[Reason]]:
    """`table` and `pushes` have a column for each of the model's features, or for the baseline's one."""
    names = model.features if model else [RECENCY]
    candidates = [
        Candidate(FEATURES[name], table[:, at], pushes[:, at])
        for at, name in enumerate(names)
        if name in FEATURES
    ]
    if model and model.vocabulary:
        candidates += concept_candidates(histories, rows, names, model.vocabulary, pushes)
    strengths = [
        np.where(is_sayable(each) & (each.push >= SMALLEST_PUSH), each.push, 0) for each in candidates
    ]
    for place, value in enumerate(feature_table(histories, rows, CONTEXT).T):
        candidates.append(Candidate(FEATURES[CONTEXT[place]], value, np.zeros(len(rows))))
        strengths.append(is_sayable(candidates[-1]) * SMALLEST_PUSH / (place + 2))

    strength = np.stack(strengths, axis=1, dtype=np.float32)
    subjects = np.unique([subject_of(each.feature) for each in candidates], return_inverse=True)[1]
    reasons: list[list[Reason]] = [[] for _ in range(len(rows))]
    while strength.any():
        best = np.where(strength.any(axis=1), strength.argmax(axis=1), -1)
        for chosen in np.unique(best[best >= 0]):
            at = np.flatnonzero(best == chosen)
            for row, reason in zip(at, worded(histories, rows, candidates[chosen], at), strict=True):
                # Two features can rest on the same finding.
                if not reason.code or all(each.code != reason.code for each in reasons[row]):
                    reasons[row].append(reason)
        # One reason a subject: three counts of episodes would be the same reason three times.
        strength[subjects == subjects[best][:, None]] = 0
        strength[[len(each) == REASONS for each in reasons]] = 0
    return reasons


def subject_of(feature: Feature) -> str:
    return feature.history.replace("primary:", "diagnosis:").replace("secondary:", "diagnosis:")


def is_sayable(candidate: Candidate) -> np.ndarray:
    """Only something on record is a reason; that nothing is recorded leads to no source."""
    feature, value = candidate.feature, candidate.value
    if feature.measure == "since":
        return value < NEVER
    if feature.measure == "trend":
        return value * feature.direction >= 0.5
    return (value > 0) & bool(feature.reason)


def concept_candidates(
    histories: Histories, rows: Rows, names: list[str], vocabulary: Vocabulary, pushes: np.ndarray
) -> list[Candidate]:
    """A topic's push goes to whichever of the patient's own concepts weighs most in it."""
    counts = concepts.counts_at(histories, rows, vocabulary.codes)
    by_concept = np.zeros_like(counts)
    for name, push in zip(names, pushes.T, strict=True):
        if name not in FEATURES:
            group, number = name.split(":")
            concept = (
                int(number)
                if group == TFIDF
                else (counts * np.array(vocabulary.topics[int(number)], np.float32)).argmax(axis=1)
            )
            by_concept[np.arange(len(rows)), concept] += push
    candidates = []
    for at, (code, label) in enumerate(zip(vocabulary.codes, vocabulary.labels, strict=True)):
        words = label.replace("{", "{{").replace("}", "}}")
        reason = f"{words}, {'prescribed' if code.startswith(MEDICATION) else 'noted'} {{ago}}"
        feature = Feature(code, "", "", f"concept:{code}", "count", "", None, 0, label, reason)
        candidates.append(Candidate(feature, counts[:, at], by_concept[:, at]))
    return candidates


def worded(histories: Histories, rows: Rows, candidate: Candidate, at: np.ndarray) -> list[Reason]:
    feature, history = candidate.feature, histories[candidate.feature.history]
    sources = history.events[history.latest(rows[at])].iter_rows(named=True)
    reasons = []
    for source, cutoff, value, push in zip(
        sources,
        rows.cutoff[at].tolist(),
        candidate.value[at].tolist(),
        candidate.push[at].tolist(),
        strict=True,
    ):
        number = max(1, round(abs(value)))
        weeks = int(value) if feature.measure == "since" else (cutoff - source["day"]) // WEEK
        finding = FINDING_LABELS.get(source.get("code", ""))
        text = feature.reason.format(
            n=number, s="s" * (number != 1), ago=ago(weeks), percent=f"{value:.0%}", finding=finding
        )
        reasons.append(
            Reason(text, push > 0, source.get("visit"), source.get("note"), finding and source["code"])
        )
    return reasons


def ago(weeks: int) -> str:
    if weeks < 1:
        return "in the last week"
    if weeks < 104:
        return f"{weeks} week{'s' * (weeks != 1)} ago"
    return f"{weeks // 52} years ago"
