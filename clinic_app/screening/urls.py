from django.urls import path

from clinic_app.screening import views

urlpatterns = [
    path("<slug:secret>/", views.welcome, name="patient_link"),
    path("<slug:key>/next/", views.question, name="patient_resume"),
    path("<slug:key>/<int:position>/", views.question, name="patient_question"),
    path("<slug:key>/<int:position>/help/", views.help_now, name="patient_help"),
]
