"""Reading measurements."""

from functools import cache
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from clinic_app.accounts.models import User
from clinic_app.annotation.scope import items_visible_to
from clinic_app.registry.files import hash_of
from clinic_app.registry.models import Kind, ModelVersion
from clinic_app.registry.selectors import active_version, versions
from clinic_app.validation.basis import Basis
from clinic_app.validation.models import Instance, Measurement
from ml_engine.codebook import SYNDROMES
from ml_engine.reader.pack import MANIFEST, SHIPPED_MODEL
from ml_engine.reader.reader import RULES_REVISION
from ml_engine.reference import REFERENCES

SHIPPED = "The reader as shipped"
ERRORS = [Instance.Outcome.MISSED, Instance.Outcome.EXTRA]


def system_of(version: ModelVersion | None) -> str:
    """A reader as this release runs it, so that figures from before an upgrade are not shown after it."""
    return f"{(version.sha256 if version else shipped_hash())[:24]}.r{RULES_REVISION}"


def name_of(measurement: Measurement) -> str:
    if measurement.system in REFERENCES:
        return REFERENCES[measurement.system].label
    digest = measurement.system.partition(".")[0]
    version = versions(Kind.READER, measurement.synthetic).filter(sha256__startswith=digest).first()
    return str(version or SHIPPED)


@cache
def shipped_hash() -> str:
    return hash_of((SHIPPED_MODEL / MANIFEST).read_bytes())


def measurements_on(basis: Basis) -> QuerySet[Measurement]:
    return Measurement.objects.filter(synthetic=basis.synthetic, basis=basis.key)


def measurement_of(version: ModelVersion | None, basis: Basis) -> Measurement | None:
    return measurements_on(basis).filter(system=system_of(version)).first()


def counts_in_use(synthetic: bool) -> dict[str, Any]:
    """For the reader in use, `[hits, wanted, given]` in notes by code or `code:assertion`. Two queries."""
    system = system_of(active_version(Kind.READER, synthetic))
    measured = Measurement.objects.filter(synthetic=synthetic, system=system)
    return measured.values_list("report__counts", flat=True).first() or {}


def errors_not_shared(measurement: Measurement, other: Measurement) -> QuerySet[Instance]:
    """The errors of one that the other does not make. A missed syndrome is one phrase; the rest, one note."""
    same = other.instances.filter(item=OuterRef("item"), code=OuterRef("code"), outcome=OuterRef("outcome"))
    same = same.filter(~Q(code__in=SYNDROMES) | Q(start__lt=OuterRef("end"), end__gt=OuterRef("start")))
    return measurement.instances.filter(~Exists(same), outcome__in=ERRORS)


def visible_to(actor: User, instances: QuerySet[Instance]) -> QuerySet[Instance]:
    return instances.filter(item__in=items_visible_to(actor)).select_related("item__revision__note")
