from django.urls import include, path

from clinic_app.accounts.guard import public
from clinic_app.core.views import health

urlpatterns = [
    path("healthz", public(health), name="health"),
    path("account/", include("clinic_app.accounts.urls")),
    path("console/", include("clinic_app.console.urls")),
    path("api/v1/", include("clinic_app.api.urls")),
    path("q/", include("clinic_app.screening.urls")),
    path("imports/", include("clinic_app.console.imports.urls")),
    path("", include("clinic_app.chart.urls")),
    path("", include("clinic_app.chart.crisis.urls")),
    path("", include("clinic_app.chart.exports.urls")),
    path("", include("clinic_app.chart.screening.urls")),
    path("", include("clinic_app.chart.labelling.urls")),
    path("", include("clinic_app.chart.modelling.urls")),
    path("", include("clinic_app.chart.vocabulary.urls")),
    path("", include("clinic_app.chart.functioning.urls")),
    path("", include("clinic_app.chart.cohorts.urls")),
    path("", include("clinic_app.chart.access.urls")),
    path("", include("clinic_app.operations.urls")),
]

handler400 = "clinic_app.operations.errors.bad_request"
handler403 = "clinic_app.core.views.forbidden"
handler404 = "clinic_app.core.views.not_found"
handler500 = "clinic_app.operations.errors.server_error"
