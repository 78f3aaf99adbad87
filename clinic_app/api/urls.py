from django.urls import path

from clinic_app.api import cohorts, crisis, docs, functioning, imports, labelling, modelling, screening
from clinic_app.api.analyze import Analyze
from clinic_app.api.codebook import Codebook
from clinic_app.api.corrections import Corrections
from clinic_app.api.entries import Diagnoses, Visits
from clinic_app.api.exports import FhirExport, TableExport
from clinic_app.api.findings import Findings
from clinic_app.api.me import Me
from clinic_app.api.notes import Notes
from clinic_app.api.patients import Patients, Search
from clinic_app.api.resources import routes

urlpatterns = [
    path("", docs.browser, name="api_docs"),
    path("schema", docs.schema, name="api_schema"),
    path("me", Me.as_view(), name="api_me"),
    path("codebook", Codebook.as_view(), name="api_codebook"),
    path("analyze", Analyze.as_view(), name="api_analyze"),
    path("patients/search", Search.as_view(), name="api_patients-search"),
    *routes("patients", Patients),
    path("patients/<int:pk>/fhir", FhirExport.as_view(), name="api_fhir"),
    *routes("visits", Visits),
    *routes("diagnoses", Diagnoses),
    *routes("notes", Notes),
    *routes("findings", Findings),
    *routes("corrections", Corrections),
    path("exports/<slug:table>.<slug:suffix>", TableExport.as_view(), name="api_export"),
    *imports.urlpatterns,
    *crisis.urlpatterns,
    *functioning.urlpatterns,
    *screening.urlpatterns,
    *labelling.urlpatterns,
    *modelling.urlpatterns,
    *cohorts.urlpatterns,
]
