"""Building, counting and saving cohorts."""

import tomllib
from importlib.resources import files

from django import forms
from django.core.exceptions import BadRequest
from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.views.decorators.http import require_GET, require_POST

from clinic_app.accounts.guard import SignedInRequest, guard
from clinic_app.accounts.roles import Can
from clinic_app.chart.cohorts.forms import CohortForm, form_for, forms_in
from clinic_app.chart.cohorts.tables import ShownTable
from clinic_app.cohorts import attrition, services
from clinic_app.cohorts.caveats import caveats
from clinic_app.cohorts.criteria import About, Criterion
from clinic_app.cohorts.downloads import table_download
from clinic_app.cohorts.forms import MAX_CRITERIA
from clinic_app.cohorts.models import MEASURES, Cohort
from clinic_app.cohorts.selectors import analyses_of, cohorts_known_to, population
from clinic_app.cohorts.standing import listed
from clinic_app.core.submission import form_page, posted

STARTERS = tomllib.loads(files("clinic_app.cohorts").joinpath("starters.toml").read_text("utf-8"))


def cohort_in_scope(request: SignedInRequest, cohort_id: int) -> Cohort:
    return get_object_or_404(cohorts_known_to(request.user), pk=cohort_id)


@guard(Can.RESEARCH)
def overview(request: SignedInRequest) -> HttpResponse:
    actor = request.user
    context = {
        "cohorts": cohorts_known_to(actor),
        "analyses": listed(analyses_of(actor).defer("tables")),
        "starters": STARTERS,
    }
    return render(request, "cohorts/overview.html", context)


@guard(Can.RESEARCH)
def build(request: SignedInRequest, cohort_id: int | None = None) -> HttpResponse:
    cohort = cohort_in_scope(request, cohort_id) if cohort_id else draft(request)
    form = CohortForm(posted(request), cohort, request.user.synthetic)

    def save() -> str:
        services.save_cohort(
            actor=request.user, cohort=cohort, seen_version=form.cleaned_data["seen_version"]
        )
        return reverse("cohort", args=[cohort.pk])

    context = {"cohort": cohort, "subjects": About.choices}
    return form_page(request, form, save, done="Cohort saved.", template="cohorts/builder.html", **context)


def draft(request: SignedInRequest) -> Cohort:
    if (copied := request.GET.get("copy", "")).isdecimal():
        original = cohort_in_scope(request, int(copied[:18]))
        return Cohort(name=f"Copy of {original}"[:100], purpose=original.purpose, criteria=original.criteria)
    starter = STARTERS.get(request.GET.get("start", ""), {})
    return Cohort(name=starter.get("name", ""), criteria=starter.get("criteria", []))


@guard(Can.RESEARCH)
@require_GET
def blank_criterion(request: SignedInRequest) -> HttpResponse:
    if (about := request.GET.get("about")) not in About.values:
        raise BadRequest
    return render(
        request, "cohorts/parts/criterion.html", {"rule": form_for({"about": about}, request.user.synthetic)}
    )


@guard(Can.RESEARCH)
@require_POST
def live_count(request: SignedInRequest) -> HttpResponse:
    """Counts the criteria that are complete, and says which are not."""
    sent = forms_in(request.POST, request.user.synthetic)
    problems = [f"{each.title} is not counted yet. {each.problems}" for each in sent if not each.is_valid()]
    if len(sent) > MAX_CRITERIA:
        problems.append(f"A cohort has at most {MAX_CRITERIA} criteria. The rest are not counted.")
    rules = [Criterion(**each.stored) for each in sent[:MAX_CRITERIA] if each.is_valid()]
    return render(request, "cohorts/parts/count.html", {**counted(request, rules), "problems": problems})


def counted(request: SignedInRequest, rules: list[Criterion]) -> dict[str, object]:
    report, patients = attrition.count(request.user, rules), population(request.user.team_ids)
    return {
        "summary": report.summary,
        "table": ShownTable(report.tables[0]),
        "caveats": list(caveats(patients, rules, request.user.synthetic)),
    }


@guard(Can.RESEARCH)
def show(request: SignedInRequest, cohort_id: int) -> HttpResponse:
    cohort = cohort_in_scope(request, cohort_id)
    context = {
        "cohort": cohort,
        "analyses": listed(analyses_of(request.user).filter(cohort=cohort).defer("tables")),
        "measures": MEASURES,
    }
    return render(request, "cohorts/cohort.html", context | counted(request, cohort.rules))


@guard(Can.RESEARCH)
@require_GET
def download(request: SignedInRequest, cohort_id: int, suffix: str) -> StreamingHttpResponse:
    [table] = attrition.count(request.user, cohort_in_scope(request, cohort_id).rules).tables
    return table_download(request.user, table, suffix, cohort_id=cohort_id)


@guard(Can.RESEARCH)
def delete(request: SignedInRequest, cohort_id: int) -> HttpResponse:
    cohort = cohort_in_scope(request, cohort_id)

    def save() -> str:
        services.delete_cohort(actor=request.user, cohort=cohort)
        return reverse("cohorts")

    return form_page(
        request,
        forms.Form(posted(request)),
        save,
        done="Cohort deleted.",
        title=f"Delete “{cohort}”?",
        intro="Its analyses go with it, and its pseudonyms can never be made again.",
        submit="Delete",
        cancel=reverse("cohort", args=[cohort_id]),
    )
