from django.urls import path

from clinic_app.chart.modelling import training, validation, versions

urlpatterns = [
    path("models/", versions.overview, name="models"),
    path("models/retrain/", training.retrain, name="retrain"),
    path("models/runs/<int:run_id>/", training.progress, name="run_progress"),
    path("models/runs/<int:run_id>/cancel/", training.cancel, name="cancel_run"),
    path("models/rereading/", training.rereading_progress, name="rereading_progress"),
    path("models/validation/", validation.report, name="validation"),
    path("models/validation/measure/", training.measure, name="measure_reader"),
    path("models/validation/references/", training.measure_references, name="measure_references"),
    path("models/validation/<int:measurement_id>/", validation.report, name="measurement"),
    path(
        "models/validation/<int:measurement_id>/sentences/", validation.sentences, name="measured_sentences"
    ),
    path("models/versions/<int:version_id>/", versions.compare, name="model_version"),
    path("models/versions/<int:version_id>/measure/", training.measure, name="measure_version"),
    path("models/kinds/<slug:kind>/", versions.of_kind, name="model_kind"),
    path("models/kinds/<slug:kind>/change/", versions.go_back, name="model_go_back"),
]
