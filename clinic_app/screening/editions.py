"""Stored banks and forms: which are in use, and their contents, parsed once a process."""

from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from django.db.models import QuerySet

from clinic_app.accounts.models import User
from clinic_app.accounts.tokens import digest_of
from clinic_app.screening.models import BankEdition, FormsEdition, Setup
from ml_engine.screener.bank import SHIPPED_BANK, Bank, parse_bank
from ml_engine.screener.formset import SHIPPED_FORMS, FormSet, version_in

Stored = TypeVar("Stored", BankEdition, FormsEdition)

# By digest, so an entry can never go stale. A site has a handful of editions in all.
parsed: dict[str, Any] = {}


def bank_in(edition: BankEdition) -> Bank:
    if edition.digest not in parsed:
        parsed[edition.digest] = parse_bank(edition.text)
    return parsed[edition.digest]


def forms_in(edition: FormsEdition) -> FormSet:
    if edition.digest not in parsed:
        parsed[edition.digest] = FormSet.from_text(edition.text)
    return parsed[edition.digest]


def editions(kind: type[Stored], synthetic: bool) -> QuerySet[Stored]:
    return kind.objects.filter(synthetic=synthetic).defer("text")


def store(kind: type[Stored], text: str, *, synthetic: bool, actor: User | None) -> Stored:
    version = parse_bank(text).version if kind is BankEdition else version_in(text)
    new = {"text": text, "version": version, "added_by": actor}
    return kind.objects.get_or_create(synthetic=synthetic, digest=digest_of(text), defaults=new)[0]


def shipped(kind: type[Stored], synthetic: bool) -> Stored:
    """Stored on first use: an upgrade may ship another while a questionnaire is under way."""
    text, digest = shipped_file(SHIPPED_BANK if kind is BankEdition else SHIPPED_FORMS)
    known = editions(kind, synthetic).filter(digest=digest).first()
    return known or store(kind, text, synthetic=synthetic, actor=None)


@cache
def shipped_file(path: Path) -> tuple[str, str]:
    text = path.read_text(encoding="utf-8")
    return text, digest_of(text)


def setup_of(synthetic: bool) -> Setup:
    return Setup.objects.filter(synthetic=synthetic).first() or Setup(synthetic=synthetic)


def in_use(synthetic: bool) -> tuple[BankEdition, FormsEdition]:
    setup = setup_of(synthetic)
    bank = editions(BankEdition, synthetic).filter(pk=setup.bank_id or 0).first()
    forms = editions(FormsEdition, synthetic).filter(pk=setup.forms_id or 0).first()
    return bank or shipped(BankEdition, synthetic), forms or shipped(FormsEdition, synthetic)
