"""Working out, from a source's imports, the date to which it is complete for each team."""

from datetime import date

from clinic_app.exchange.models import Feed, Import, Source

# These come every day, so their stopping shows. Diagnoses and the like may rightly pause.
DAILY_KINDS = ("visits", "notes")


def rebuild_feeds(source: Source) -> None:
    """An import is complete to its stated date or else its latest row, so a file sent again moves nothing."""
    dates: dict[tuple[int, str], date] = {}
    for run in source.imports.filter(state=Import.State.DONE, releases=None).order_by("pk").iterator():
        if run.survey["broken_files"]:
            continue
        teams = set(run.tally.get("teams", {}).values())
        if run.any_team:
            teams |= {team for team, _ in dates}
        latest = run.tally.get("latest", {})
        reached = {kind: date.fromisoformat(latest[kind]) for kind in DAILY_KINDS if kind in latest}
        if run.complete_to:
            # A table with no rows tells of a quiet day. A table that did not come tells nothing.
            reached = {
                kind: run.complete_to for kind in DAILY_KINDS if kind in [*latest, *run.survey["kinds"]]
            }
        for team in teams:
            for kind, day in reached.items():
                dates[team, kind] = max(day, dates.get((team, kind), day))
    source.feeds.all().delete()
    Feed.objects.bulk_create(
        Feed(source=source, team_id=team, kind=kind, complete_to=day) for (team, kind), day in dates.items()
    )
