"""Decisions on held patients, when a feed counts as late, and the site's diagnosis codes."""

from django.db import transaction

from clinic_app.accounts.models import User
from clinic_app.audit import log as audit
from clinic_app.audit.models import Event
from clinic_app.core.errors import Stale
from clinic_app.exchange.models import Hold, Import, Link, Source
from clinic_app.exchange.reading.cells import coded
from clinic_app.exchange.services import queue
from clinic_app.records.models import SiteCode


@transaction.atomic
def decide(*, actor: User, hold: Hold, decision: str) -> Import | None:
    """Unless they are discarded, the rows that waited are loaded by an import of their own."""
    if not Hold.objects.filter(pk=hold.pk, decision="").update(decision=decision):
        raise Stale("Someone has already decided this.")
    audit.record(actor, Event.HELD_ROW_DECIDED, hold.patient, hold_id=hold.pk, decision=decision)
    if decision == Hold.Decision.DISCARD:
        return None
    if decision == Hold.Decision.SEPARATE:
        Link.objects.filter(source_id=hold.source_id, kind="patients", key=hold.key).delete()
    run = Import.objects.create(
        source=hold.source,
        team_name=hold.team_name,
        any_team=hold.rows.filter(run__any_team=True).exists(),
        title=f"Rows held for {hold.key}"[:200],
        releases=hold,
        started_by=actor,
        state=Import.State.IMPORTING,
    )
    queue(run)
    return run


@transaction.atomic
def expect(*, actor: User, source: Source, late_after_days: int | None) -> None:
    source.late_after_days = late_after_days
    source.save(update_fields=["late_after_days"])
    audit.record(actor, Event.SETTINGS_CHANGED, source_id=source.pk, late_after_days=late_after_days)


@transaction.atomic
def add_code(*, actor: User, system: str, code: str, group: str) -> None:
    system, code = coded(system, code)
    SiteCode.objects.update_or_create({"group": group}, synthetic=actor.synthetic, system=system, code=code)
    audit.record(actor, Event.SETTINGS_CHANGED, code=f"{system} {code}", group=group)


@transaction.atomic
def remove_code(*, actor: User, line: SiteCode) -> None:
    audit.record(actor, Event.SETTINGS_CHANGED, code=str(line), group=None)
    line.delete()
