"""What the serializers share."""

from collections.abc import Mapping
from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from clinic_app.api.listing import MAX_ID
from clinic_app.core.forms import PastDateField
from ml_engine.text import problem_with

RECORD_FIELDS = ["version", "recorded_at", "in_error", "error_reason"]


class Input(serializers.Serializer):
    """A request's body. A field that it does not know is refused, so that nothing sent is dropped unseen."""

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, Mapping) and (unknown := [name for name in data if name not in self.fields]):
            raise serializers.ValidationError({name: ["No such field."] for name in unknown[:20]})
        return super().to_internal_value(data)


@extend_schema_field({"type": "integer", "format": "int64", "minimum": 1, "maximum": MAX_ID, "example": 1})
class Id(serializers.IntegerField):
    def __init__(self, **kwargs: Any) -> None:
        super().__init__(min_value=1, max_value=MAX_ID, **kwargs)


class PastDate(serializers.DateField):
    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.validators.append(PastDateField().validate)


class NoteText(serializers.CharField):
    """Kept exactly as sent, since offsets count its characters."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(trim_whitespace=False, **kwargs)

    def to_internal_value(self, data: Any) -> str:
        text = super().to_internal_value(data)
        if problem := problem_with(text):
            raise serializers.ValidationError(problem)
        return text


class Versioned(Input):
    version = serializers.IntegerField(
        min_value=1, max_value=2**31 - 2, help_text="The version that you read. A later one gives 409."
    )


class RecordInput(Input, serializers.ModelSerializer):
    """Takes its fields' limits from the model. Services do the saving."""

    def build_standard_field(self, name: str, model_field: Any) -> tuple[type, dict[str, Any]]:
        kind, options = super().build_standard_field(name, model_field)
        return PastDate if kind is serializers.DateField else kind, options


class RecordEdit(Versioned, RecordInput):
    """Every field but `version` may be left out."""

    def get_fields(self) -> dict[str, serializers.Field]:
        fields = super().get_fields()
        for name, field in fields.items():
            field.required = name == "version"
        return fields
