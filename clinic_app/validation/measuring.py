"""Scoring readers and references on the frozen test set. Only workers import this."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from django.db import transaction

from clinic_app.annotation.datasets import LabelledNote, frozen_test_set, take_training_set
from clinic_app.annotation.models import Item
from clinic_app.core.errors import Refusal
from clinic_app.registry.files import local_folder
from clinic_app.registry.models import ModelVersion
from clinic_app.registry.runs import Progress, part_of, share_first
from clinic_app.validation.basis import Basis, basis_of
from clinic_app.validation.models import Instance, Measurement
from clinic_app.validation.selectors import measurement_of, system_of
from clinic_app.vocabulary.selectors import current_site_factors
from ml_engine.codebook import SYNDROMES
from ml_engine.evaluation.notes import GAF, Level, Note
from ml_engine.evaluation.outcomes import outcomes_of
from ml_engine.evaluation.reading import failed_cases, read_with_scores
from ml_engine.evaluation.report import Case, report_on
from ml_engine.reader import SHIPPED_MODEL, PackError, Reader
from ml_engine.reference import ReferenceFailed, installed, train_and_read


@dataclass(frozen=True)
class Result:
    measurement: Measurement
    instances: list[Instance]

    @transaction.atomic
    def keep(self, system: str) -> None:
        self.measurement.system = system
        Measurement.objects.filter(synthetic=self.measurement.synthetic, system=system).delete()
        self.measurement.save()
        # A patient may have been erased while the notes were being read.
        left = set(Item.objects.filter(project=self.measurement.project).values_list("pk", flat=True))
        Instance.objects.bulk_create(
            (each for each in self.instances if each.item_id in left), batch_size=500
        )


def measure_versions(versions: Sequence[ModelVersion | None], basis: Basis, progress: Progress) -> None:
    """Those that have no measurement on this basis yet. None is the shipped reader."""
    due = [each for each in dict.fromkeys(versions) if not measurement_of(each, basis)]
    for done, version in enumerate(due):
        try:
            reader = Reader(local_folder(version) if version else SHIPPED_MODEL)
        except PackError as error:
            raise Refusal(str(error)) from error
        part = part_of(progress, done / len(due), (done + 1) / len(due))
        measure_reader(reader, basis, part).keep(system_of(version))


def measure_reader(reader: Reader, basis: Basis, progress: Progress) -> Result:
    notes, analyses = notes_in(basis), []
    for done, note in enumerate(notes):
        if done % 10 == 0:
            progress(f"Reading the test set: note {done + 1} of {len(notes)}", 0.8 * done / len(notes))
        analyses.append(read_with_scores(reader, note.text, note.is_form))
    progress("Working out the figures, and trying the reading cases", 0.8)
    result = scored(basis, notes, analyses, ("factors", "syndromes", "functioning"))
    result.measurement.failed_cases = {
        text: faults for text, faults in failed_cases(reader).items() if text not in known_misses()
    }
    return result


@cache
def known_misses() -> set[str]:
    return set(failed_cases(Reader()))


def measure_references(synthetic: bool, progress: Progress) -> None:
    """One that fails does not stop the others."""
    basis, references, failures = basis_of(synthetic), installed(), []
    if not (notes := notes_in(basis)):
        raise Refusal("There is no frozen test set to measure them on.")
    texts, lessons = [note.text for note in notes], take_training_set(synthetic).lessons
    own = current_site_factors(synthetic)
    # Those of the extra are the slowest, so they go last.
    for done, reference in enumerate(sorted(references, key=lambda each: bool(each.needs))):
        part = part_of(progress, done / len(references), (done + 1) / len(references), reference.label)
        try:
            analyses = train_and_read(
                reference.name, texts, lessons, site_factors=own, progress=share_first(part)
            )
        except ReferenceFailed as error:
            failures.append(str(error))
        else:
            scored(basis, notes, analyses, [reference.reads]).keep(reference.name)
    if failures:
        raise Refusal(" ".join(failures))


def notes_in(basis: Basis) -> list[LabelledNote]:
    frozen = frozen_test_set(basis.synthetic) if basis.project else None
    return frozen.notes if frozen else []


def scored(basis: Basis, notes: list[LabelledNote], analyses: Sequence[Note], parts: Sequence[str]) -> Result:
    def measured(note: Note) -> Note:
        kept: dict[str, Any] = {part: note[part] for part in (*parts, "scores") if part in note}
        return kept | {"factors": [each for each in kept.get("factors", []) if each["code"] in basis.factors]}

    measurement = Measurement(synthetic=basis.synthetic, basis=basis.key, project=basis.project)
    cases = [
        Case(note.patient_id, measured(note.labels), measured(analysis))
        for note, analysis in zip(notes, analyses, strict=True)
    ]
    if cases:
        factors = basis.factors if "factors" in parts else {}
        report = report_on(cases, factors, SYNDROMES if "syndromes" in parts else [])
        measurement.report = report | {"counts": counts_in(report)}
    instances = [
        Instance(
            measurement=measurement,
            item_id=note.item_id,
            outcome=outcome,
            attention=mention.get("attention", []),
            **{name: mention[name] for name in ("code", "start", "end")},
        )
        for note, case in zip(notes, cases, strict=True)
        for outcome, mention in outcomes_of(case.reference, case.analysis)
    ]
    return Result(measurement, instances)


def counts_in(report: dict[str, Any]) -> dict[str, list[int]]:
    """The little that a note's page needs."""
    rows = {**report.get("factors", {}), **report.get(Level.NOTE, {}), **report.get("assertions", {})}
    counts = {code: [row["hits"], row["wanted"], row["given"]] for code, row in rows.items()}
    if gaf := report.get("checks", {}).get(GAF):
        counts[GAF] = [gaf["hits"], gaf["wanted"], 0]
    return counts
