from django.urls import path

from clinic_app.api import crisis, docs, imports, screening
from clinic_app.api.me import Me
from clinic_app.api.patients import Patients
from clinic_app.api.resources import routes

urlpatterns = [
    path("", docs.browser, name="api_docs"),
    path("schema", docs.schema, name="api_schema"),
    path("me", Me.as_view(), name="api_me"),
    *routes("patients", Patients),
    *imports.urlpatterns,
    *crisis.urlpatterns,
    *screening.urlpatterns,
]
