"""Labels in and out as JSON Lines."""

from django.contrib import messages
from django.http import HttpResponse, StreamingHttpResponse
from django.urls import reverse
from django.views.decorators.http import require_GET

from clinic_app.accounts.guard import SignedInRequest, guard
from clinic_app.accounts.roles import Can
from clinic_app.annotation.exporting import CONTENT_TYPE, exported_lines
from clinic_app.chart.labelling.forms import UploadForm
from clinic_app.chart.labelling.projects import project_in_scope
from clinic_app.core.submission import form_page, posted
from clinic_app.exchange.labels import import_labels
from clinic_app.exports.downloads import download


@guard(Can.LABEL)
@require_GET
def export(request: SignedInRequest, project_id: int) -> StreamingHttpResponse:
    lines = exported_lines(
        request.user, project_in_scope(request, project_id), originals="originals" in request.GET
    )
    return download(request.user, f"labels-{project_id}.jsonl", CONTENT_TYPE, map(str.encode, lines))


@guard(Can.LABEL)
def upload(request: SignedInRequest) -> HttpResponse:
    def save() -> str:
        report = import_labels(actor=request.user, **form.cleaned_data)
        messages.success(
            request, f"Notes imported: {report['imported']}. Here already: {report['unchanged']}."
        )
        return reverse("labelling_project", args=[report["project"]]) if report["project"] else overview

    form, overview = (
        UploadForm(posted(request), request.FILES or None, actor=request.user),
        reverse("labelling_projects"),
    )
    return form_page(
        request, form, save, done="The file has been read.", template="labelling/import.html", cancel=overview
    )
