"""How a refusal reaches the caller."""

from typing import Any

from django.core.exceptions import NON_FIELD_ERRORS, RequestDataTooBig
from django.core.exceptions import ValidationError as InvalidRecord
from django.http import Http404
from rest_framework import serializers
from rest_framework.exceptions import NotFound, ParseError
from rest_framework.parsers import JSONParser
from rest_framework.response import Response
from rest_framework.views import exception_handler

from clinic_app.core.errors import Refusal, Stale


def respond_to(error: Exception, context: dict[str, Any]) -> Response | None:
    match error:
        case Refusal():
            return Response({"detail": str(error)}, status=409 if isinstance(error, Stale) else 422)
        case RequestDataTooBig():
            return Response({"detail": "The request is over the limit of 16 MB."}, status=413)
        case InvalidRecord():
            causes = serializers.as_serializer_error(error).items()
            error = serializers.ValidationError(
                {"non_field_errors" if name == NON_FIELD_ERRORS else name: each for name, each in causes}
            )
        case Http404():
            error = NotFound("It does not exist, or its patient is not with one of your teams.")
    return exception_handler(error, context)


class ShallowJSONParser(JSONParser):
    def parse(self, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().parse(*args, **kwargs)
        except RecursionError as error:
            raise ParseError("The JSON is nested too deeply.") from error
