from django.urls import path

from clinic_app.console.imports import runs, upkeep

urlpatterns = [
    path("", runs.overview, name="imports"),
    path("new/", runs.upload, name="new_import"),
    path("<int:import_id>/", runs.detail, name="import"),
    path("<int:import_id>/columns/<slug:signature>/", runs.columns, name="import_columns"),
    path("<int:import_id>/confirm/", runs.confirm, name="confirm_import"),
    path("<int:import_id>/resume/", runs.resume, name="resume_import"),
    path("<int:import_id>/discard/", runs.discard, name="discard_import"),
    path("<int:import_id>/undo/", runs.undo, name="undo_import"),
    path("<int:import_id>/rejects.csv", runs.rejects, name="import_rejects"),
    path("held/<int:hold_id>/", upkeep.hold, name="import_hold"),
    path("sources/<int:source_id>/", upkeep.source, name="import_source"),
    path("groups/", upkeep.groups, name="diagnosis_groups"),
    path("groups/<int:line_id>/remove/", upkeep.remove_line, name="remove_diagnosis_code"),
]
