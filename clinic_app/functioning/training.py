"""Carry out a training run, and keep its model in the registry without putting it to use."""

import tempfile
from pathlib import Path
from typing import Any

from clinic_app.analysis.active import active_reader
from clinic_app.core.errors import Refusal
from clinic_app.functioning.examples import examples_of
from clinic_app.registry.models import Kind, ModelVersion, TrainingRun
from clinic_app.registry.runs import Progress
from clinic_app.registry.selectors import active_version
from clinic_app.registry.services import register
from ml_engine.functioning.cohorts import Criteria
from ml_engine.functioning.examples import Options, TrainingError
from ml_engine.functioning.pieces import READER
from ml_engine.functioning.training.study import Study

CARD = """\
Estimates the chance that a clinician would give a note's patient a GAF of 50 or below. It is not a rating.
A hierarchical attention network over {encoder}, trained on {notes:,} notes of {patients:,} patients of \
{clinic}, without their stated scores or Axis sections.
It was measured on {test_notes:,} notes of {test_patients:,} other patients. It learns the habits of this \
clinic's raters, and its figures hold for notes like those that they rate."""


def train(run: TrainingRun, progress: Progress) -> ModelVersion:
    settings = dict(run.options)
    selection = {name: settings.pop(name) for name in ("most_notes", "cohorts_only")}
    options = Options(criteria=Criteria(**settings.pop("criteria")), **settings)
    reader, in_use = active_reader(run.synthetic), active_version(Kind.FUNCTIONING, run.synthetic)
    progress("Gathering the rated notes", 0)
    examples = examples_of(run.synthetic, options.criteria, has_rival=bool(reader.functioning), **selection)
    with tempfile.TemporaryDirectory() as folder:
        try:
            report = Study(options, Path(folder), reader.pack.folder, progress).run(
                examples, reader.functioning
            )
        except TrainingError as error:
            raise Refusal(str(error)) from error
        return register(
            Kind.FUNCTIONING,
            Path(folder),
            synthetic=run.synthetic,
            method="Hierarchical model",
            data=counts_in(report),
            figures=report | selection | {"rival": in_use.pk if in_use and reader.functioning else None},
            card=card_of(report, options, run.synthetic),
            created_by=run.requested_by,
        )


def counts_in(report: dict[str, Any]) -> dict[str, int]:
    notes = {f"notes_for_the_{cohort}_model": count for cohort, count in report["training_notes"].items()}
    return notes | {"training_patients": report["training_patients"], "test_notes": report["test"]["notes"]}


def card_of(report: dict[str, Any], options: Options, synthetic: bool) -> str:
    other = f"{options.encoder} ({'fine-tuned' if options.fine_tune else 'frozen'})"
    return CARD.format(
        encoder="the note reader's encoder" if options.encoder == READER else other,
        notes=report["notes_taught"],
        patients=report["training_patients"],
        clinic="the synthetic demo" if synthetic else "this clinic",
        test_notes=report["test"]["notes"],
        test_patients=report["test"]["patients"],
    )
