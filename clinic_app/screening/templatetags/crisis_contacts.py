import re

from django import template
from django.db import Error as DatabaseFailure
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from clinic_app.accounts.tokens import digest_of
from clinic_app.core.logging import PATIENT_PAGES
from clinic_app.screening.models import Questionnaire, Setup
from clinic_app.screening.setup import contacts_without_database, keep_spare_copy

register = template.Library()

# Only what the site marks: a guess could dial the "24" of "24 hours" along with the number before it.
PHONE_NUMBER = re.compile(r"\[([+(]?\d[\d ().-]*)\]", re.ASCII)


@register.simple_tag
def contacts_at(path: str) -> str:
    """Those of the link's own clinic. For an unknown link the real clinic's, or the demo's if it has none."""
    key = path.removeprefix(PATIENT_PAGES).partition("/")[0].replace("\0", "")
    setups = Setup.objects.exclude(crisis_contacts="").order_by("synthetic")
    try:
        if known := Questionnaire.objects.filter(link__in=[key, digest_of(key)]).first():
            setups = setups.filter(synthetic=known.patient.synthetic)
        contacts, is_demo = setups.values_list("crisis_contacts", "synthetic").first() or ("", True)
    except DatabaseFailure:
        return contacts_without_database()
    if not is_demo:
        keep_spare_copy(contacts)
    return contacts


@register.filter
def dialable(line: str) -> SafeString:
    parts = PHONE_NUMBER.split(line)
    return format_html_join("", "{}", ([dial(part) if n % 2 else part] for n, part in enumerate(parts)))


def dial(number: str) -> SafeString:
    return format_html('<a href="tel:{}">{}</a>', re.sub(r"[^\d+]", "", number), number)
