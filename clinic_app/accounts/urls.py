from django.urls import path

from clinic_app.accounts import provider_views, signing_in, views

urlpatterns = [
    path("", views.account, name="account"),
    path("sign-in/", signing_in.sign_in, name="sign_in"),
    path("sign-in/code/", signing_in.second_step, name="second_step"),
    path("sign-in/sso/", provider_views.go_to_provider, name="single_sign_on"),
    path("sign-in/sso/return/", provider_views.back_from_provider, name="single_sign_on_return"),
    path("sign-out/", signing_in.sign_out, name="sign_out"),
    path("session/", signing_in.session_state, name="session_state"),
    path("authenticator/", views.replace_authenticator, name="replace_authenticator"),
    path("password/", views.change_password, name="change_password"),
    path("tokens/<int:token_id>/revoke/", views.revoke, name="revoke_token"),
]
