"""Every route, and ways to call them all."""

import re
import uuid
from html.parser import HTMLParser

import pytest
from django.db import transaction
from django.test import Client
from django.urls import URLResolver, get_resolver, reverse

from clinic_app.exports.tables import TABLES
from tests.api_client import api_of
from tests.builders import signed_in


def all_routes(resolver=None, inherited=()):
    for entry in (resolver or get_resolver()).url_patterns:
        parameters = {**dict(inherited), **entry.pattern.converters}
        if isinstance(entry, URLResolver):
            yield from all_routes(entry, parameters)
        else:
            yield pytest.param(entry, parameters, id=entry.name)


def url_of(route, parameters, **known):
    made_up = {"IntConverter": 1, "UUIDConverter": uuid.uuid4()}
    values = {
        name: known.get(name, made_up.get(type(each).__name__, "x")) for name, each in parameters.items()
    }
    return reverse(route.name, kwargs=values)


ROUTES = list(all_routes())
# For API routes that have no queryset to tell by.
KINDS_BY_ROUTE = {
    "api_labelling_signs": "sign",
    "api_labelling_projects": "project",
    "api_labelling_notes": "item",
}


def urls_for(route, parameters, ids):
    """`ids` are by the names that URLs give them. An API route's `pk` is that of its own kind of row."""
    rows = getattr(getattr(route.callback, "cls", None), "queryset", None)
    kind = "patient" if rows is None else rows.model._meta.model_name
    kind = next((name for start, name in KINDS_BY_ROUTE.items() if route.name.startswith(start)), kind)
    known = ids | {"pk": ids.get(f"{kind}_id", 1), "suffix": "csv"}
    tables = TABLES if "table" in parameters else [None]
    return [url_of(route, parameters, **known, table=table) for table in tables]


def is_api(route):
    return hasattr(route.callback, "cls")


def methods_of(route):
    if not is_api(route):
        return ["get", "post"]
    handled = getattr(route.callback, "actions", None) or dir(route.callback.cls)
    return [method for method in ("get", "post", "put", "patch", "delete") if method in handled]


class Visitor:
    """A user's browser and API client. With no user, nobody's."""

    def __init__(self, user):
        self.browser, self.api = (signed_in(user), api_of(user)) if user else (Client(), Client())

    def ask(self, route, method, url, data=None):
        """Returns the last response and all its text, with the database left as it was."""
        with transaction.atomic():
            client = self.api if is_api(route) else self.browser
            response = getattr(client, method)(url, data, follow=method == "post")
            text = response.getvalue().decode(errors="replace") + str(response.headers)
            transaction.set_rollback(True)
        return response, text


def numbers_in(text):
    """Those that a reader sees, leaving out the time of day."""
    return re.findall(r"\d+", re.sub(r"<[^>]*>|\d+:\d\d[:.\d]*|\d+ [ap]\.m\.|\{'Content-Type.*", " ", text))


class FilledForms(HTMLParser):
    """The page's forms that have a text field, as pairs of address and data, with `text` typed in each."""

    def __init__(self, page, text):
        super().__init__()
        self.text, self.all, self.select = text, [], None
        self.feed(page)
        self.forms = [(action, data) for action, data in self.all if text in data.values()]

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        name, kind = given.get("name"), given.get("type", "text")
        if tag == "form":
            self.all.append((given.get("action"), {}))
        elif self.all:
            data = self.all[-1][1]
            if tag == "select":
                self.select = name
            elif tag == "option" and given.get("value") and (self.select not in data or "selected" in given):
                data[self.select] = given["value"]
            elif name and tag in ("input", "textarea") and kind in ("text", "search"):
                data[name] = self.text
            elif name and tag == "input" and kind != "file" and (kind != "checkbox" or "checked" in given):
                data.setdefault(name, given.get("value", ""))
