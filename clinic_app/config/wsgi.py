import os
from importlib import import_module

from django.conf import settings
from django.core.wsgi import get_wsgi_application

os.environ["DJANGO_SETTINGS_MODULE"] = "clinic_app.config.settings"
application = get_wsgi_application()
# Django would import the views on the first request, making that user wait.
import_module(settings.ROOT_URLCONF)
