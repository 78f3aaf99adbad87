"""Reading the state of imports and feeds."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, timedelta

from django.db.models import Min, QuerySet
from django.utils import timezone

from clinic_app.accounts.models import User
from clinic_app.exchange.models import Feed, Hold, Import, Source
from clinic_app.jobs.models import Job

# Longer than the gap between a working import's signs of life.
PATIENCE = timedelta(minutes=2)


def imports_known_to(actor: User) -> QuerySet[Import]:
    return Import.objects.filter(source__synthetic=actor.synthetic).select_related("source", "started_by")


def sources_known_to(actor: User) -> QuerySet[Source]:
    return Source.objects.filter(synthetic=actor.synthetic)


def holds_known_to(actor: User) -> QuerySet[Hold]:
    return Hold.objects.filter(source__synthetic=actor.synthetic).select_related("source", "patient")


def is_stalled(run: Import) -> bool:
    """Whether it is unfinished with nothing to finish it: its job failed, or its command was stopped."""
    if run.state not in Import.AT_WORK:
        return False
    queued = Job.objects.filter(kind="advance_import", subject_id=run.pk, failed=False)
    return run.moved_at < timezone.now() - PATIENCE and not queued.exists()


def feeds_of(team_ids: Iterable[int]) -> QuerySet[Feed]:
    """One-off loads are left out: nothing more is expected of them."""
    return Feed.objects.filter(team__in=team_ids, source__late_after_days__isnull=False)


def complete_to(team_ids: Iterable[int]) -> date | None:
    """The earliest date to which these teams' feeds are complete, or None if they have none."""
    return feeds_of(team_ids).aggregate(day=Min("complete_to"))["day"]


@dataclass(frozen=True)
class FeedState:
    source: Source
    kinds: str
    complete_to: date
    days_behind: int
    is_late: bool


def feed_states(feeds: QuerySet[Feed]) -> list[FeedState]:
    """For each source, the team and kind that are furthest behind speak for all."""
    by_source: dict[int, list[Feed]] = {}
    for feed in feeds.select_related("source").order_by("source__name", "complete_to"):
        by_source.setdefault(feed.source_id, []).append(feed)
    states = []
    for last, *others in by_source.values():
        kinds = sorted({each.kind for each in [last, *others] if each.complete_to == last.complete_to})
        behind, allowed = (timezone.localdate() - last.complete_to).days, last.source.late_after_days
        is_late = allowed is not None and behind > allowed
        states.append(FeedState(last.source, " and ".join(kinds), last.complete_to, behind, is_late))
    return states
