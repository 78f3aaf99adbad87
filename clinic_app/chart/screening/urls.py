from django.urls import include, path

from clinic_app.chart.screening import administration, overview, sessions

session_routes = [
    path("", sessions.show, name="questionnaire"),
    path("rate/", sessions.rate, name="resume_questionnaire"),
    path("rate/<int:position>/", sessions.rate, name="rate_questionnaire"),
    path("confirm/", sessions.confirm, name="confirm_questionnaire"),
    path("revoke/", sessions.revoke, name="revoke_questionnaire"),
    path("diagnosis/", sessions.diagnose, name="diagnose_questionnaire"),
    path("error/", sessions.strike_out, name="questionnaire_error"),
]
patient_routes = [
    path("", sessions.history, name="questionnaires"),
    path("start/", sessions.start, name="start_questionnaire"),
    path("link/", sessions.issue_link, name="issue_questionnaire"),
]
urlpatterns = [
    path("patients/<int:patient_id>/questionnaires/", include(patient_routes)),
    path("patients/<int:patient_id>/questionnaires/<int:questionnaire_id>/", include(session_routes)),
    path("questionnaire/", overview.outstanding, name="outstanding_questionnaires"),
    path("questionnaire/report/", overview.report, name="questionnaire_report"),
    path("questionnaire/report/<int:edition_id>/", overview.report, name="forms_report"),
    path("questionnaire/items/", overview.items, name="questionnaire_items"),
    path("questionnaire/forms/", administration.forms, name="questionnaire_forms"),
    path("questionnaire/forms/progress/", administration.refit_progress, name="refit_progress"),
    path("questionnaire/forms/<int:edition_id>/use/", administration.use_forms, name="use_forms"),
    path("questionnaire/forms/<int:edition_id>/file/", administration.download_forms, name="download_forms"),
    path("console/questionnaire/", administration.contacts, name="questionnaire_settings"),
    path("console/questionnaire/banks/", administration.banks, name="questionnaire_banks"),
    path("console/questionnaire/banks/<int:edition_id>/use/", administration.use_bank, name="use_bank"),
    path(
        "console/questionnaire/banks/<int:edition_id>/file/",
        administration.download_bank,
        name="download_bank",
    ),
]
