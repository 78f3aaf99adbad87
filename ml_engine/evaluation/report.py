"""Every figure of a validation, with its counts and 95% interval, as JSON.

Patients are resampled, because one person's notes resemble each other. With few cases that understates the
doubt, so where Wilson's interval is wider it is the one given.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from math import isnan, nan
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from ml_engine.codebook import Assertion, Factor, Kind
from ml_engine.evaluation import notes
from ml_engine.evaluation.intervals import Interval, auroc_interval, f1_interval, wider, wilson
from ml_engine.evaluation.notes import Counts, Level, Note, Tally, codes_in, measurable, patient_tally, ratio
from ml_engine.evaluation.rankings import areas
from ml_engine.evaluation.resampling import bootstrap_intervals

ROUNDS = 400
CHECKS = [notes.SUICIDAL, notes.NOT_SUICIDAL, notes.LEVEL, notes.GAF]
# Counts the notes or patients themselves, which the true negatives need.
UNITS = "units"


class Case(NamedTuple):
    patient: Hashable
    reference: Note
    analysis: Note  # With "scores", by code, if AUROC is wanted. A code that is left out scores 0.


@dataclass(frozen=True)
class Row:
    section: str
    name: str
    codes: Sequence[str]
    level: Level = Level.NOTE
    is_macro: bool = False

    def counts(self, tally: Tally) -> Counts:
        return Counts.of(tally, self.level.subjects(self.codes))

    def decisions(self, tally: Tally) -> int:
        """None at the phrase levels, where the phrases that are rightly left alone cannot be counted."""
        return tally[self.level, UNITS] * len(self.codes)

    def parts(self) -> list["Row"]:
        return [Row(self.section, code, [code], self.level) for code in self.codes]

    def metrics(self, tally: Tally) -> dict[str, float]:
        if self.is_macro:
            parts = [part.metrics(tally) for part in self.parts()]
            # A code that is wanted but never given has no precision, and must not raise the mean.
            known = [each | {"precision": each["f1"] and each["precision"]} for each in parts]
            return {
                name: mean(each[name] for each in known) for name in ("accuracy", "precision", "recall", "f1")
            }
        counts, decisions = self.counts(tally), self.decisions(tally)
        accuracy = ratio(decisions - errors_in(counts), decisions)
        return {"accuracy": accuracy, "precision": counts.precision, "recall": counts.recall, "f1": counts.f1}

    def score_intervals(self, tally: Tally) -> dict[str, Interval]:
        if self.is_macro:
            # A mean of shares is no surer than the same share of all its cases would be.
            counts, values = self.counts(tally), self.metrics(tally)
            sizes = {"accuracy": self.decisions(tally), "precision": counts.given}
            sizes |= dict.fromkeys(("recall", "f1"), counts.wanted)
            return {name: wilson(values[name] * size, size) for name, size in sizes.items()}
        counts, decisions = self.counts(tally), self.decisions(tally)
        return {
            "accuracy": wilson(decisions - errors_in(counts), decisions),
            "precision": wilson(counts.right, counts.given),
            "recall": wilson(counts.hits, counts.wanted),
            "f1": f1_interval(counts.f1, counts.hits + errors_in(counts)),
        }


def report_on(
    cases: Sequence[Case], factors: Mapping[str, Factor], syndromes: Collection[str]
) -> dict[str, Any]:
    """By section and name. Each metric is `[value, low, high]`, or None where it is undefined."""
    tallies = tallies_by_patient(cases)
    total: Tally = sum(tallies, Counter())
    rows = list(rows_for(total, factors, syndromes))
    resampled = resampled_intervals(tallies, rows)
    report: dict[str, Any] = defaultdict(dict, notes=len(cases), patients=len(tallies))
    found = [codes_in(case.reference) for case in cases]
    for row in rows:
        by_formula = row.score_intervals(total)
        report[row.section][row.name] = asdict(row.counts(total)) | {
            name: figure(value, wider(by_formula[name], resampled[f"{row.section}/{row.name}/{name}"]))
            for name, value in row.metrics(total).items()
        }
        is_ranked = row.level is Level.NOTE and row.section != "assertions"
        report[row.section][row.name]["auroc"] = auroc_of(row, cases, found) if is_ranked else None
    for name in CHECKS if factors else []:
        counts = Counts.of(total, [name])
        share = figure(counts.recall, wilson(counts.hits, counts.wanted))
        report["checks"][name] = {"hits": counts.hits, "wanted": counts.wanted, "recall": share}
    return dict(report)


def rows_for(total: Tally, factors: Mapping[str, Factor], syndromes: Collection[str]) -> Iterator[Row]:
    def is_named(code: str) -> bool:
        return bool(total[code, "wanted"] or total[code, "given"])

    if factors:
        yield Row("all_factors", "micro", list(factors))
        yield Row("all_factors", "macro", measurable(total, factors), is_macro=True)
        yield Row("all_factors", "abnormal", [c for c, each in factors.items() if each.kind is Kind.ABNORMAL])
    for category in dict.fromkeys(factor.category for factor in factors.values()):
        codes = [code for code, factor in factors.items() if factor.category == category]
        if any(map(is_named, codes)):
            yield Row("categories", category, codes)
    yield from (Row("factors", code, [code]) for code in factors if is_named(code))
    for level in Level if syndromes else []:
        yield from (Row(level, code, [code], level) for code in syndromes)
        yield Row(level, "micro", list(syndromes), level)
        common = [code for code in syndromes if measurable(total, level.subjects([code]))]
        yield Row(level, "macro", common, level, is_macro=True)
    others = (f"{code}:{each}" for code in syndromes for each in Assertion)
    yield from (Row("assertions", label, [label]) for label in others if is_named(label))


def tallies_by_patient(cases: Sequence[Case]) -> list[Tally]:
    pairs = defaultdict(list)
    for case in cases:
        pairs[case.patient].append((case.reference, case.analysis))
    return [
        patient_tally(each) + Counter({(Level.NOTE, UNITS): len(each), (Level.PATIENT, UNITS): 1})
        for each in pairs.values()
    ]


def resampled_intervals(tallies: Sequence[Tally], rows: Sequence[Row]) -> dict[str, Interval]:
    keys = list({key for tally in tallies for key in tally})
    table = np.array([[tally[key] for key in keys] for tally in tallies])

    def measure(patients: Sequence[int]) -> dict[str, float]:
        tally = Counter(dict(zip(keys, table[patients].sum(axis=0).tolist(), strict=True)))
        return {
            f"{r.section}/{r.name}/{name}": value for r in rows for name, value in r.metrics(tally).items()
        }

    return bootstrap_intervals(range(len(tallies)), measure, ROUNDS)


def auroc_of(row: Row, cases: Sequence[Case], found: Sequence[set[str]]) -> list[float] | None:
    """Over every pair of a note and a code that the reference has somewhere. A macro row is their mean."""
    scores = [case.analysis.get("scores") for case in cases]
    if row.is_macro:
        parts = [each for part in row.parts() if (each := auroc_of(part, cases, found))]
        return np.mean(parts, axis=0).round(4).tolist() if parts else None
    codes = [code for code in row.codes if any(code in each for each in found)]
    if not codes or not any(scores):
        return None
    target = np.array([code in each for each in found for code in codes])
    area = areas(target, np.array([(each or {}).get(code, 0) for each in scores for code in codes]))["auroc"]
    return figure(area, auroc_interval(area, int(target.sum()), int((~target).sum())))


def errors_in(counts: Counts) -> int:
    return counts.wanted - counts.hits + counts.given - counts.right


def mean(values: Iterator[float]) -> float:
    return fmean([value for value in values if not isnan(value)] or [nan])


def figure(value: float, interval: Interval) -> list[float] | None:
    return None if isnan(value) else [round(each, 4) for each in (value, *interval)]
