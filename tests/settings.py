"""The product's settings, with a data folder that is thrown away."""

import atexit
import os
import shutil
import tempfile

os.environ["MINDCHART_HOME"] = home = tempfile.mkdtemp(prefix="mindchart-tests-")
atexit.register(shutil.rmtree, home, ignore_errors=True)

from clinic_app.config.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True
