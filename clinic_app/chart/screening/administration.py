"""Crisis contacts, item banks, and refitting and choosing forms."""

from dataclasses import dataclass
from pathlib import Path
from tempfile import NamedTemporaryFile

from django.contrib import messages
from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_POST

from clinic_app.accounts.guard import SignedInRequest, guard
from clinic_app.accounts.roles import Can
from clinic_app.audit import log as audit
from clinic_app.audit.models import Event
from clinic_app.chart.screening.forms import BankForm, ContactsForm, RefitForm
from clinic_app.core.errors import Refusal
from clinic_app.core.submission import form_page, posted
from clinic_app.jobs.models import Job, Lane
from clinic_app.jobs.selectors import workers_stalled
from clinic_app.registry.models import Kind, ModelVersion
from clinic_app.registry.selectors import versions
from clinic_app.screening import editions, refits, setup
from clinic_app.screening.models import Refit
from ml_engine.screener.formset import FormSet

EDITIONS_SHOWN = 20


@dataclass
class FormsRow:
    edition: ModelVersion
    forms: FormSet
    is_in_use: bool


@guard(Can.ADMINISTER)
def contacts(request: SignedInRequest) -> HttpResponse:
    saved = editions.setup_of(request.user.synthetic)
    are_set, form = bool(saved.crisis_contacts), ContactsForm(posted(request), instance=saved)

    def save() -> str:
        setup.save_contacts(actor=request.user, setup=form.instance, **form.edit)
        return reverse("questionnaire_settings")

    bank, _ = editions.in_use(request.user.synthetic)
    page = {"title": "Crisis contacts for patients", "are_set": are_set, "bank": bank}
    return form_page(request, form, save, done="Saved.", template="screening/contacts.html", **page)


@guard(Can.ADMINISTER)
def banks(request: SignedInRequest) -> HttpResponse:
    synthetic, form = request.user.synthetic, BankForm(posted(request), request.FILES or None)
    bank, forms = editions.in_use(synthetic)
    shipped = editions.shipped_bank(synthetic)
    own = editions.banks(synthetic).exclude(added_by=None).select_related("added_by")

    def save() -> str:
        setup.load_bank(actor=request.user, text=form.cleaned_data["bank"])
        return reverse("questionnaire_banks")

    return form_page(
        request,
        form,
        save,
        done="The bank is loaded. Questionnaires already begun keep their own.",
        template="screening/banks.html",
        banks=dict.fromkeys([bank, *own.order_by("-pk")[:EDITIONS_SHOWN], shipped]),
        in_use=bank,
        misfit=editions.forms_in(forms).misfit(editions.bank_in(bank)),
    )


@guard(Can.ADMINISTER)
@require_POST
def use_bank(request: SignedInRequest, edition_id: int) -> HttpResponse:
    edition = get_object_or_404(editions.banks(request.user.synthetic), pk=edition_id)
    setup.use_bank(actor=request.user, edition=edition)
    messages.success(request, f"New questionnaires use version {edition} of the bank.")
    return redirect("questionnaire_banks")


@guard(Can.ADMINISTER)
def download_bank(request: SignedInRequest, edition_id: int) -> HttpResponse:
    edition = get_object_or_404(editions.banks(request.user.synthetic), pk=edition_id)
    return attachment(edition.text, "application/toml", "item-bank.toml")


@guard(Can.MANAGE_MODELS)
def forms(request: SignedInRequest) -> HttpResponse:
    synthetic, form = request.user.synthetic, RefitForm(posted(request), request.FILES or None)
    bank, in_use = editions.in_use(synthetic)
    shipped = editions.shipped_forms(synthetic)
    own = versions(Kind.SCREENER, synthetic)[:EDITIONS_SHOWN]

    def save() -> str:
        upload = form.cleaned_data["ratings"]
        options = {name: form.cleaned_data[name] for name in ("source", "method", "psychotic_comparison")}
        with NamedTemporaryFile() as copy:
            copy.writelines(upload.chunks() if upload else [])
            copy.flush()
            refits.request_refit(actor=request.user, ratings=Path(copy.name) if upload else None, **options)
        return reverse("questionnaire_forms")

    return form_page(
        request,
        form,
        save,
        done="Fitting has been queued.",
        template="screening/forms.html",
        rows=[
            FormsRow(each, editions.forms_in(each), each == in_use)
            for each in dict.fromkeys([in_use, *own, shipped])
        ],
        misfit=editions.forms_in(in_use).misfit(editions.bank_in(bank)),
        sessions=refits.diagnosed_rows(synthetic).values("patient").distinct().count(),
        refits=unfinished(synthetic),
        stalled=workers_stalled(Lane.TRAINING),
    )


@guard(Can.MANAGE_MODELS)
def refit_progress(request: SignedInRequest) -> HttpResponse:
    """Polled while forms are being fitted. Reloads the page once nothing is left to wait for."""
    waiting = list(unfinished(request.user.synthetic))
    if all(each.has_failed for each in waiting):  # type: ignore[attr-defined]
        return HttpResponse(status=204, headers={"HX-Refresh": "true"})
    context = {"refits": waiting, "stalled": workers_stalled(Lane.TRAINING)}
    return render(request, "screening/parts/refits.html", context)


def unfinished(synthetic: bool) -> QuerySet[Refit]:
    failed = Job.objects.filter(kind=refits.REFIT, subject_id=OuterRef("pk"), failed=True)
    waiting = Refit.objects.filter(synthetic=synthetic, forms=None).defer("people")
    return waiting.annotate(has_failed=Exists(failed)).order_by("pk")


@guard(Can.MANAGE_MODELS)
@require_POST
def use_forms(request: SignedInRequest, edition_id: int) -> HttpResponse:
    edition = get_object_or_404(editions.all_forms(request.user.synthetic), pk=edition_id)
    try:
        setup.use_forms(actor=request.user, version=edition)
    except Refusal as refusal:
        messages.error(request, str(refusal))
    else:
        messages.success(request, f"New questionnaires use the forms {edition.name}.")
    return redirect("questionnaire_forms")


@guard(Can.MANAGE_MODELS)
def download_forms(request: SignedInRequest, edition_id: int) -> HttpResponse:
    edition = get_object_or_404(editions.all_forms(request.user.synthetic), pk=edition_id)
    audit.record(request.user, Event.MODEL_EXPORTED, model=edition.kind, version=edition.name)
    return attachment(editions.text_of(edition), "application/json", f"{edition.name}.json")


def attachment(text: str, kind: str, name: str) -> HttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, name)}
    return HttpResponse(text, content_type=f"{kind}; charset=utf-8", headers=headers)
