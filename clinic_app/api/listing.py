"""Paging and filtering."""

from datetime import UTC, datetime
from typing import Any

from django import forms
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db.models import QuerySet
from django_filters import rest_framework as filters
from drf_spectacular.utils import extend_schema_field
from rest_framework.exceptions import ValidationError
from rest_framework.pagination import Cursor, CursorPagination
from rest_framework.request import Request

MAX_ID = 2**63 - 1


class Pages(CursorPagination):
    """In the order of storing, so that a walk through the pages meets each row once while others write."""

    ordering = "pk"
    page_size = 100
    page_size_query_param = "page_size"
    max_page_size = 1000
    page_size_query_description = "100 unless given; at most 1000."

    def decode_cursor(self, request: Request) -> Cursor | None:
        cursor = super().decode_cursor(request)
        position = cursor and cursor.position
        if position is not None and not (position.isdecimal() and len(position) < len(str(MAX_ID))):
            raise ValidationError({"cursor": ["Follow the `next` or `previous` link of a page."]})
        return cursor


def check_parameters(request: Request, known: list[str]) -> None:
    """Refuses a misspelt or empty filter, which would otherwise answer with every patient's rows."""
    for name, values in request.query_params.lists():
        if name not in known:
            raise ValidationError({name: [f"No such parameter. There are: {', '.join(known)}."]})
        if len(values) > 1 or not values[0].strip():
            raise ValidationError({name: ["Give one value."]})


class StrictFilters(filters.DjangoFilterBackend):
    def filter_queryset(self, request: Request, queryset: QuerySet[Any], view: Any) -> QuerySet[Any]:
        filterset = self.get_filterset_class(view, queryset)
        check_parameters(request, [*(filterset.base_filters if filterset else []), "cursor", "page_size"])
        return super().filter_queryset(request, queryset, view)


@extend_schema_field(int)
class IdFilter(filters.Filter):
    field_class = forms.IntegerField

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, min_value=1, max_value=MAX_ID, **kwargs)


class DayFilter(filters.DateFilter):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, input_formats=["%Y-%m-%d"], **kwargs)


class SinceFilter(filters.IsoDateTimeFilter):
    def __init__(self, field_name: str) -> None:
        # At the ends of the calendar, a change of time zone overflows.
        bounds = [
            MinValueValidator(datetime(1800, 1, 1, tzinfo=UTC)),
            MaxValueValidator(datetime(9000, 1, 1, tzinfo=UTC)),
        ]
        super().__init__(field_name, "gte", validators=bounds)


class FlagField(forms.Field):
    def to_python(self, value: str | None) -> bool | None:
        if value and value.lower() not in ("true", "false"):
            raise forms.ValidationError("Enter true or false.")
        return value.lower() == "true" if value else None


@extend_schema_field(bool)
class FlagFilter(filters.Filter):
    """Unlike the library's, it does not ignore a value that is neither true nor false."""

    field_class = FlagField


class RecordFilters(filters.FilterSet):
    in_error = FlagFilter(help_text="True lists what was entered in error, which is otherwise left out.")
    recorded_since = SinceFilter("recorded_at")

    def filter_queryset(self, queryset: QuerySet[Any]) -> QuerySet[Any]:
        self.form.cleaned_data["in_error"] = bool(self.form.cleaned_data["in_error"])
        return super().filter_queryset(queryset)
