"""Stored banks, and forms in the registry: which are in use, and their contents, parsed once a process."""

from functools import cache
from pathlib import Path
from typing import Any

from django.db import IntegrityError, transaction
from django.db.models import QuerySet

from clinic_app.accounts.models import User
from clinic_app.accounts.tokens import digest_of
from clinic_app.registry.files import contents
from clinic_app.registry.models import Kind, ModelVersion
from clinic_app.registry.selectors import active_version
from clinic_app.registry.services import register
from clinic_app.screening.models import BankEdition, Setup
from ml_engine.screener.bank import SHIPPED_BANK, Bank, parse_bank
from ml_engine.screener.formset import SHIPPED_FORMS, FormSet, version_in

FILE = "forms.json"

# By digest, so an entry can never go stale. A site has a handful of editions in all.
parsed: dict[str, Any] = {}


def bank_in(edition: BankEdition) -> Bank:
    if edition.digest not in parsed:
        parsed[edition.digest] = parse_bank(edition.text)
    return parsed[edition.digest]


def forms_in(version: ModelVersion) -> FormSet:
    if version.sha256 not in parsed:
        parsed[version.sha256] = FormSet.from_text(text_of(version))
    return parsed[version.sha256]


def text_of(version: ModelVersion) -> str:
    text, digest = shipped_file(SHIPPED_FORMS)
    return text if version.sha256 == digest else contents(version, FILE).decode()


def banks(synthetic: bool) -> QuerySet[BankEdition]:
    return BankEdition.objects.filter(synthetic=synthetic).defer("text")


def all_forms(synthetic: bool) -> QuerySet[ModelVersion]:
    return ModelVersion.objects.filter(kind=Kind.SCREENER, synthetic=synthetic)


def store_bank(text: str, *, synthetic: bool, actor: User | None) -> BankEdition:
    new = {"text": text, "version": parse_bank(text).version, "added_by": actor}
    return BankEdition.objects.get_or_create(synthetic=synthetic, digest=digest_of(text), defaults=new)[0]


def store_forms(text: str, *, synthetic: bool, **fields: Any) -> ModelVersion:
    if known := all_forms(synthetic).filter(sha256=digest_of(text)).first():
        return known
    card = FormSet.from_text(text).card
    return register(
        Kind.SCREENER,
        {FILE: text.encode()},
        synthetic=synthetic,
        name=version_in(text),
        method=f"Adaptive forms, {card.method}",
        data={"source": card.source, "item_bank": card.bank_version, **card.people},
        card="\n\n".join(card.limits),
        **fields,
    )


def shipped_bank(synthetic: bool) -> BankEdition:
    """Stored on first use, like the forms: an upgrade may ship another while a questionnaire is under way."""
    text, digest = shipped_file(SHIPPED_BANK)
    return banks(synthetic).filter(digest=digest).first() or store_bank(text, synthetic=synthetic, actor=None)


def shipped_forms(synthetic: bool) -> ModelVersion:
    text, digest = shipped_file(SHIPPED_FORMS)
    known = all_forms(synthetic).filter(sha256=digest)
    try:
        return known.first() or transaction.atomic(store_forms)(text, synthetic=synthetic, is_shipped=True)
    except IntegrityError:  # Another process stored them at the same moment.
        return known.get()


@cache
def shipped_file(path: Path) -> tuple[str, str]:
    text = path.read_text(encoding="utf-8")
    return text, digest_of(text)


def setup_of(synthetic: bool) -> Setup:
    return Setup.objects.filter(synthetic=synthetic).first() or Setup(synthetic=synthetic)


def in_use(synthetic: bool) -> tuple[BankEdition, ModelVersion]:
    bank = banks(synthetic).filter(pk=setup_of(synthetic).bank_id or 0).first()
    forms = active_version(Kind.SCREENER, synthetic)
    return bank or shipped_bank(synthetic), forms or shipped_forms(synthetic)
