"""What keeps a feed right: held patients, lateness and diagnosis groups."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from clinic_app.accounts.guard import SignedInRequest, guard
from clinic_app.accounts.roles import Can
from clinic_app.audit import log as audit
from clinic_app.audit.models import Event
from clinic_app.console.imports.forms import CodeForm, DecisionForm, SourceForm
from clinic_app.console.imports.presenters import identities_in
from clinic_app.core.submission import form_page, posted
from clinic_app.exchange import upkeep
from clinic_app.exchange.selectors import holds_known_to, sources_known_to
from clinic_app.records.groups import GROUPS, SHIPPED
from clinic_app.records.models import SiteCode


@guard(Can.IMPORT)
def hold(request: SignedInRequest, hold_id: int) -> HttpResponse:
    held = get_object_or_404(holds_known_to(request.user), pk=hold_id)
    form = DecisionForm(posted(request))

    def save() -> str:
        run = upkeep.decide(actor=request.user, hold=held, decision=form.cleaned_data["decision"])
        return reverse("import", args=[run.pk]) if run else reverse("imports")

    audit.record(request.user, Event.IMPORT_VIEWED, held.patient, hold_id=held.pk)
    teams = held.patient.periods.filter(responsible=True).select_related("team")
    context = {"hold": held, "identities": identities_in(held), "teams": teams, "waiting": held.rows.count()}
    return form_page(request, form, save, done="Decided.", template="imports/hold.html", **context)


@guard(Can.IMPORT)
def source(request: SignedInRequest, source_id: int) -> HttpResponse:
    chosen = get_object_or_404(sources_known_to(request.user), pk=source_id)
    form = SourceForm(posted(request), initial={"late_after_days": chosen.late_after_days})

    def save() -> str:
        upkeep.expect(actor=request.user, source=chosen, **form.cleaned_data)
        return reverse("imports")

    return form_page(request, form, save, done="Saved.", title=chosen.name, cancel=reverse("imports"))


@guard(Can.IMPORT)
def groups(request: SignedInRequest) -> HttpResponse:
    form = CodeForm(posted(request), initial=request.GET.dict())

    def save() -> str:
        upkeep.add_code(actor=request.user, **form.cleaned_data)
        return reverse("diagnosis_groups")

    lines = [(line, GROUPS[line.group]) for line in SiteCode.objects.filter(synthetic=request.user.synthetic)]
    context = {"lines": lines, "shipped": len(SHIPPED)}
    return form_page(request, form, save, done="Added.", template="imports/groups.html", **context)


@guard(Can.IMPORT)
@require_POST
def remove_line(request: SignedInRequest, line_id: int) -> HttpResponse:
    line = get_object_or_404(SiteCode, pk=line_id, synthetic=request.user.synthetic)
    upkeep.remove_code(actor=request.user, line=line)
    messages.success(request, "Removed.")
    return redirect("diagnosis_groups")
