"""The sign queue and its coverage."""

from dataclasses import asdict
from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_POST

from clinic_app.accounts.guard import SignedInRequest, guard
from clinic_app.accounts.models import User
from clinic_app.accounts.roles import Can
from clinic_app.annotation import signs
from clinic_app.annotation.coverage import coverage_of
from clinic_app.annotation.models import ORDERINGS, Survey
from clinic_app.annotation.queue import Asked, read_queue, sample_shown_to
from clinic_app.chart.labelling.answers import answer, codebook_for
from clinic_app.chart.labelling.forms import QueueForm, UndoForm, VerdictForm
from clinic_app.core.errors import Refusal
from clinic_app.jobs.models import Lane
from clinic_app.jobs.selectors import workers_stalled


@guard(Can.LABEL)
@require_GET
def queue(request: SignedInRequest) -> HttpResponse:
    survey = signs.keep_signs_fresh(request.user.synthetic)
    form = QueueForm({"ordering": ORDERINGS[0], "category": request.GET.get("category", "")})
    signs_shown = next_signs(request.user, form)["signs"] if form.is_valid() else []
    return render(
        request,
        "labelling/queue.html",
        {
            "form": form,
            "signs": signs_shown,
            "codebook": codebook_for(request.user.synthetic),
            "has_no_share": not signs_shown and not sample_shown_to(request.user).exists(),
            **state_of(survey),
        },
    )


@guard(Can.LABEL)
@require_POST
def more(request: SignedInRequest) -> HttpResponse:
    """Posted, because the words that are searched for may come from a note and must stay out of addresses."""
    form = QueueForm(request.POST)
    return answer(form, lambda: next_signs(request.user, form))


def next_signs(actor: User, form: QueueForm) -> dict[str, Any]:
    asked = Asked(*(form.cleaned_data[name] for name in ("ordering", "category", "q", "after")))
    return {"signs": [asdict(each) for each in read_queue(actor, asked)]}


@guard(Can.LABEL)
@require_POST
def judge(request: SignedInRequest) -> HttpResponse:
    def save() -> dict[str, Any]:
        given = form.cleaned_data
        verdict = signs.judge_sign(
            actor=request.user, sign_id=given["sign"], labels=given["labels"], replaces=given["replaces"]
        )
        return {"verdict": verdict.pk, "is_own": verdict.author_id == request.user.pk}

    form = VerdictForm(request.POST)
    return answer(form, save)


@guard(Can.LABEL)
@require_POST
def undo(request: SignedInRequest) -> HttpResponse:
    def save() -> dict[str, Any]:
        given = form.cleaned_data
        signs.undo_verdict(actor=request.user, sign_id=given["sign"], verdict_id=given["verdict"])
        return {}

    form = UndoForm(request.POST)
    return answer(form, save)


@guard(Can.LABEL)
@require_GET
def progress(request: SignedInRequest) -> HttpResponse:
    survey, _ = Survey.objects.get_or_create(synthetic=request.user.synthetic)
    return render(request, "labelling/survey.html", state_of(survey))


@guard(Can.LABEL)
@require_GET
def coverage(request: SignedInRequest) -> HttpResponse:
    survey = signs.keep_signs_fresh(request.user.synthetic)
    overall, *rows = coverage_of(request.user.synthetic)
    state = state_of(survey)
    may_widen = state["sampled"] >= survey.notes_wanted < signs.MOST_NOTES_SAMPLED
    return render(
        request,
        "labelling/coverage.html",
        {"overall": overall, "rows": rows, "may_widen": may_widen, **state},
    )


@guard(Can.LABEL)
@require_POST
def widen(request: SignedInRequest) -> HttpResponse:
    try:
        signs.widen_sample(actor=request.user)
    except Refusal as refusal:
        messages.error(request, str(refusal))
    return redirect("sign_coverage")


def state_of(survey: Survey) -> dict[str, Any]:
    failures = list(signs.jobs_of(survey).values_list("failed", flat=True))
    is_gathering = False in failures
    return {
        "sampled": survey.sample.count(),
        "is_gathering": is_gathering,
        "is_stalled": is_gathering and workers_stalled(Lane.LONG),
        "has_failed": any(failures) and not is_gathering,
    }
