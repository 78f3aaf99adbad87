from django.urls import path

from clinic_app.accounts import views

urlpatterns = [
    path("", views.account, name="account"),
    path("sign-in/", views.sign_in, name="sign_in"),
    path("sign-out/", views.sign_out, name="sign_out"),
    path("password/", views.change_password, name="change_password"),
    path("tokens/<int:token_id>/revoke/", views.revoke, name="revoke_token"),
]
