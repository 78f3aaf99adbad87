from django.urls import path

from clinic_app.chart.exports import views

urlpatterns = [
    path("export/", views.caseload, name="export"),
    path("patients/<int:patient_id>/export/", views.one_patient, name="export_patient"),
    path("patients/<int:patient_id>/export/fhir/", views.fhir, name="export_fhir"),
    path("patients/<int:patient_id>/summary/", views.summary, name="patient_summary"),
]
