from django.urls import path

from clinic_app.chart.cohorts import analyses, building, case_finding, grants, symptoms

urlpatterns = [
    path("cohorts/", building.overview, name="cohorts"),
    path("cohorts/new/", building.build, name="new_cohort"),
    path("cohorts/criterion/", building.blank_criterion, name="cohort_criterion"),
    path("cohorts/count/", building.live_count, name="count_cohort"),
    path("cohorts/<int:cohort_id>/", building.show, name="cohort"),
    path("cohorts/<int:cohort_id>/edit/", building.build, name="edit_cohort"),
    path("cohorts/<int:cohort_id>/delete/", building.delete, name="delete_cohort"),
    path("cohorts/<int:cohort_id>/attrition.<slug:suffix>", building.download, name="cohort_attrition"),
    path("cohorts/<int:cohort_id>/analyse/", analyses.start, name="analyse_cohort"),
    path("analyses/<int:analysis_id>/", analyses.show, name="analysis"),
    path("analyses/<int:analysis_id>/progress/", analyses.progress, name="analysis_progress"),
    path(
        "analyses/<int:analysis_id>/tables/<slug:name>.<slug:suffix>", analyses.table, name="analysis_table"
    ),
    path("analyses/<int:analysis_id>/rows.<slug:suffix>", analyses.rows, name="analysis_rows"),
    path("case-finding/", case_finding.uncoded, name="uncoded_syndromes"),
    path("case-finding/trials/", case_finding.trials, name="trials"),
    path("case-finding/trials/<int:cohort_id>/", case_finding.trials, name="trial_candidates"),
    path("console/research/", grants.overview, name="row_grants"),
    path("console/research/<int:user_id>/", grants.grant, name="grant_rows"),
    path("console/research/<int:user_id>/revoke/", grants.revoke, name="revoke_rows"),
    path("patients/<int:patient_id>/symptoms/", symptoms.show, name="symptoms"),
]
