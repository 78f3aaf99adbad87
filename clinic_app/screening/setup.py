"""A clinic's choices: its crisis contacts, its item bank and the forms in use."""

from contextlib import suppress
from functools import partial
from pathlib import Path

from django.conf import settings
from django.db import transaction

from clinic_app.accounts.models import User
from clinic_app.audit import log as audit
from clinic_app.audit.models import Event
from clinic_app.core.errors import Refusal
from clinic_app.registry.models import Kind, ModelVersion
from clinic_app.registry.services import activate
from clinic_app.screening import editions
from clinic_app.screening.models import BankEdition, Setup
from ml_engine.screener import ScreenerError

# 01632 960xxx is reserved for drama in the United Kingdom, so nobody answers.
DEMO_CONTACTS = """Demo only: these contacts are invented.
Fictional crisis line, day and night: [01632 960 123]
Fictional duty team, weekdays: [01632 960 456]"""


@transaction.atomic
def save_contacts(*, actor: User, setup: Setup, seen_version: int, fields: list[str]) -> None:
    saved, is_new = Setup.objects.get_or_create(synthetic=actor.synthetic)
    if not is_new:
        saved.advance_from(seen_version)
    saved.crisis_contacts, saved.readers = setup.crisis_contacts, setup.readers
    saved.save(update_fields=["crisis_contacts", "readers"])
    audit.record(actor, Event.SETTINGS_CHANGED, part="questionnaire", fields=fields)
    if not actor.synthetic:
        transaction.on_commit(partial(keep_spare_copy, saved.crisis_contacts))


def set_demo_contacts() -> None:
    """Lets the demo clinic issue links. The real clinic still needs contacts of its own."""
    Setup.objects.update_or_create(synthetic=True, defaults={"crisis_contacts": DEMO_CONTACTS})


def spare_copy() -> Path:
    return settings.HOME / "crisis_contacts.txt"


def keep_spare_copy(contacts: str) -> None:
    """Also called as pages are shown, since the patients' server may have a data folder of its own."""
    if contacts.splitlines() != contacts_without_database().splitlines():
        with suppress(OSError):
            spare_copy().write_text(contacts, "utf-8")


def contacts_without_database() -> str:
    with suppress(OSError):
        return spare_copy().read_text(encoding="utf-8")
    return ""


@transaction.atomic
def load_bank(*, actor: User, text: str) -> BankEdition:
    try:
        edition = editions.store_bank(text, synthetic=actor.synthetic, actor=actor)
    except ScreenerError as error:
        raise Refusal(str(error)) from error
    namesakes = editions.banks(actor.synthetic).filter(version=edition.version)
    if namesakes.filter(pk__lt=edition.pk).exists():
        raise Refusal(f"A different bank already has the version “{edition.version}”. Give this one its own.")
    use_bank(actor=actor, edition=edition)
    return edition


@transaction.atomic
def use_bank(*, actor: User, edition: BankEdition) -> None:
    """Choosing the shipped edition stores no choice, so that the clinic follows upgrades."""
    bank = None if edition == editions.shipped_bank(actor.synthetic) else edition
    Setup.objects.update_or_create(synthetic=actor.synthetic, defaults={"bank": bank})
    audit.record(actor, Event.SETTINGS_CHANGED, part="questionnaire", bank_id=edition.pk)


def use_forms(*, actor: User, version: ModelVersion) -> None:
    activate(actor=actor, kind=Kind.SCREENER, version=None if version.is_shipped else version)
