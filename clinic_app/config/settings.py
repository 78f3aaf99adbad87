"""Settings. docs/operating.md lists the environment variables."""

from pathlib import Path

import environ
import tzlocal
from django.core.exceptions import ImproperlyConfigured

from clinic_app.accounts.settings import *  # noqa: F403
from clinic_app.accounts.settings import ACCOUNT_APPS, ACCOUNT_MIDDLEWARE
from clinic_app.api.settings import *  # noqa: F403
from clinic_app.api.settings import API_APPS
from clinic_app.config.addresses import host_of, origin_of
from clinic_app.config.home import data_folder, kept_secret, private_file, share_lock

env = environ.Env()
HOME = data_folder()
PACKAGE = Path(__file__).resolve().parent.parent
# The wheel carries templates/ and static/ inside the package; a checkout has them beside it.
ASSETS = PACKAGE if (PACKAGE / "templates").is_dir() else PACKAGE.parent

SECRET_KEY = env.str("MINDCHART_SECRET_KEY", "") or kept_secret(HOME / "secret_key", size=48)
STAFF_URL = origin_of("MINDCHART_URL", env.str("MINDCHART_URL", ""))
PATIENT_URL = origin_of("MINDCHART_PATIENT_URL", env.str("MINDCHART_PATIENT_URL", ""))
METRICS_TOKEN = env.str("MINDCHART_METRICS_TOKEN", "")
ALLOWED_HOSTS = [
    "127.0.0.1",
    "localhost",
    "[::1]",
    *(host_of(url) for url in (STAFF_URL, PATIENT_URL) if url),
]
CSRF_TRUSTED_ORIGINS = [STAFF_URL] if STAFF_URL else []
if STAFF_URL.startswith("https:"):
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_HSTS_SECONDS = 365 * 24 * 60 * 60

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django.forms",
    *API_APPS,
    *ACCOUNT_APPS,
    "clinic_app.core",
    "clinic_app.audit",
    "clinic_app.jobs",
    "clinic_app.accounts",
    "clinic_app.registry",
    "clinic_app.vocabulary",
    "clinic_app.records",
    "clinic_app.alerts",
    "clinic_app.analysis",
    "clinic_app.screening",
    "clinic_app.crisis",
    "clinic_app.annotation",
    "clinic_app.validation",
    "clinic_app.functioning",
    "clinic_app.cohorts",
    "clinic_app.operations",
    "clinic_app.exchange",
    "clinic_app.exports",
    "clinic_app.chart",
    "clinic_app.console",
    "clinic_app.config",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "clinic_app.core.middleware.never_stored",
    "clinic_app.operations.entrance.patients_only",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    *ACCOUNT_MIDDLEWARE,
]
ROOT_URLCONF = "clinic_app.config.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "clinic_app.config.context.site_state",
            ],
        },
    }
]
FORM_RENDERER = "clinic_app.core.forms.Renderer"
STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS / "static"]
WHITENOISE_USE_FINDERS = True

# Written by move_to_postgres.
DATABASE_URL_FILE = HOME / "database_url"
moved_to = DATABASE_URL_FILE.read_text().strip() if DATABASE_URL_FILE.exists() else ""
if database_url := env.str("DATABASE_URL", "") or moved_to:
    database = env.db_url_config(database_url)
else:
    database = {"ENGINE": "django.db.backends.sqlite3", "NAME": private_file(HOME / "mindchart.sqlite3")}
    # Every process that might write holds this, so move_to_postgres can tell that it is alone.
    EMBEDDED_LOCK = share_lock(HOME / "mindchart.lock")
if database.get("ENGINE") == "django.db.backends.sqlite3":
    # IMMEDIATE makes a writer wait its turn; a deferred one fails at once when it meets another.
    database["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
        "init_command": "PRAGMA journal_mode=WAL",
    }
elif database.get("ENGINE") == "django.db.backends.postgresql":
    given = database.get("OPTIONS", {})
    # A server that has gone must be an error within seconds, not a page that hangs.
    timeouts = {"connect_timeout": 5, "tcp_user_timeout": 30_000}
    # Postgres's compiler can spend seconds on a query that then runs in a tenth of one.
    # Its default price for a random read is a spinning disk's, and has it scan whole tables for one patient.
    # Starting parallel workers takes longer than most of a page's queries, so they are kept for big scans.
    planner = "-c jit=off -c random_page_cost=1.1 -c parallel_setup_cost=10000"
    database["OPTIONS"] = timeouts | given | {"options": f"{planner} {given.get('options', '')}"}
else:
    raise ImproperlyConfigured("DATABASE_URL must look like postgres://user:password@host/name")
DATABASES = {"default": database | {"CONN_MAX_AGE": 300, "CONN_HEALTH_CHECKS": True}}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

MEDIA_ROOT = Path(env.str("MINDCHART_FILES", "") or HOME / "files").expanduser().resolve()
FILE_UPLOAD_PERMISSIONS = 0o600
FILE_UPLOAD_DIRECTORY_PERMISSIONS = 0o700

BROKER_URL = env.str("CELERY_BROKER_URL", "")
BROKER_FOLDER = HOME / "broker"

MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"
CSRF_FAILURE_VIEW = "clinic_app.core.views.form_expired"
# Plotly styles its own SVG inline; scripts stay strict.
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        "style-src": ["'self'", "'unsafe-inline'"],
        "img-src": ["'self'", "data:"],
        "base-uri": ["'none'"],
        "form-action": ["'self'"],
        "frame-ancestors": ["'none'"],
    }
}
# Well above a 1 MB note once it is percent-encoded, so that a longer one comes back with its text.
DATA_UPLOAD_MAX_MEMORY_SIZE = 16 * 1024 * 1024

LANGUAGE_CODE = "en-gb"
USE_I18N = False
TIME_ZONE = env.str("MINDCHART_TIME_ZONE", "") or tzlocal.get_localzone_name() or "UTC"

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "discreet": {
            "class": "clinic_app.core.logging.DiscreetFormatter",
            "format": "%(asctime)s %(levelname)s %(name)s: %(message)s",
        }
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "discreet"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"django.request": {"level": "ERROR"}},
}
