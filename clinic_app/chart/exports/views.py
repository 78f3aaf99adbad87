from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, render

from clinic_app.accounts.guard import SignedInRequest, guard
from clinic_app.accounts.roles import Can
from clinic_app.analysis.selectors import count_unread
from clinic_app.audit import log as audit
from clinic_app.audit.models import Event
from clinic_app.chart.exports.forms import ExportForm
from clinic_app.chart.exports.summary import PatientSummary
from clinic_app.chart.views.scope import own_patient, patient_page
from clinic_app.core.errors import Refusal
from clinic_app.core.submission import posted
from clinic_app.exports.downloads import fhir_download, table_download
from clinic_app.exports.selection import exportable_by


@guard(Can.EXPORT)
def caseload(request: SignedInRequest) -> HttpResponseBase:
    form = ExportForm(posted(request), request.user)
    if download := download_for(form):
        return download
    context = {"form": form, "waiting": count_unread(exportable_by(request.user), failed=False)}
    return render(request, "exports/caseload.html", context, status=422 if form.errors else 200)


@guard(Can.EXPORT)
def one_patient(request: SignedInRequest, patient_id: int) -> HttpResponseBase:
    patient = get_object_or_404(exportable_by(request.user), pk=patient_id)
    form = ExportForm(posted(request), request.user, patient_id)
    if download := download_for(form):
        return download
    audit.record(request.user, Event.RECORD_VIEWED, patient)
    waiting = count_unread(exportable_by(request.user).filter(pk=patient_id), failed=False)
    page = patient_page(request, patient, "exports/patient.html", form=form, waiting=waiting)
    page.status_code = 422 if form.errors else 200
    return page


def download_for(form: ExportForm) -> HttpResponseBase | None:
    if form.is_valid():
        try:
            return table_download(form.selection, form.cleaned_data["table"], form.cleaned_data["suffix"])
        except Refusal as refusal:
            form.add_error(None, str(refusal))
    return None


@guard(Can.EXPORT)
def fhir(request: SignedInRequest, patient_id: int) -> HttpResponseBase:
    return fhir_download(request.user, get_object_or_404(exportable_by(request.user), pk=patient_id))


@guard(Can.EXPORT)
def summary(request: SignedInRequest, patient_id: int) -> HttpResponse:
    """Logged as an export when it is opened, since the server cannot know whether it is printed."""
    patient = own_patient(request, patient_id)
    audit.record(request.user, Event.EXPORTED, patient, file="summary")
    return patient_page(request, patient, "exports/summary.html", summary=PatientSummary(patient))
