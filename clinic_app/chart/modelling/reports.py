"""Measurements, arranged for their pages."""

from dataclasses import dataclass
from typing import Any

from django.urls import reverse
from django.utils.http import urlencode

from clinic_app.analysis.concepts import LABELS
from clinic_app.registry.models import Kind, ModelVersion
from clinic_app.registry.selectors import active_version
from clinic_app.validation.basis import Basis, basis_of
from clinic_app.validation.models import Measurement
from clinic_app.validation.selectors import (
    SHIPPED,
    errors_not_shared,
    measurement_of,
    measurements_on,
    system_of,
)
from ml_engine.codebook import SYNDROMES
from ml_engine.evaluation import notes
from ml_engine.evaluation.notes import LEAST_NOTES_TO_MEASURE, Level
from ml_engine.reference import REFERENCES, installed

METRICS = ("accuracy", "precision", "recall", "f1", "auroc")
POOLED = {
    "micro": "All, pooled (micro)",
    "macro": "Mean of each (macro)",
    "abnormal": "Abnormal factors, pooled",
}
SUICIDALITY = {"part": "suicidality"}
CHECKS = {
    notes.SUICIDAL: ("Notes with suicidality that were found", SUICIDALITY),
    notes.NOT_SUICIDAL: ("Notes without it that were left alone", SUICIDALITY),
    notes.LEVEL: ("Its level, exactly right", SUICIDALITY),
    notes.GAF: ("Stated GAF scores read rightly", {"code": notes.GAF}),
}
LEVELS = {
    Level.EXACT: "The very same words were marked.",
    Level.PARTIAL: "The marked words overlap.",
    Level.NOTE: "The syndrome was found anywhere in the note.",
    Level.PATIENT: "The syndrome was found in any of the patient's test notes.",
}


@dataclass(frozen=True)
class Line:
    label: str
    row: dict[str, Any]
    # The sentences behind its counts.
    url: str
    is_mean: bool = False
    is_exact: bool = False

    @property
    def metrics(self) -> list[Any]:
        return [self.row[name] for name in METRICS]

    @property
    def missed(self) -> int:
        return self.row["wanted"] - self.row["hits"]

    @property
    def extra(self) -> int:
        return self.row["given"] - self.row["right"]

    @property
    def is_rare(self) -> bool:
        return self.row["wanted"] < LEAST_NOTES_TO_MEASURE


class Tables:
    def __init__(self, measurement: Measurement, basis: Basis) -> None:
        self.report, self.factors = measurement.report, basis.factors
        self.sentences = reverse("measured_sentences", args=[measurement.pk])

    def line(self, label: str, section: str, name: str, **query: str) -> Line:
        url = f"{self.sentences}?{urlencode(query)}"
        return Line(label, self.report[section][name], url, name == "macro", section == Level.EXACT)

    @property
    def checks(self) -> list[Line]:
        return [
            self.line(CHECKS[name][0], "checks", name, **CHECKS[name][1])
            for name in self.known("checks", CHECKS)
        ]

    @property
    def pooled(self) -> list[Line]:
        parts = {"micro": "factors", "macro": "factors", "abnormal": "abnormal"}
        return [
            self.line(POOLED[name], "all_factors", name, part=parts[name])
            for name in self.known("all_factors", POOLED)
        ]

    @property
    def categories(self) -> list[tuple[Line, list[Line]]]:
        named = [self.factors[code] for code in self.known("factors", self.factors)]
        return [
            (
                self.line(category, "categories", category, category=category),
                [self.line(f.label, "factors", f.code, code=f.code) for f in named if f.category == category],
            )
            for category in sorted(self.report.get("categories", {}))
        ]

    @property
    def unseen_factors(self) -> int:
        return len(self.factors) - len(self.report.get("factors", {}))

    @property
    def levels(self) -> list[tuple[str, str, list[Line], list[Line]]]:
        return [
            (
                level,
                meaning,
                [self.line(POOLED[name], level, name, part="syndromes") for name in ("micro", "macro")],
                [self.line(LABELS[code], level, code, code=code) for code in SYNDROMES],
            )
            for level, meaning in LEVELS.items()
            if level in self.report
        ]

    def known(self, section: str, names: Any) -> list[str]:
        """In our order: Postgres keeps none in JSON."""
        return [name for name in names if name in self.report.get(section, {})]


@dataclass(frozen=True)
class System:
    """A reader or a reference, and how it did."""

    label: str
    measurement: Measurement | None
    is_installed: bool = True

    @property
    def headlines(self) -> list[Any]:
        report = self.measurement.report if self.measurement else {}
        places = [
            ("all_factors", "micro", "f1"),
            ("all_factors", "macro", "f1"),
            ("all_factors", "macro", "auroc"),
            (Level.PARTIAL, "micro", "f1"),
            (Level.PATIENT, "micro", "f1"),
        ]
        return [
            report[section][name][metric] if section in report else None for section, name, metric in places
        ]

    @property
    def aurocs(self) -> list[tuple[str, float]]:
        rows = self.measurement.report.get("factors", {}) if self.measurement else {}
        common = {code: row for code, row in rows.items() if row["wanted"] >= LEAST_NOTES_TO_MEASURE}
        return [(LABELS[code], row["auroc"][0]) for code, row in common.items() if row["auroc"]]


def systems_on(basis: Basis) -> list[System]:
    """The reader in use, the shipped one if that is another, then the references."""
    in_use = active_version(Kind.READER, basis.synthetic)
    readers = {system_of(None): SHIPPED} if in_use else {}
    readers = {system_of(in_use): "The reader in use"} | readers
    measured = {
        each.system: each for each in measurements_on(basis).filter(system__in=[*readers, *REFERENCES])
    }
    here = installed()
    return [System(label, measured.get(system)) for system, label in readers.items()] + [
        System(each.label, measured.get(name), each in here) for name, each in REFERENCES.items()
    ]


class ReaderChanges:
    """What a retrained reader mends and breaks."""

    def __init__(self, version: ModelVersion, in_use: ModelVersion | None) -> None:
        basis = basis_of(version.synthetic)
        self.has_test_set = bool(basis.project)
        self.candidate, self.in_use = measurement_of(version, basis), measurement_of(in_use, basis)
        if self.candidate and self.in_use:
            self.mended = errors_not_shared(self.in_use, self.candidate).count()
            self.introduced = errors_not_shared(self.candidate, self.in_use).count()
