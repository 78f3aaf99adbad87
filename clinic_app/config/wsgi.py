from importlib import import_module

from django.conf import settings
from django.core.wsgi import get_wsgi_application

from clinic_app.config.cli import choose_settings

choose_settings()
application = get_wsgi_application()
# Django would import the views on the first request, making that user wait.
import_module(settings.ROOT_URLCONF)
