"""Training the clinic's functioning model, and its figures. They show no patient."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse

from clinic_app.accounts.guard import SignedInRequest, guard
from clinic_app.accounts.roles import Can
from clinic_app.chart.functioning.forms import TrainingForm
from clinic_app.core.submission import form_page, posted
from clinic_app.functioning.policy import FunctioningPolicy, fallback_reason
from clinic_app.functioning.services import request_training
from clinic_app.registry.models import Kind
from clinic_app.registry.runs import runs_of
from clinic_app.registry.selectors import active_version, versions
from ml_engine.functioning.estimate import Cohort

RUNS_SHOWN = 3
NAMES = {"model": "This model", "day_one": "Day-one estimate", "rival": "The model then in use"}


@guard(Can.USE_ACCOUNT)
def results(request: SignedInRequest, version_id: int | None = None) -> HttpResponse:
    """Of one version, or else of the latest."""
    synthetic = request.user.synthetic
    known, in_use = versions(Kind.FUNCTIONING, synthetic), active_version(Kind.FUNCTIONING, synthetic)
    version = known.first() if version_id is None else get_object_or_404(known, pk=version_id)
    context: dict[str, Any] = {
        "in_use": in_use,
        "fallback": fallback_reason(in_use),
        "runs": runs_of(synthetic).filter(kind=Kind.FUNCTIONING)[:RUNS_SHOWN],
        "version": version,
        "others": known.exclude(pk__in=[version.pk] if version else []).defer("figures"),
    }
    if version:
        test = version.figures["test"]
        compared = {words: test["overall"][name] for name, words in NAMES.items() if name in test["overall"]}
        context |= {
            "report": version.figures,
            "compared": compared,
            "curves": {words: figures["roc"] for words, figures in compared.items()},
            "cohorts": {cohort: test["cohorts"].get(cohort) for cohort in Cohort},
            "objections": FunctioningPolicy().objections(version),
        }
    return render(request, "functioning/results.html", context)


@guard(Can.MANAGE_MODELS)
def train(request: SignedInRequest) -> HttpResponse:
    form, back = TrainingForm(posted(request)), reverse("functioning_models")

    def save() -> str:
        request_training(actor=request.user, **form.request)
        return back

    return form_page(
        request,
        form,
        save,
        title="Train the functioning model",
        intro="It learns from the notes that state a GAF, or whose visit has one, and is tested on other"
        " patients. Nothing is put to use until you choose it.",
        submit="Start",
        cancel=back,
        done="The training has been asked for.",
    )
