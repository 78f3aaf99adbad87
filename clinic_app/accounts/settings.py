"""Settings for signing in. docs/security.md describes the environment variables."""

import environ

env = environ.Env()

ACCOUNT_APPS: list[str] = []
ACCOUNT_MIDDLEWARE = [
    "clinic_app.accounts.idle.sign_out_when_idle",
    "clinic_app.accounts.guard.DenyUnguardedRoutes",
]

AUTH_USER_MODEL = "accounts.User"
PASSWORD_HASHERS = ["django.contrib.auth.hashers.Argon2PasswordHasher"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 12}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "sign_in"
LOGIN_REDIRECT_URL = "home"
SESSION_COOKIE_AGE = 12 * 60 * 60
SESSION_EXPIRE_AT_BROWSER_CLOSE = True
IDLE_SECONDS = 60 * max(env.int("MINDCHART_IDLE_MINUTES", 15), 2)

OIDC_ISSUER = env.str("MINDCHART_OIDC_ISSUER", "")
OIDC_CLIENT_ID = env.str("MINDCHART_OIDC_CLIENT_ID") if OIDC_ISSUER else ""
OIDC_CLIENT_SECRET = env.str("MINDCHART_OIDC_CLIENT_SECRET") if OIDC_ISSUER else ""
OIDC_USERNAME_CLAIM = env.str("MINDCHART_OIDC_USERNAME_CLAIM", "preferred_username")
OIDC_CHECKS_SECOND_FACTOR = env.bool("MINDCHART_OIDC_CHECKS_SECOND_FACTOR", False)
