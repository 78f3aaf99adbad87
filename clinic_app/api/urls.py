from django.urls import path

from clinic_app.api import crisis, imports, screening, views

urlpatterns = [
    path("me", views.Me.as_view(), name="api_me"),
    *imports.urlpatterns,
    *crisis.urlpatterns,
    *screening.urlpatterns,
]
