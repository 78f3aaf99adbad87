"""When a retrained reader may be put to use."""

from typing import Any

from clinic_app.alerts.services import ALERTING_CODES
from clinic_app.analysis.rereading import request_rereading
from clinic_app.registry.models import Kind, ModelVersion
from clinic_app.registry.policies import Measure, Objection, Policy, policies
from clinic_app.registry.selectors import active_version
from clinic_app.validation.basis import basis_of
from clinic_app.validation.models import Instance
from clinic_app.validation.selectors import SHIPPED, errors_not_shared, measurement_of
from ml_engine.evaluation.notes import LEAST_NOTES_TO_MEASURE, NOT_SUICIDAL, SUICIDAL, Level
from ml_engine.reader import SHIPPED_MODEL

TOLERATED_FALL = 0.01
# A label, then the section, row and metric of a report.
HEADLINES = [
    ("Suicidality found", "checks", SUICIDAL, "recall"),
    ("Suicidality rightly not reported", "checks", NOT_SUICIDAL, "recall"),
    ("All factors, micro F1", "all_factors", "micro", "f1"),
    ("All factors, macro F1", "all_factors", "macro", "f1"),
    ("Syndromes by note, micro F1", Level.NOTE, "micro", "f1"),
    ("Syndromes by phrase, micro F1", Level.PARTIAL, "micro", "f1"),
]


class ReaderPolicy(Policy):
    built_in = SHIPPED
    page = "validation"

    def built_in_card(self) -> str:
        return (SHIPPED_MODEL / "CARD.md").read_text(encoding="utf-8")

    def measures(self, version: ModelVersion | None, synthetic: bool) -> list[Measure]:
        measurement = measurement_of(version, basis_of(synthetic))
        if not measurement or not (report := measurement.report):
            return []
        categories = [
            (f"{name}, F1", "categories", name, "f1") for name in sorted(report.get("categories", {}))
        ]
        return [
            measure(label, report[section][name], metric)
            for label, section, name, metric in [*HEADLINES, *categories]
        ]

    def basis(self, synthetic: bool) -> str:
        if project := basis_of(synthetic).project:
            return f"Measured on the frozen test set “{project}”, with 95% intervals."
        return "There is no frozen test set to measure them on."

    def objections(self, version: ModelVersion) -> list[Objection]:
        basis = basis_of(version.synthetic)
        candidate = measurement_of(version, basis)
        in_use = measurement_of(active_version(Kind.READER, version.synthetic), basis)
        if not candidate or not in_use:
            return [Objection("It has not been compared with the reader in use on the present test set.")]
        lost = errors_not_shared(candidate, in_use).filter(
            outcome=Instance.Outcome.MISSED, code__in=ALERTING_CODES
        )
        doubts = []
        if notes := lost.values("item").distinct().count():
            doubts.append(
                f"It finds less suicidality or risk to others: in {notes} of the test notes it misses a"
                " disclosure that the reader in use finds."
            )
        if failed := len(candidate.failed_cases):
            doubts.append(f"It fails {failed} of the reading cases, which the shipped reader passes.")
        if worse := worsened(candidate.report, in_use.report):
            doubts.append(f"Its F1 is lower by more than {TOLERATED_FALL} for: {', '.join(worse)}.")
        if not basis.project:
            doubts.append("With no frozen test set, nothing shows how it reads this site's notes.")
        return [Objection(each, can_overrule=True) for each in doubts]

    def follow(self, synthetic: bool) -> None:
        request_rereading(synthetic)


def worsened(candidate: dict[str, Any], in_use: dict[str, Any]) -> list[str]:
    """Among the categories labelled often enough to tell. One mistaken correction can undo a whole one."""

    def rows_of(report: dict[str, Any]) -> dict[str, Any]:
        if "categories" not in report:
            return {}
        return report["categories"] | {"Geriatric syndromes": report[Level.NOTE]["micro"]}

    new, old = rows_of(candidate), rows_of(in_use)
    return sorted(
        name
        for name, row in old.items()
        if row["wanted"] >= LEAST_NOTES_TO_MEASURE and row["f1"][0] - new[name]["f1"][0] > TOLERATED_FALL
    )


def measure(label: str, row: dict[str, Any], metric: str) -> Measure:
    if not row[metric]:
        return Measure(label, None, "none in the test set")
    value, low, high = row[metric]
    counts = f"{'found ' if metric == 'f1' else ''}{row['hits']} of {row['wanted']}"
    return Measure(label, value, f"{low:.2f} to {high:.2f}; {counts}")


policies[Kind.READER] = ReaderPolicy()
