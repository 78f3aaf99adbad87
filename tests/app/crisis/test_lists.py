import json
from datetime import timedelta

import polars as pl
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from fhir.resources.R4B.bundle import Bundle

from clinic_app.audit.models import AuditEntry, Event
from clinic_app.crisis import freezing
from clinic_app.crisis.loading import load_records
from clinic_app.crisis.models import CrisisList, Schedule
from clinic_app.crisis.selectors import FREEZE
from clinic_app.crisis.services import request_list
from clinic_app.exports.fhir.bundle import bundle_of, written
from clinic_app.exports.fhir.risk import assessments
from clinic_app.jobs.models import Job
from clinic_app.jobs.services import enqueue_recurring
from clinic_app.records import care, notes
from ml_engine.crisis.calendar import day_of
from tests.api_client import api_of
from tests.app.crisis.making import add_visit, age, feed, freeze, had_crisis, names_on, review
from tests.builders import days_ago, make_patient, make_team, make_user, run_jobs, signed_in, write_note

LIST = reverse("crisis_list")


@pytest.fixture
def beat():
    """What a tick of Celery beat does once its interval has passed, and the worker after it."""

    def run():
        enqueue_recurring("crisis_work_due", interval=timedelta(0))
        run_jobs()

    return run


def leave(patient, to=None, days=0):
    period = patient.periods.get(end=None)
    care.leave_team(
        actor=period.team.duty_clinician, period=period, seen_version=1, end=days_ago(days), to=to
    )


def die(patient):
    patient.death_date = days_ago(0)
    patient.save()
    care.follow_death_date(actor=patient.periods.get().team.duty_clinician, patient=patient)


def test_day_one_has_the_baseline_named_as_such(team, browser):
    for name, days in (("Earlier", 90), ("Later", 20)):
        had_crisis(team, days, name)
    add_visit(make_patient(team, family_name="Never"), 5)
    freeze(team)
    page = browser.get(LIST).text
    assert names_on(browser) == ["Later", "Earlier"]
    assert "It is not a trained model" in page
    assert "Last crisis ended 2 weeks ago" in page
    assert "in 100" not in page


def test_everyone_in_the_open_caseload_is_accounted_for_and_nobody_else(team, other_team, browser):
    die(had_crisis(team, 20, "Dead"))
    leave(had_crisis(team, 20, "Left"))
    had_crisis(other_team, 20, "Elsewhere")
    had_crisis(team, 20, "Struck", in_error=True)
    had_crisis(team, 3, "Acute")
    add_visit(make_patient(team, family_name="Admitted"), 40, "inpatient")
    make_patient(team, family_name="Unseen")
    add_visit(make_patient(team, family_name="Mistaken"), 20, "crisis", in_error=True)
    made = freeze(team)
    make_patient(team, family_name="Newcomer")
    assert {each.patient.family_name: (each.standing, each.value) for each in made.scores.all()} == {
        "Acute": ("in_crisis", None),
        "Admitted": ("in_crisis", None),
        "Unseen": ("no_contact", None),
        "Mistaken": ("no_contact", None),
    }
    assert "1 joined since" in browser.get(LIST).text
    caseload = reverse("crisis_caseload", args=[made.pk])
    assert "UNSEEN" in browser.get(caseload, {"view": "unscored"}).text
    assert "NEWCOMER" in browser.get(caseload, {"view": "joined"}).text
    assert "In hospital since" in browser.get(caseload, {"view": "acute"}).text
    assert "DEAD" not in browser.get(caseload, {"q": "dead"}).text


def test_beat_makes_one_list_a_week_and_catches_up_after_downtime(team, other_team, beat, browser):
    had_crisis(team, 20)
    beat()
    beat()
    first = CrisisList.objects.get()
    age(first, 23)
    assert "not this week" in browser.get(LIST).text
    beat()
    assert list(team.crisis_lists.order_by("pk").values_list("date", "previous")) == [
        (days_ago(23), None),
        (days_ago(0), first.pk),
    ]


def test_a_team_chooses_its_size_and_day(team, browser):
    for days in (10, 20, 30):
        had_crisis(team, days)
    url, weekday = reverse("crisis_schedule", args=[team.pk]), days_ago(2).weekday()
    assert browser.post(url, {"size": 0, "weekday": 0, "seen_version": 1}).status_code == 422
    assert browser.post(url, {"size": 2, "weekday": weekday, "seen_version": 1}).status_code == 302
    assert freeze(team).week == days_ago(2)
    assert len(names_on(browser)) == 2


def test_new_entries_and_large_rises_come_first(team, browser):
    Schedule.objects.create(team=team, size=5)
    people = {name: had_crisis(team, 20 + 14 * at, name) for at, name in enumerate("ABCDEF")}
    add_visit(people["A"], 10, "crisis")
    age(freeze(team), 7)
    add_visit(people["E"], 16, "crisis")
    add_visit(people["F"], 45, "crisis")
    freeze(team)
    assert names_on(browser) == ["F", "E", "A", "B", "C"]
    assert "Large rise, was 5" in browser.get(LIST).text


def test_a_frozen_list_never_changes_and_making_it_again_keeps_what_was_said(team, browser):
    patient = had_crisis(team, 40)
    first = freeze(team)
    seen = list(first.scores.values())
    review(browser, first, patient, verdict="agree", comment="Seems unwell")
    add_visit(patient, 10, "crisis")
    write_note(patient, "Mood is low.")
    browser.post(reverse("crisis_make", args=[team.pk]))
    assert "A new list is being made" in browser.get(LIST).text
    run_jobs()
    assert list(first.scores.values()) == seen
    assert "Last crisis ended 5 weeks ago" in browser.get(reverse("crisis_dated", args=[first.pk])).text
    assert all(words in browser.get(LIST).text for words in ("ended 1 week ago", "Seems unwell"))


def test_a_list_whose_worker_died_is_not_shown_and_is_finished_by_the_next(team, browser, monkeypatch):
    had_crisis(team, 20)
    request_list(actor=None, team=team)
    with monkeypatch.context() as patch:
        patch.setattr(freezing.audit, "entry", None)
        with pytest.raises(TypeError):
            freezing.freeze_requested(synthetic=False)
    assert "SAMPLE" not in browser.get(LIST).text
    Job.objects.filter(kind=FREEZE).update(failed=True)
    assert "could not be made" in browser.get(LIST).text
    assert freeze(team).scores.count() == 1


def test_a_death_or_transfer_since_freezing_is_flagged_and_ends_outreach(team, other_team, browser):
    dead, moved = had_crisis(team, 10, "Dead"), had_crisis(team, 20, "Moved")
    had_crisis(team, 30, "Stays")
    made = freeze(team)
    die(dead)
    leave(moved, to=other_team)
    page = browser.get(LIST).text
    assert names_on(browser) == ["Stays", "Dead", "Moved"]
    assert "DEAD (Died" in page
    assert "MOVED (Transferred" in page
    assert f"/patients/{moved.pk}/" not in page
    assert reverse("crisis_review", args=[dead.pk, made.pk]) not in page
    assert "no longer with North" in review(browser, made, dead, verdict="agree", description="Phone").text
    assert not dead.actions.exists()


def test_a_former_team_learns_only_of_the_transfer_and_its_old_lists_name_nobody(team, other_team, browser):
    moved = had_crisis(team, 20, "Moved")
    made = freeze(team)
    review(browser, made, moved, verdict="agree", comment="Seems unwell")
    leave(moved, to=other_team)
    moved.death_date = days_ago(0)
    moved.save()
    pages = [reverse(route, args=[made.pk]) for route in ("crisis_dated", "crisis_minutes")]
    for page in (browser.get(url).text for url in pages):
        assert all(words in page for words in ("MOVED", "Transferred"))
        assert not any(words in page for words in ("Died", "Last crisis", "Seems unwell"))
    age(made, 7)
    freeze(team)
    for page in (browser.get(url).text for url in pages):
        assert "A former patient" in page
        assert not any(words in page for words in ("MOVED", moved.number, "Last crisis", "Seems unwell"))


def test_who_is_in_crisis_or_just_discharged_is_up_to_the_minute(team, browser):
    listed, inpatient = had_crisis(team, 20, "Listed"), make_patient(team, family_name="Home")
    stay = add_visit(inpatient, 30, "inpatient")
    freeze(team)
    stay.end = days_ago(0)
    stay.save()
    add_visit(listed, 0, "inpatient")
    add_visit(make_patient(team), 0, "inpatient", service="Surgery")
    meeting = browser.get(LIST).context["meeting"]
    assert [[each for each, _ in group["shown"]] for group in meeting.acute_groups] == [[listed], [inpatient]]
    assert meeting.entries[0].acute.is_since_list


def test_an_entry_shows_contacts_and_keyworker_and_its_reasons_lead_to_the_source(team, browser, clinician):
    patient = had_crisis(team, 30, keyworker=clinician)
    crisis = patient.visits.get()
    for days, attended in ((12, True), (4, False), (-6, None)):
        add_visit(patient, days, attended=attended)
    freeze(team)
    [entry] = browser.get(LIST).context["meeting"].entries
    assert (entry.keyworker, entry.contacts) == (clinician, {"last": days_ago(12), "next": days_ago(-6)})
    assert [(each.text, each.raises) for each in entry.shown.reasons] == [
        ("Last crisis ended 4 weeks ago", True),
        ("1 crisis episode on record", False),
        ("1 missed appointment in the last 12 weeks", False),
    ]
    assert entry.shown.reasons[0].url == reverse("visit", args=[patient.pk, crisis.pk])


def test_an_action_opens_next_weeks_list_until_it_is_done(team, browser):
    patient = had_crisis(team, 20)
    made = freeze(team)
    assert review(browser, made, patient).status_code == 422
    review(browser, made, patient, verdict="known", description="Visit <at> home")
    assert "Visit &lt;at&gt; home" in browser.get(reverse("crisis_minutes", args=[made.pk])).text
    age(made, 7)
    following = freeze(team)
    [card] = browser.get(LIST).context["meeting"].earlier_actions
    assert (card.action.patient, card.holders) == (patient, [team.duty_clinician])
    browser.post(reverse("crisis_action_done", args=[patient.pk, following.pk, card.action.pk]))
    assert "Done by" in browser.get(LIST).text


def test_the_team_can_add_anyone(team, browser):
    made = freeze(team)
    patient = make_patient(team, family_name="Worry")
    review(browser, made, patient, comment="Family rang")
    review(browser, made, patient, verdict="agree")
    assert names_on(browser) == ["Worry"]
    assert [each.verdict for each in made.reviews.order_by("pk")] == ["added", "agree"]


def test_a_form_sent_twice_or_after_a_colleagues_is_refused(team, browser):
    patient = had_crisis(team, 20)
    made = freeze(team)
    for _ in range(2):
        response = review(browser, made, patient, verdict="agree", description="Phone", seen_version=0)
    assert "since you opened this page" in response.text
    assert patient.actions.count() == 1


def test_the_page_counts_how_often_the_list_was_right(team, browser):
    Schedule.objects.create(team=team, size=3)
    right, _, gone, missed, _ = (had_crisis(team, 60 + 10 * at) for at in range(5))
    made = freeze(team)
    assert "Not known yet" in browser.get(LIST).text
    age(made, 35)
    add_visit(right, 30, "crisis")
    add_visit(missed, 8, "crisis")
    leave(gone, days=20)
    freeze(team)
    assert "Not known yet" in browser.get(LIST).text, "the records do not reach four weeks on"
    add_visit(right, 1)
    late = feed(team, 10)
    freeze(team)
    assert "Not known yet" in browser.get(LIST).text, "a feed does not reach four weeks on"
    late.delete()
    freeze(team)
    assert "<b>1 of 2</b> places on the list, and for <b>1 of 2</b>" in browser.get(LIST).text


def test_lists_are_kept_to_their_team_and_reading_is_audited(team, other_team, browser, clinician):
    patient = had_crisis(team, 20)
    made = freeze(team)
    outsider = make_user("clinician", other_team)
    for route in ("crisis_dated", "crisis_minutes", "crisis_caseload"):
        assert signed_in(outsider).get(reverse(route, args=[made.pk])).status_code == 404
        browser.get(reverse(route, args=[made.pk]))
    assert signed_in(outsider).post(reverse("crisis_make", args=[team.pk])).status_code == 404
    assert AuditEntry.objects.filter(event=Event.CRISIS_LIST_VIEWED, patient_id=patient.pk).count() == 3
    assert api_of(outsider).get(reverse("api_crisis-scores-list")).json()["results"] == []


def test_the_score_joins_the_chart_the_api_and_fhir(team, browser, clinician):
    patient, unseen = had_crisis(team, 20), make_patient(team)
    freeze(team)
    assert "Ranked 1 of 1" in browser.get(reverse("chart", args=[patient.pk])).text
    ranked, unscored = api_of(clinician).get(reverse("api_crisis-scores-list")).json()["results"]
    assert (ranked["method"], ranked["rank"], ranked["probability"]) == ("baseline", 1, None)
    assert ranked["reasons"][0]["visit"] == patient.visits.get().pk
    assert (unscored["standing"], unscored["score"]) == ("no_contact", None)
    [scored], [cancelled] = (
        [json.loads(written(each)) for each in assessments(one)] for one in (patient, unseen)
    )
    assert "RiskAssessment" in Bundle.model_validate_json(b"".join(bundle_of(patient))).model_dump_json()
    assert scored["prediction"][0].keys() == {"outcome", "whenPeriod", "rationale"}
    assert (cancelled["status"], cancelled.get("prediction")) == ("cancelled", None)


def test_the_number_of_queries_does_not_grow_with_the_list(team, browser):
    def queries(patients):
        added = [had_crisis(team, 10) for _ in range(patients)]
        had_crisis(team, 1)
        made = freeze(team)
        for patient in added:
            review(browser, made, patient, verdict="agree", description="Phone")
        with CaptureQueriesContext(connection) as captured:
            browser.get(LIST)
        return len(captured)

    assert queries(1) == queries(6)


def test_loading_keeps_the_demo_apart_and_dates_what_was_known(team, clinician, settings):
    had_crisis(make_team("Demo", synthetic=True), 20)
    patient = make_patient(team)
    settings.TIME_ZONE = "Pacific/Auckland"
    patient.visits.create(start="2024-03-01", recorded_at="2024-03-01T22:30:00Z")
    patient.diagnoses.create(date="2024-03-01", system="icd9", code="295.30")
    note = write_note(patient, "Denies falls. Mood is depressed.", days=50, recorded_at=None)
    notes.edit_note(actor=clinician, note=note, text="Mood is elevated.", seen_version=1, fields=["text"])
    records = load_records(synthetic=False, concepts_since=days_ago(100))
    assert records.visits.select(pl.col("recorded") - pl.col("day")).item() == 1
    assert records.diagnoses["icd10"].item().startswith("F2")
    assert records.notes.select("recorded", "suicidality").row(0) == (day_of(days_ago(0)), None)
    assert records.findings.is_empty()
