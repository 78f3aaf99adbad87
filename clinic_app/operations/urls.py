from django.urls import path

from clinic_app.operations import monitoring

urlpatterns = [
    path("healthz/details", monitoring.health_in_detail, name="health_in_detail"),
    path("metrics", monitoring.metrics, name="metrics"),
]
