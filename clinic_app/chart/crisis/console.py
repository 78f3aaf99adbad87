"""What an administrator sets: the meaning of "crisis", and the site's own note concepts."""

from pathlib import Path
from tempfile import TemporaryDirectory

from django.contrib import messages
from django.db.models import Count
from django.http import HttpResponse
from django.urls import reverse

from clinic_app.accounts.guard import SignedInRequest, guard
from clinic_app.accounts.roles import Can
from clinic_app.chart.crisis.forms import ConceptsForm, DefinitionForm
from clinic_app.core.submission import form_page, posted
from clinic_app.crisis import services
from clinic_app.crisis.concepts import import_concepts
from clinic_app.crisis.selectors import site_of
from clinic_app.records.models import Visit

SERVICES_SHOWN = 40


@guard(Can.ADMINISTER)
def definition(request: SignedInRequest) -> HttpResponse:
    site = site_of(request.user.synthetic)
    form = DefinitionForm(posted(request), initial=site.criteria | {"seen_version": site.version})

    def save() -> str:
        seen_version = form.cleaned_data["seen_version"]
        services.define_crisis(
            actor=request.user, site=site, seen_version=seen_version, definition=form.definition
        )
        return reverse("crisis_definition")

    kinds = [Visit.Kind.INPATIENT, Visit.Kind.EMERGENCY, Visit.Kind.CRISIS]
    visits = Visit.objects.filter(kind__in=kinds, patient__synthetic=site.synthetic, in_error=False)
    common = visits.values_list("kind", "service").annotate(visits=Count("pk")).order_by("-visits")
    return form_page(
        request,
        form,
        save,
        template="crisis/definition.html",
        title="What counts as a crisis",
        intro="An episode starts with one of these events after a full week without any."
        " A change applies from the next list, and goes back to the baseline until a new model is trained.",
        services=[
            (Visit.Kind(kind).label, service, count, site.definition.counts_visit(kind, service))
            for kind, service, count in common[:SERVICES_SHOWN]
        ],
        done="Saved.",
    )


@guard(Can.ADMINISTER)
def concepts(request: SignedInRequest) -> HttpResponse:
    form, back = ConceptsForm(posted(request), request.FILES or None), reverse("crisis_definition")

    def save() -> str:
        with TemporaryDirectory() as folder:
            path = Path(folder, "concepts.csv")
            path.write_bytes(form.cleaned_data["file"].read())
            rows, unknown = import_concepts(actor=request.user, path=path, synthetic=request.user.synthetic)
        if unknown:
            messages.error(
                request, f"{unknown:,} of {rows + unknown:,} rows name no known patient and were left out."
            )
        return back

    return form_page(
        request,
        form,
        save,
        template="crisis/upload.html",
        title="Import the site's own note concepts",
        intro="A table with the columns patient_id (the record number), date and concept_id, such as a"
        " UMLS CUI, and perhaps name and recorded_at. They are used from the next training.",
        cancel=back,
        done="Concepts imported.",
    )
