from django.urls import path

from clinic_app.chart.functioning import lists, modelling

urlpatterns = [
    path("functioning/", lists.newly_severe, name="newly_severe"),
    path("models/functioning/", modelling.results, name="functioning_models"),
    path("models/functioning/<int:version_id>/", modelling.results, name="functioning_results"),
    path("models/functioning/train/", modelling.train, name="functioning_train"),
]
