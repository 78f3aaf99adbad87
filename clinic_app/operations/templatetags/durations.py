from django import template
from django.template.defaultfilters import pluralize

register = template.Library()

UNITS = {"day": 24 * 60 * 60, "hour": 60 * 60, "minute": 60}


@register.filter
def roughly(seconds: int) -> str:
    unit, size = next(((unit, size) for unit, size in UNITS.items() if seconds >= 2 * size), ("second", 1))
    count = round(seconds / size)
    return f"{count} {unit}{pluralize(count)}"
