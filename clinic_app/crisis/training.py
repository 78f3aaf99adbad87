"""Training and measuring the variants on the site's records."""

from collections.abc import Callable, Collection
from dataclasses import replace
from datetime import date

from django.db import transaction
from django.utils import timezone

from clinic_app.audit import log as audit
from clinic_app.audit.models import Event
from clinic_app.crisis.loading import load_histories
from clinic_app.crisis.models import Evaluation, Schedule
from clinic_app.crisis.selectors import site_of
from clinic_app.crisis.store import contents_of, keep
from ml_engine.crisis.calendar import day_of
from ml_engine.crisis.definition import Definition
from ml_engine.crisis.modelfile import read_model
from ml_engine.crisis.periods import TooLittleData
from ml_engine.crisis.report import Report
from ml_engine.crisis.study import run_study
from ml_engine.crisis.variants import TRANSFERRED, VARIANTS
from ml_engine.crisis.weeks import labelled_weeks

HEADLINE = ["auroc", "auprc", "weekly", "at_85_specificity"]


def report_on(evaluation: Evaluation, variants: Collection[str], announce: Callable[[str], object]) -> Report:
    """Changes nothing, so the evaluation need not be a saved one."""
    stored, test_from, today = evaluation.other, evaluation.test_from, timezone.localdate()
    announce("Reading the records")
    other = read_model(contents_of(stored)) if stored else None
    reads_notes = any(VARIANTS[each].needs for each in variants) or (other and other.reads_notes)
    histories = load_histories(
        evaluation.synthetic, Definition(**evaluation.criteria), date.min if reads_notes else None
    )
    study = run_study(
        histories,
        labelled_weeks(histories.events, day_of(min(today, evaluation.records_to or today))),
        test_from=day_of(test_from) if test_from else None,
        variants=variants,
        other=other,
        announce=lambda variant: announce(f"Training and testing: {VARIANTS[variant].label}"),
    )
    announce("Working out the figures")
    return Report(study, dict(Schedule.objects.values_list("team", "size")))


def evaluate(evaluation_id: int) -> None:
    unfinished = Evaluation.objects.filter(pk=evaluation_id, finished_at=None)
    if not (evaluation := unfinished.first()):
        return
    site = site_of(evaluation.synthetic)
    try:
        report = report_on(evaluation, VARIANTS, lambda step: unfinished.update(progress=step))
    except TooLittleData as error:
        unfinished.update(explanation=str(error), finished_at=timezone.now())
        return
    figures = report.in_full()
    learned_from = {f"weeks_{end}": figures["periods"]["training"][end] for end in ("from", "to")}
    with transaction.atomic():
        if not unfinished.update(report=figures, finished_at=timezone.now()):
            return
        for variant, model in report.study.models.items():
            if variant != TRANSFERRED:
                headline = {name: figures["models"][variant][name] for name in HEADLINE}
                ours = replace(model, origins=[*model.origins, str(site.origin)], synthetic=site.synthetic)
                fields = {"figures": headline, "created_by": evaluation.requested_by}
                evaluation.trained.add(keep(ours, variant, learned_from, **fields))
        audit.record_for_clinic(
            evaluation.requested_by,
            Event.MODEL_TRAINED,
            synthetic=site.synthetic,
            model="crisis",
            evaluation_id=evaluation.pk,
        )
