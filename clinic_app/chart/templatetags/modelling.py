from typing import Any

from django import template
from django.template.context import RequestContext
from django.utils.html import format_html

from clinic_app.analysis import rereading
from clinic_app.analysis.concepts import GAF
from clinic_app.analysis.models import Finding
from clinic_app.validation.selectors import counts_in_use
from ml_engine.codebook import Assertion
from ml_engine.evaluation.notes import LEAST_NOTES_TO_MEASURE

register = template.Library()


@register.filter
def with_interval(figure: list[float] | None) -> str:
    """A figure that is undefined is a dash, never a zero."""
    if not figure:
        return "\N{EN DASH}"
    # Only what is perfect is rounded up to 1.
    value, low = (f"{each:.2f}" if each == 1 else f"{min(each, 0.99):.2f}" for each in figure[:2])
    return format_html('{} <span class="interval">{}\N{EN DASH}{}</span>', value, low, f"{figure[2]:.2f}")


@register.simple_tag(takes_context=True)
def how_validated(context: RequestContext, finding: Finding) -> str:
    """How the reader in use did with this kind of finding on the site's test set."""
    request: Any = context.request
    if not hasattr(request, "validated_counts"):
        request.validated_counts = counts_in_use(request.user.synthetic)
    label = finding.code if finding.assertion == Assertion.PRESENT else f"{finding.code}:{finding.assertion}"
    hits, wanted, given = request.validated_counts.get(label, (0, 0, 0))
    if not (wanted or given):
        return "Not validated here"
    shares = [f"right in {hits} of {given}"] if given and label != GAF else []
    shares += [f"found {hits} of {wanted}"] if wanted else []
    lead = "Too few test notes to tell" if max(wanted, given) < LEAST_NOTES_TO_MEASURE else "Tested here"
    return f"{lead}{' on synthetic notes' if request.user.synthetic else ''}: {', '.join(shares)}"


@register.simple_tag(takes_context=True)
def rereading_state(context: RequestContext) -> dict[str, Any]:
    synthetic = context["user"].synthetic
    return {
        "is_being_planned": rereading.is_being_planned(synthetic),
        "left": rereading.notes_left(synthetic),
        "failed": rereading.notes_left(synthetic, failed=True),
    }
