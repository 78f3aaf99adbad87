"""How well the reader reads this site's notes."""

from django.core.paginator import Paginator
from django.db.models import Count
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from clinic_app.accounts.guard import SignedInRequest, guard
from clinic_app.accounts.roles import Can
from clinic_app.audit import log as audit
from clinic_app.audit.models import Event
from clinic_app.chart.modelling.reports import Tables, systems_on
from clinic_app.chart.modelling.sentences import Choice, quoted
from clinic_app.registry.runs import runs_of
from clinic_app.validation import selectors
from clinic_app.validation.basis import basis_of
from clinic_app.validation.models import Instance
from clinic_app.validation.services import MEASURE, MEASURE_REFERENCES

A_PAGE = 50


@guard(Can.MANAGE_MODELS)
def report(request: SignedInRequest, measurement_id: int | None = None) -> HttpResponse:
    """It shows counts and no patient."""
    basis = basis_of(request.user.synthetic)
    systems, shown = systems_on(basis) if basis.project else [], None
    if measurement_id is not None:
        shown = selectors.measurements_on(basis).filter(pk=measurement_id).first()
        if not shown or not basis.project:
            return redirect("validation")
    elif systems:
        shown = systems[0].measurement
    runs = runs_of(basis.synthetic)
    latest = [runs.filter(job=job).first() for job in (MEASURE, MEASURE_REFERENCES)]
    context = {
        "basis": basis,
        "shown": shown,
        "name": shown and selectors.name_of(shown),
        "tables": shown and Tables(shown, basis),
        "systems": systems,
        "aurocs": [{"label": each.label, "factors": each.aurocs} for each in systems if each.aurocs],
        "runs": [run for run in latest if run and (run.is_open or run.explanation)],
    }
    return render(request, "modelling/validation.html", context)


@guard(Can.MANAGE_MODELS)
def sentences(request: SignedInRequest, measurement_id: int) -> HttpResponse:
    basis = basis_of(request.user.synthetic)
    measurement = get_object_or_404(selectors.measurements_on(basis).defer("report"), pk=measurement_id)
    if not (choice := Choice(request.GET, basis)).is_valid():
        raise Http404
    instances, outcomes = choice.among(measurement), choice.cleaned_data["outcome"] or selectors.ERRORS
    counts = dict(instances.values_list("outcome").annotate(Count("pk")))
    visible = selectors.visible_to(request.user, instances.filter(outcome__in=outcomes))
    page = Paginator(visible.order_by("code", "outcome", "pk"), A_PAGE).get_page(request.GET.get("page"))
    rows = quoted(list(page))
    audit.record_reads(request.user, Event.VALIDATION_VIEWED, [each.note.patient_id for each in rows])
    context = {
        "title": choice.title,
        "measurement": measurement,
        "name": selectors.name_of(measurement),
        "other": (other := choice.cleaned_data["not_in"]) and selectors.name_of(other),
        "tabs": [(each, counts[each], each in outcomes) for each in Instance.Outcome if each in counts],
        "page": page,
        "rows": rows,
        "hidden": sum(counts.get(each, 0) for each in set(outcomes)) - page.paginator.count,
    }
    return render(request, "modelling/sentences.html", context)
