"""What patients, visits, diagnoses and notes share: versioned edits, and striking out without deleting."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from clinic_app.accounts.roles import Can
from clinic_app.api.fields import Versioned
from clinic_app.api.resources import Resource
from clinic_app.core.models import Record
from clinic_app.records.services import set_in_error


class ErrorMark(Versioned):
    reason = serializers.CharField(max_length=300)


class RecordResource(Resource):
    write_ability = Can.EDIT_RECORD

    @extend_schema(request=ErrorMark)
    @action(methods=["post"], detail=True)
    def error(self, request: Request, pk: int) -> Response:
        """Marks it as entered in error. It leaves the chart, lists and exports, but is kept."""
        return self.mark(**self.body(ErrorMark))

    @extend_schema(request=Versioned)
    @action(methods=["post"], detail=True)
    def restore(self, request: Request, pk: int) -> Response:
        """Takes back the mark of an error."""
        return self.mark(**self.body(Versioned))

    def mark(self, version: int, reason: str | None = None) -> Response:
        record = self.get_object()
        set_in_error(actor=self.actor, record=record, seen_version=version, reason=reason)
        return self.show(record.pk)


def apply(record: Record, values: dict[str, Any]) -> list[str]:
    """Sets the values, and names the fields that they changed."""
    changed = [name for name, value in values.items() if getattr(record, name) != value]
    for name in changed:
        setattr(record, name, values[name])
    return changed
