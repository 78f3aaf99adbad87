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
if "postgresql" in (database := DATABASES["default"])["ENGINE"]:  # noqa: F405
    # Every test rolls back, so Postgres learns that the tables are empty and scans one for each new row.
    database["OPTIONS"]["options"] += " -c enable_seqscan=off"
