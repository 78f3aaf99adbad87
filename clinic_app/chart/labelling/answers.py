"""What the labelling screens' scripts are sent."""

from collections.abc import Callable
from typing import Any

from django.forms import BaseForm
from django.http import JsonResponse

from clinic_app.chart.presenters.picker import Option, options
from clinic_app.core.errors import Refusal, Stale
from clinic_app.vocabulary.selectors import factor_named, retired_codes


def answer(
    form: BaseForm, act: Callable[[], dict[str, Any]], on_refusal: Callable[[], dict[str, Any]] = dict
) -> JsonResponse:
    try:
        if not form.is_valid():
            raise Refusal(" ".join(f"{form[name].label}: {each[0]}" for name, each in form.errors.items()))
        return JsonResponse(act())
    except Refusal as refusal:
        status = 409 if isinstance(refusal, Stale) else 422
        return JsonResponse({"problem": str(refusal), **on_refusal()}, status=status)


def codebook_for(synthetic: bool) -> list[dict[str, Any]]:
    """What the picker offers, and then the retired factors, which older labels may name."""
    retired = map(factor_named, retired_codes(synthetic))
    return [vars(each) for each in options(synthetic)] + [
        vars(Option(f.code, f"{f.label} (retired)", f.category, f.kind, f.definition)) | {"retired": True}
        for f in retired
    ]
