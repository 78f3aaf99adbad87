"""Looking through the whole database."""

from django.apps import apps


def all_rows(*, but=()):
    return {
        model._meta.label: list(model._base_manager.order_by("pk").values())
        for model in apps.get_models(include_auto_created=True)
        if model._meta.label not in but
    }


def tables_holding(word):
    return [label for label, rows in all_rows().items() if word.lower() in str(rows).lower()]
