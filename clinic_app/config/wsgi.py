import gc
from collections.abc import Iterable
from importlib import import_module
from typing import Any

from django.conf import settings
from django.core.wsgi import get_wsgi_application

from clinic_app.config.cli import choose_settings

choose_settings()
application = get_wsgi_application()
# Django would import the views on the first request, making that user wait.
import_module(settings.ROOT_URLCONF)

from clinic_app.operations.entrance import PATIENTS_ENTRANCE  # noqa: E402
from clinic_app.operations.safety import refuse_unsafe_settings_outside_demo  # noqa: E402

refuse_unsafe_settings_outside_demo()
# Otherwise a request now and then waits while the collector walks through every loaded module.
gc.freeze()


def patient_application(environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
    """Serves the questionnaire and no staff route, whatever a request's headers say."""
    return application(environ | {PATIENTS_ENTRANCE: True}, start_response)
