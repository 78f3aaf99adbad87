from django.urls import path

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
    path("audit/", activity.audit_log, name="audit_log"),
    path("jobs/", activity.jobs, name="jobs"),
]
