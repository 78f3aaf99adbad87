from django.urls import path

from clinic_app.chart.crisis import console, entries, lists, modelling

urlpatterns = [
    path("crisis/", lists.latest, name="crisis_list"),
    path("crisis/teams/<int:team_id>/", lists.latest, name="crisis_team"),
    path("crisis/teams/<int:team_id>/progress/", lists.progress, name="crisis_progress"),
    path("crisis/teams/<int:team_id>/make/", lists.make_now, name="crisis_make"),
    path("crisis/teams/<int:team_id>/schedule/", lists.schedule, name="crisis_schedule"),
    path("crisis/lists/<int:list_id>/", lists.dated, name="crisis_dated"),
    path("crisis/lists/<int:list_id>/minutes/", lists.minutes, name="crisis_minutes"),
    path("crisis/lists/<int:list_id>/caseload/", lists.caseload, name="crisis_caseload"),
    path("patients/<int:patient_id>/crisis/<int:list_id>/", entries.review, name="crisis_review"),
    path(
        "patients/<int:patient_id>/crisis/<int:list_id>/actions/<int:action_id>/done/",
        entries.complete_action,
        name="crisis_action_done",
    ),
    path("crisis/models/", modelling.overview, name="crisis_models"),
    path("crisis/models/train/", modelling.train, name="crisis_train"),
    path("crisis/models/import/", modelling.import_model, name="crisis_import"),
    path("crisis/models/baseline/use/", modelling.activate, name="crisis_use_baseline"),
    path("crisis/models/<int:model_id>/use/", modelling.activate, name="crisis_use"),
    path("crisis/models/<int:model_id>/export/", modelling.export_model, name="crisis_export"),
    path("crisis/evaluations/<int:evaluation_id>/", modelling.evaluation, name="crisis_evaluation"),
    path("console/crisis/", console.definition, name="crisis_definition"),
    path("console/crisis/concepts/", console.concepts, name="crisis_concepts"),
]
