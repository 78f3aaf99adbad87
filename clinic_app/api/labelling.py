from django.urls import path

from clinic_app.api.labelling_notes import LabellingNotes
from clinic_app.api.labelling_projects import LabelImport, Projects
from clinic_app.api.labelling_signs import SignCoverage, Signs
from clinic_app.api.resources import routes

urlpatterns = [
    *routes("labelling/signs", Signs),
    path("labelling/coverage", SignCoverage.as_view(), name="api_sign_coverage"),
    *routes("labelling/projects", Projects),
    *routes("labelling/notes", LabellingNotes),
    path("labelling/import", LabelImport.as_view(), name="api_import_labels"),
]
