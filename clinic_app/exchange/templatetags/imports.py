from django import template

from clinic_app.accounts.models import User
from clinic_app.exchange.models import Hold
from clinic_app.exchange.selectors import FeedState, feed_states, feeds_of
from clinic_app.records.models import Patient

register = template.Library()


@register.simple_tag
def feeds_for(user: User, patient: Patient | str) -> list[FeedState]:
    """The feeds of the patient's teams or, on a page about no one patient, of the user's."""
    if isinstance(patient, Patient):
        return feed_states(feeds_of(patient.periods.filter(responsible=True).values_list("team", flat=True)))
    return feed_states(feeds_of(user.team_ids))


@register.filter
def has_held_rows(patient: Patient) -> bool:
    return Hold.objects.filter(patient=patient, decision="").exists()


@register.filter
def thousands(number: int) -> str:
    return f"{number:,}"
