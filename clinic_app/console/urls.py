from django.urls import path

from clinic_app.console.audit import views as oversight
from clinic_app.console.records import views as records
from clinic_app.console.views import activity, people

urlpatterns = [
    path("", people.users, name="console"),
    path("users/new/", people.add_user, name="add_user"),
    path("users/<int:user_id>/", people.edit_user, name="edit_user"),
    path("users/<int:user_id>/password/", people.reset_password, name="reset_password"),
    path("users/<int:user_id>/authenticator/", people.reset_authenticator, name="reset_sign_in"),
    path("users/<int:user_id>/hand-on/", people.hand_on, name="hand_on"),
    path("users/<int:user_id>/deactivate/", people.deactivate, name="deactivate_user"),
    path("users/<int:user_id>/reactivate/", people.reactivate, name="reactivate_user"),
    path("teams/", people.teams, name="teams"),
    path("teams/new/", people.edit_team, name="add_team"),
    path("teams/<int:team_id>/", people.edit_team, name="edit_team"),
    path("audit/", oversight.audit_log, name="audit_log"),
    path("audit/integrity/", oversight.integrity, name="audit_integrity"),
    path("emergencies/", oversight.emergencies, name="emergency_reviews"),
    path("emergencies/<int:access_id>/", oversight.review, name="review_emergency"),
    path("records/", records.find, name="console_records"),
    path("records/<int:record_id>/", records.show, name="console_record"),
    path("records/<int:record_id>/restriction/", records.restriction, name="console_restriction"),
    path("records/<int:record_id>/merge/<int:duplicate_id>/", records.merge, name="merge_records"),
    path("records/<int:record_id>/unmerge/", records.unmerge, name="undo_merge"),
    path("records/<int:record_id>/erase/", records.erase, name="erase_patient"),
    path("erasures/<int:erasure_id>/release/", records.release, name="release_erased"),
    path("jobs/", activity.jobs, name="jobs"),
]
