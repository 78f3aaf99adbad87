"""The OpenAPI schema and its browser. Neither holds anything about the clinic."""

import json
from functools import cache

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe
from drf_spectacular.generators import SchemaGenerator
from rest_framework.utils.encoders import JSONEncoder

from clinic_app.accounts.guard import public


@cache
def openapi() -> str:
    return json.dumps(SchemaGenerator().get_schema(public=True), cls=JSONEncoder)


@public
@require_safe
def schema(request: HttpRequest) -> HttpResponse:
    return HttpResponse(openapi(), content_type="application/json")


@public
@require_safe
def browser(request: HttpRequest) -> HttpResponse:
    return render(request, "api/docs.html")
