"""An administrator finds a record by its exact number, and sees who it is and how much it holds."""

from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from clinic_app.accounts.guard import SignedInRequest, guard
from clinic_app.accounts.roles import Can
from clinic_app.audit import log as audit
from clinic_app.audit.models import Event
from clinic_app.console.records import erasing, merging, parting
from clinic_app.console.records.forms import ErasureForm, MergeForm, NumberForm
from clinic_app.core.submission import form_page, go_to, posted
from clinic_app.jobs.models import Job
from clinic_app.records.erased import erasures_of, mark_of_number
from clinic_app.records.forms import RestrictionForm
from clinic_app.records.models import Erasure, Patient, Tombstone
from clinic_app.records.restriction import restrict

SHOWN = 20


def records_known_to(request: SignedInRequest) -> QuerySet[Patient]:
    being_erased = Erasure.objects.filter(finished_at=None).values("patient_id")
    return Patient.objects.filter(synthetic=request.user.synthetic).exclude(pk__in=being_erased)


def record_in_scope(request: SignedInRequest, record_id: int) -> Patient:
    patient = get_object_or_404(records_known_to(request), pk=record_id)
    audit.record(request.user, Event.PATIENT_LISTED, patient, via="console")
    return patient


def named_in(form: NumberForm, request: SignedInRequest) -> Patient | None:
    if not form.is_valid():
        return None
    number = form.cleaned_data["number"]
    if found := records_known_to(request).filter(number__iexact=number).order_by("in_error", "-pk").first():
        return found
    erased = list(erasures_of([mark_of_number(number, synthetic=request.user.synthetic)]).values())
    form.add_error(
        "number", f"It was erased: see erasure {erased[0]}." if erased else "No record has this number."
    )
    return None


@guard(Can.ADMINISTER)
def find(request: SignedInRequest) -> HttpResponse:
    form = NumberForm(posted(request))
    if patient := named_in(form, request):
        return redirect("console_record", patient.pk)
    erasures = Erasure.objects.filter(synthetic=request.user.synthetic).annotate(
        blocks=Exists(Tombstone.objects.filter(erasure=OuterRef("pk"))),
        has_failed=Exists(Job.objects.filter(kind=erasing.ERASE, subject_id=OuterRef("pk"), failed=True)),
    )
    shown = list(erasures.select_related("requested_by").order_by("-pk"))
    context = {"form": form, "erasures": shown, "at_work": any(not each.finished_at for each in shown)}
    return render(request, "console/records/find.html", context)


@guard(Can.ADMINISTER)
def show(request: SignedInRequest, record_id: int) -> HttpResponse:
    patient, form = record_in_scope(request, record_id), NumberForm(posted(request))
    if duplicate := named_in(form, request):
        return redirect("merge_records", record_id, duplicate.pk)
    born_then = records_known_to(request).filter(birth_date=patient.birth_date, birth_date__isnull=False)
    alike = born_then.filter(
        Q(family_name__iexact=patient.family_name)
        | Q(given_name__iexact=patient.given_name) & ~Q(given_name=""),
        in_error=False,
        restricted=False,
    )
    likely = list(alike.exclude(pk=record_id)[:SHOWN])
    audit.record_reads(request.user, Event.PATIENT_LISTED, [each.pk for each in likely], via="console")
    context = {"patient": patient, "form": form, "likely": likely}
    context["merged"] = list(patient.duplicates.select_related("merge__merged_by").order_by("-merge"))
    return render(request, "console/records/record.html", context)


def record_form(
    request: SignedInRequest, patient: Patient, form: Any, save: Any, **context: Any
) -> HttpResponse:
    back = reverse("console_record", args=[patient.pk])
    context = {"records": [patient], "cancel": back} | context
    return form_page(request, form, lambda: save() or back, template="console/records/form.html", **context)


@guard(Can.ADMINISTER)
def restriction(request: SignedInRequest, record_id: int) -> HttpResponse:
    patient = record_in_scope(request, record_id)
    form = RestrictionForm(posted(request), patient)

    def save() -> None:
        restrict(actor=request.user, patient=patient, **form.change)

    return record_form(request, patient, form, save, title="Restrict the record", done="Saved.")


@guard(Can.ADMINISTER)
def merge(request: SignedInRequest, record_id: int, duplicate_id: int) -> HttpResponse:
    survivor, duplicate = record_in_scope(request, record_id), record_in_scope(request, duplicate_id)
    # The Back button leads here after a merge, which is no cause for an error.
    if duplicate.merged_into_id == record_id:
        return go_to(request, reverse("console_record", args=[record_id]))
    if problem := merging.objection(survivor, duplicate):
        messages.error(request, problem)
        return redirect("console_record", record_id)
    form = MergeForm(posted(request))

    def save() -> None:
        merging.merge(actor=request.user, survivor=survivor, duplicate=duplicate)

    intro = (
        f"Everything in {duplicate.number} moves to {survivor.number}, whose name and details stay. The teams"
        " and named staff of both then see all of it, and imports under either number go to it."
        " You can undo this."
    )
    words = {"title": "Merge these records", "intro": intro, "submit": "Merge", "done": "Merged."}
    return record_form(request, survivor, form, save, records=[survivor, duplicate], **words)


@guard(Can.ADMINISTER)
def unmerge(request: SignedInRequest, record_id: int) -> HttpResponse:
    duplicate = record_in_scope(request, record_id)
    if not (survivor := duplicate.merged_into):
        return redirect("console_record", record_id)
    written = survivor.notes.filter(recorded_at__gt=duplicate.merge.merged_at).count()

    def save() -> None:
        parting.unmerge(actor=request.user, duplicate=duplicate)

    intro = (
        f"What came from {duplicate.number}, or was imported for it since, goes back to it. What staff have"
        f" entered since stays in {survivor.number}, so have the team check it. Notes since: {written}."
    )
    words = {
        "title": "Undo the merge",
        "intro": intro,
        "submit": "Undo the merge",
        "done": "The records are apart.",
    }
    records = [record_in_scope(request, survivor.pk), duplicate]
    return record_form(request, duplicate, forms.Form(posted(request)), save, records=records, **words)


@guard(Can.ADMINISTER)
def erase(request: SignedInRequest, record_id: int) -> HttpResponse:
    patient = record_in_scope(request, record_id)
    form = ErasureForm(posted(request), patient)

    def save() -> str:
        erasing.request_erasure(actor=request.user, patient=patient, ground=form.cleaned_data["ground"])
        return reverse("console_records")

    intro = (
        "This cannot be undone. Every note, finding, alert, answer, label and list entry is deleted, with"
        " any merged duplicate, and imports leave the patient out from now on. Backups and files already"
        " exported are not touched."
    )
    words = {
        "title": "Erase this patient",
        "intro": intro,
        "submit": "Erase for good",
        "done": "Erasure has begun.",
    }
    return record_form(request, patient, form, save, destroys=True, **words)


@guard(Can.ADMINISTER)
def release(request: SignedInRequest, erasure_id: int) -> HttpResponse:
    erasure = get_object_or_404(Erasure, pk=erasure_id, synthetic=request.user.synthetic)

    def save() -> str:
        erasing.release(actor=request.user, erasure=erasure)
        return reverse("console_records")

    return form_page(
        request,
        forms.Form(posted(request)),
        save,
        template="console/records/form.html",
        title=f"Allow the patient of erasure {erasure_id} back",
        intro="For someone who returns to the service. Imports will bring their records in again.",
        submit="Allow them back",
        cancel=reverse("console_records"),
        done="Their record number can be used again.",
    )
