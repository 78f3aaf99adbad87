"""Making the lists that have been asked for, and finding out how the earlier ones did."""

from collections import Counter
from datetime import date, timedelta
from itertools import groupby

import numpy as np
import polars as pl
from django.db import transaction
from django.utils import timezone

from clinic_app.audit import log as audit
from clinic_app.audit.models import Event
from clinic_app.crisis.loading import load_histories
from clinic_app.crisis.models import CrisisList, Schedule, Score
from clinic_app.crisis.selectors import frozen_lists, open_periods, records_to, site_of
from clinic_app.crisis.store import contents_of
from ml_engine.crisis.calendar import HORIZON, JUST_DISCHARGED, WEEK, day_of
from ml_engine.crisis.catalogue import NOTE_MEMORY, TREND_WEEKS
from ml_engine.crisis.events import Events
from ml_engine.crisis.history import Rows
from ml_engine.crisis.modelfile import read_model
from ml_engine.crisis.scoring import RANKED, Result, Scorer
from ml_engine.crisis.weeks import outcomes, records_reach, tally

SCORES_AT_ONCE = 2000
# A large rise climbs this share of the list's length or, for a model, is a probability half as high again.
RISE_IN_PLACES, RISE_IN_PROBABILITY = 0.4, 1.5
# Crises are entered late, so a list's outcome is counted again until it is this old.
RECOUNT_FOR = timedelta(weeks=8)


def freeze_requested(synthetic: bool) -> None:
    """The records are read and scored once for all the teams."""
    requested = CrisisList.objects.filter(team__synthetic=synthetic, frozen_at=None)
    if not (lists := list(requested.select_related("team__crisis_schedule", "requested_by"))):
        return
    site, today = site_of(synthetic), timezone.localdate()
    model = read_model(contents_of(site.model)) if site.model else None
    caseloads = {
        each.pk: list(open_periods().filter(team=each.team_id).values_list("patient", flat=True))
        for each in lists
    }
    oldest_note = today - timedelta(NOTE_MEMORY + TREND_WEEKS * WEEK)
    histories = load_histories(
        synthetic, site.definition, oldest_note if model and model.reads_notes else None
    )
    scorer = Scorer(histories, model, set().union(*caseloads.values()), day_of(today))
    results = scorer.results()
    scores = {}
    for each in lists:
        schedule, of_team = (
            Schedule.of(each.team),
            {patient: results[patient] for patient in caseloads[each.pk]},
        )
        each.date, each.week, each.size, each.model = (
            today,
            schedule.week_of(today),
            schedule.size,
            site.model,
        )
        each.previous = frozen_lists().filter(team=each.team_id, date__lt=each.week).first()
        each.counts = Counter(result.standing for result in of_team.values())
        scores[each] = scores_of(each, of_team)
    note_records(lists, caseloads, scorer)
    trends = scorer.trends([score.patient_id for each in scores.values() for score in each if score.listed])
    for crisis_list, its_scores in scores.items():
        mark_changes(crisis_list, [score for score in its_scores if score.listed], trends)
        freeze(crisis_list, its_scores)
    count_outcomes(histories.events, synthetic, today)


def freeze(crisis_list: CrisisList, scores: list[Score]) -> None:
    """Each transaction claims the list's next version, so of two workers only one can finish it."""
    with transaction.atomic():
        crisis_list.advance_from(crisis_list.version)
        crisis_list.scores.all().delete()
    for first in range(0, len(scores), SCORES_AT_ONCE):
        with transaction.atomic():
            crisis_list.advance_from(crisis_list.version)
            Score.objects.bulk_create(scores[first : first + SCORES_AT_ONCE])
    with transaction.atomic():
        crisis_list.advance_from(crisis_list.version)
        frozen_lists().filter(team=crisis_list.team_id, date__gte=crisis_list.week).update(superseded=True)
        crisis_list.frozen_at = timezone.now()
        crisis_list.save()
        audit.record_for_clinic(
            crisis_list.requested_by,
            Event.CRISIS_LIST_FROZEN,
            synthetic=crisis_list.team.synthetic,
            list_id=crisis_list.pk,
        )


def note_records(lists: list[CrisisList], caseloads: dict[int, list[int]], scorer: Scorer) -> None:
    events, records = scorer.histories.events, scorer.histories.records
    recent = events.crises.filter(pl.col("end") > scorer.today - JUST_DISCHARGED).drop_nulls("visit")
    unread = records.notes.filter(pl.col("day") > scorer.today - NOTE_MEMORY, pl.col("suicidality").is_null())
    last_visit_id = int(records.visits["visit"].to_numpy().max(initial=0))
    for each in lists:
        of_team = pl.col("patient").is_in(caseloads[each.pk])
        each.crisis_visits, each.last_visit_id = recent.filter(of_team)["visit"].to_list(), last_visit_id
        each.unread_notes = len(unread.filter(of_team)) if scorer.model and scorer.model.reads_notes else 0


def scores_of(crisis_list: CrisisList, results: dict[int, Result]) -> list[Score]:
    """Of equal scores, more episodes go first; those still equal share a rank."""
    scores, rank, above = [], 0, None
    in_order = sorted(
        results.items(), key=lambda pair: (pair[1].standing != RANKED, -pair[1].score, -pair[1].episodes)
    )
    for place, (patient, result) in enumerate(in_order, start=1):
        score = Score(
            crisis_list=crisis_list, patient_id=patient, standing=result.standing, reasons=result.reasons
        )
        if result.standing == RANKED:
            if (result.score, result.episodes) != above:
                rank, above = place, (result.score, result.episodes)
            score.value, score.rank = result.score, rank
            # The baseline knows nothing about someone with no earlier crisis, so it fills no place with them.
            score.listed = place <= crisis_list.size and bool(crisis_list.model or result.episodes)
        scores.append(score)
    return scores


def mark_changes(crisis_list: CrisisList, listed: list[Score], trends: dict[int, list[float | None]]) -> None:
    patients, previous = [score.patient_id for score in listed], crisis_list.previous
    before = (
        {each.patient_id: each for each in previous.scores.filter(patient__in=patients)} if previous else {}
    )
    for score in listed:
        score.trend, was = trends[score.patient_id], before.get(score.patient_id)
        score.previous_rank = was.rank if was else None
        if previous and not (was and was.listed):
            score.movement = Score.Movement.NEW
        elif previous and has_risen(crisis_list, score):
            score.movement = Score.Movement.RISE


def has_risen(crisis_list: CrisisList, score: Score) -> bool:
    if (score.previous_rank or 0) - (score.rank or 0) >= RISE_IN_PLACES * crisis_list.size:
        return True
    *_, last_week, now = score.trend or [None, None]
    return bool(crisis_list.model and last_week and now and now >= RISE_IN_PROBABILITY * last_week)


def count_outcomes(events: Events, synthetic: bool, today: date) -> None:
    """Of those scored, leaving out anyone who left before the four weeks were over."""
    covered_to = records_reach(events.records, day_of(records_to(synthetic)))
    last_day = min(covered_to, day_of(today) - 1) - HORIZON
    lists = frozen_lists().filter(team__synthetic=synthetic, superseded=False)
    due = lists.defer("crisis_visits").exclude(outcome__isnull=False, date__lt=today - RECOUNT_FOR)
    everyone = np.sort(events.records.patients["patient"].to_numpy())
    for day, of_day in groupby(due.order_by("date"), lambda each: day_of(each.date)):
        if day > last_day:
            return
        weeks, is_known = outcomes(events, Rows(everyone, np.full(len(everyone), day)))
        for crisis_list in of_day:
            ranked = crisis_list.scores.filter(standing=RANKED).values_list("patient", "listed")
            patients, listed = np.array(list(ranked), np.int64).reshape(-1, 2).T
            counted = is_known & np.isin(everyone, patients)
            crisis_list.outcome = tally(
                weeks.target[counted], np.isin(everyone[counted], patients[listed > 0])
            )
            crisis_list.save(update_fields=["outcome"])
