import re

from django import template
from django.template.context import RequestContext
from django.urls import reverse
from django.utils.html import format_html

register = template.Library()


@register.simple_tag(takes_context=True)
def with_parameter(context: RequestContext, name: str, value: object) -> str:
    """Like `querystring`, for a parameter whose name is a variable."""
    query = context.request.GET.copy()
    query[name] = str(value)
    return f"?{query.urlencode()}"


@register.simple_tag(takes_context=True)
def tab(context: RequestContext, label: str, route: str, *ids: int, within: str = "") -> str:
    """A link that is marked on its own page, and on those whose path has the pattern `within`."""
    url, path = reverse(route, args=ids), context.request.path
    current = "page" if url == path else "true" if within and re.search(within, path) else "false"
    return format_html('<a href="{}" aria-current="{}">{}</a>', url, current, label)
