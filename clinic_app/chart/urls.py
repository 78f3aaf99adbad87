from django.urls import URLPattern, URLResolver, include, path

from clinic_app.chart.views import alerts, care, chart, codebook, corrections, home, notes, record

note_routes = [
    path("", notes.show, name="note"),
    path("edit/", notes.edit, name="edit_note"),
    path("revisions/<int:number>/", notes.revision, name="revision"),
    path("retry/", notes.retry, name="retry_note"),
    path("judge/", corrections.judge, name="judge_finding"),
    path("name/", corrections.add_or_change, name="name_finding"),
    path("dismiss/", corrections.dismiss, name="dismiss_correction"),
    path("error/", record.toggle_error, name="note_error"),
]
patient_routes: list[URLPattern | URLResolver] = [
    path("", chart.overview, name="chart"),
    path("table/", chart.table, name="chart_table"),
    path("progress/", chart.progress, name="reading_progress"),
    path("record/", record.contents, name="record"),
    path("edit/", record.edit_patient, name="edit_patient"),
    path("error/", record.toggle_error, name="patient_error"),
    path("notes/new/", notes.add, name="add_note"),
    path("notes/<int:note_id>/", include(note_routes)),
    path("visits/new/", record.edit_visit, name="add_visit"),
    path("visits/<int:visit_id>/", record.visit, name="visit"),
    path("visits/<int:visit_id>/edit/", record.edit_visit, name="edit_visit"),
    path("visits/<int:visit_id>/error/", record.toggle_error, name="visit_error"),
    path("diagnoses/new/", record.edit_diagnosis, name="add_diagnosis"),
    path("diagnoses/<int:diagnosis_id>/edit/", record.edit_diagnosis, name="edit_diagnosis"),
    path("diagnoses/<int:diagnosis_id>/error/", record.toggle_error, name="diagnosis_error"),
    path("care/", care.overview, name="care"),
    path("care/join/", care.join, name="join_team"),
    path("care/<int:period_id>/edit/", care.edit, name="edit_period"),
    path("care/<int:period_id>/transfer/", care.transfer, name="transfer"),
    path("care/<int:period_id>/discharge/", care.discharge, name="discharge"),
    path("alerts/<int:alert_id>/", alerts.acknowledge, name="alert"),
    path("actions/new/", alerts.add_action, name="add_action"),
    path("actions/<int:action_id>/done/", alerts.complete_action, name="complete_action"),
]
urlpatterns = [
    path("", home.home, name="home"),
    path("news/", home.news, name="home_news"),
    path("alerts/", home.all_alerts, name="alerts"),
    path("codebook/", codebook.codebook, name="codebook"),
    path("patients/new/", care.register, name="register_patient"),
    path("patients/returning/", care.take_back, name="returning_patient"),
    path("patients/<int:patient_id>/", include(patient_routes)),
]
