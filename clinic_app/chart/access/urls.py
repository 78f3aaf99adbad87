from django.urls import path

from clinic_app.chart.access import views

urlpatterns = [
    path("emergency/", views.emergency, name="emergency_access"),
    path("emergency/alerts/<int:alert_id>/", views.sealed_alert, name="sealed_alert"),
    path("patients/<int:patient_id>/emergency/end/", views.end_emergency, name="end_emergency_access"),
    path("patients/<int:patient_id>/restriction/", views.restriction, name="restrict_record"),
]
