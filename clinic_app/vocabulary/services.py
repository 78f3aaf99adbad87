"""Changes to a clinic's codebook. None of them alters a stored finding."""

from collections.abc import Collection

from django.db import IntegrityError, transaction
from django.utils import timezone
from django.utils.text import slugify

from clinic_app.accounts.models import User
from clinic_app.audit import log as audit
from clinic_app.audit.models import Event
from clinic_app.core.errors import Refusal, Stale
from clinic_app.vocabulary import selectors
from clinic_app.vocabulary.models import CategoryName, Retirement, SiteFactor, TaughtFactor
from ml_engine.codebook import CATEGORIES, FACTORS, SYNDROMES, Factor, Kind, Syndrome
from ml_engine.reader.forms import plain

MOST_SITE_FACTORS, MOST_CATEGORY_NAMES = 200, 1000
# Leaves room in a FHIR id, which has 64 characters.
SLUG_LENGTH = 30


@transaction.atomic
def add_factor(*, actor: User, label: str, category: str, kind: str, definition: str) -> SiteFactor:
    known = selectors.all_factors(actor.synthetic)
    if len(known) >= len(FACTORS) + MOST_SITE_FACTORS:
        raise Refusal(f"A clinic can add up to {MOST_SITE_FACTORS} factors.")
    index, slug = len(known) + 1, slugify(label).replace("-", "_")[:SLUG_LENGTH].strip("_")
    code = f"{'demo' if actor.synthetic else 'site'}.{slug}"
    row = SiteFactor(
        synthetic=actor.synthetic,
        index=index,
        code=code if slug and code not in known else f"{code}{index}",
        label=label,
        category=category,
        kind=kind,
        definition=definition,
    )
    try:
        save_factor(actor, row, "added")
    except IntegrityError as error:
        raise Stale("A colleague has just added a factor. Check the list, then save again.") from error
    return row


@transaction.atomic
def edit_factor(*, actor: User, row: SiteFactor, seen_version: int, fields: list[str]) -> None:
    row.advance_from(seen_version)
    if fields:
        save_factor(actor, row, f"edited {', '.join(fields)}")


def save_factor(actor: User, row: SiteFactor, change: str) -> None:
    others: list[Factor | Syndrome] = [*selectors.all_factors(row.synthetic).values(), *SYNDROMES.values()]
    for other in others:
        if other.code != row.code and plain(other.label) == plain(row.label):
            raise Refusal(f"The codebook already has “{other.label}”. If it is retired, restore it instead.")
    if row.category in selectors.RISK_CATEGORIES and row.kind == Kind.NORMAL:
        raise Refusal(
            f"A normal factor under {row.category} would be shown as a denial of risk. Choose neutral."
        )
    row.save()
    selectors.site_factors_at.cache_clear()
    audit.record(actor, Event.CODEBOOK_CHANGED, code=row.code, change=change)


@transaction.atomic
def retire_factor(*, actor: User, code: str) -> None:
    factor = selectors.all_factors(actor.synthetic)[code]
    if not selectors.can_be_retired(factor):
        raise Refusal(f"“{factor.label}” cannot be retired: alerts and the record of risk depend on it.")
    if Retirement.objects.get_or_create(synthetic=actor.synthetic, code=code, end=None)[1]:
        audit.record(actor, Event.CODEBOOK_CHANGED, code=code, change="retired")


@transaction.atomic
def restore_factor(*, actor: User, code: str) -> None:
    if Retirement.objects.filter(synthetic=actor.synthetic, code=code, end=None).update(end=timezone.now()):
        audit.record(actor, Event.CODEBOOK_CHANGED, code=code, change="restored")


@transaction.atomic
def name_category(*, actor: User, name: str, category: str) -> None:
    """A name that is already mapped is mapped anew."""
    if not plain(name):
        raise Refusal("The name needs a letter or a digit.")
    if plain(name) in map(plain, CATEGORIES):
        raise Refusal(f"“{name}” is already the name of a category.")
    if CategoryName.objects.filter(synthetic=actor.synthetic).count() >= MOST_CATEGORY_NAMES:
        raise Refusal(f"A clinic can map up to {MOST_CATEGORY_NAMES:,} names.")
    CategoryName.objects.update_or_create(
        synthetic=actor.synthetic, key=plain(name), defaults={"name": name, "category": category}
    )
    audit.record(actor, Event.CODEBOOK_CHANGED, name=name, change=f"mapped to {category}")


@transaction.atomic
def remove_category_name(*, actor: User, row: CategoryName) -> None:
    row.delete()
    audit.record(actor, Event.CODEBOOK_CHANGED, name=row.name, change="no longer mapped")


def begin_reading(synthetic: bool, model_version: str, site_codes: Collection[str]) -> set[str]:
    """Notes which site factors this reader looks for, and gives the codes to leave out of its results."""
    taught = [TaughtFactor(model_version=model_version, code=code) for code in site_codes]
    TaughtFactor.objects.bulk_create(taught, ignore_conflicts=True)
    return selectors.retired_codes(synthetic)
