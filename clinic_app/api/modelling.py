from clinic_app.api import registry, validation

urlpatterns = [*registry.urlpatterns, *validation.urlpatterns]
