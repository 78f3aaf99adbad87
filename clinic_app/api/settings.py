"""Settings of the API's libraries."""

API_APPS = ["drf_spectacular", "drf_spectacular_sidecar"]
REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["clinic_app.api.authentication.BearerToken"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PARSER_CLASSES": ["clinic_app.api.errors.ShallowJSONParser"],
    "DEFAULT_FILTER_BACKENDS": ["clinic_app.api.listing.StrictFilters"],
    "DEFAULT_PAGINATION_CLASS": "clinic_app.api.listing.Pages",
    "DEFAULT_THROTTLE_CLASSES": [
        "rest_framework.throttling.UserRateThrottle",
        "rest_framework.throttling.ScopedRateThrottle",
    ],
    "DEFAULT_THROTTLE_RATES": {"user": "1200/min", "analyze": "120/min", "export": "30/min"},
    "DEFAULT_METADATA_CLASS": None,
    "DEFAULT_SCHEMA_CLASS": "clinic_app.api.schema.Operation",
    "EXCEPTION_HANDLER": "clinic_app.api.errors.respond_to",
    "URL_FORMAT_OVERRIDE": None,
    # An error can quote its input, and JSON can spell characters that UTF-8 cannot.
    "UNICODE_JSON": False,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "MindChart API",
    "VERSION": "1",
    "DESCRIPTION": (
        "Create a token on your account page and send it as `Authorization: Bearer <token>`."
        " It acts as you: with your roles and teams, and in the audit log under your name."
        " Offsets count code points, end exclusive."
    ),
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "COMPONENT_SPLIT_REQUEST": True,
    # A PATCH must carry `version`, which the library's own PATCH schemas would make optional.
    "COMPONENT_SPLIT_PATCH": False,
    # Choices stay beside their fields: several resources have a `kind` or a `status`.
    "POSTPROCESSING_HOOKS": [],
}
