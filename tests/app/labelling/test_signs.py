"""The sign queue: what is in it, in what order, for whom, and what a verdict does."""

import pytest
from django.db import connection
from django.db.models import F
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from clinic_app.annotation import surveying
from clinic_app.annotation.coverage import coverage_of
from clinic_app.annotation.datasets import take_training_set
from clinic_app.annotation.handlers import forget_signs
from clinic_app.annotation.models import ORDERINGS, Occurrence, Sign, Survey
from clinic_app.annotation.queue import Asked, read_queue
from clinic_app.annotation.signs import REST, judge_sign, keep_signs_fresh, undo_verdict, widen_sample
from clinic_app.annotation.suggestions import suggestions_for
from clinic_app.audit.models import AuditEntry, Event
from clinic_app.core.errors import Refusal, Stale
from clinic_app.jobs.models import Job
from clinic_app.records.models import Note, Patient
from clinic_app.vocabulary.models import Retirement
from clinic_app.vocabulary.services import add_factor
from ml_engine.teaching import orderings
from tests.api_client import api_of
from tests.builders import make_patient, make_team, make_user, run_jobs, signed_in, write_note
from tests.label_builders import make_test_set


def gather(patient, *texts):
    notes = [write_note(patient, text, read=False) for text in texts]
    keep_signs_fresh(patient.synthetic)
    run_jobs()
    return notes


def queue(expert, ordering="frequency", **asked):
    return read_queue(expert, Asked(ordering, **asked))


def texts(expert, **asked):
    return [each.text for each in queue(expert, **asked)]


def test_a_sign_is_a_sentence_under_a_heading_and_comes_in_context(expert, patient):
    gather(
        patient,
        "🙂 Came alone.\r\nAffect is flat. Left early.",
        "AFFECT  is flat",
        "Family history: Affect is flat.",
    )
    first, *rest = queue(expert, words="affect is")
    assert (first.count, [(each.heading, each.count) for each in rest]) == (2, [("family", 1)])
    assert [label for *_, label in first.suggestion] == ["affect.flat"]
    [alone] = queue(expert, words="early")
    assert (alone.before, alone.text, alone.after) == (
        "🙂 Came alone.\r\nAffect is flat. ",
        "Left early.",
        "",
    )
    assert "Left early." in texts(expert, category="No category")
    assert "Left early." not in texts(expert, category="Affect")


@pytest.mark.parametrize("few", [0, 100])
def test_an_expert_gets_their_own_share_of_the_sample_or_is_told_of_none(expert, patient, few, monkeypatch):
    monkeypatch.setattr("clinic_app.annotation.queue.FEW_NOTES", few)
    gather(make_patient(make_team("Elsewhere")), "Speech is slow.")
    assert "None of the sampled notes" in signed_in(expert).get(reverse("sign_queue")).text
    gather(patient, "Affect is flat.")
    assert texts(expert) == ["Affect is flat."]
    assert "None of the sampled notes" not in signed_in(expert).get(reverse("sign_queue")).text


def test_a_search_finds_the_starts_of_words_and_whole_abbreviations(expert, patient):
    gather(patient, "No si/hi (asked).", "Insight is good.", "Better since May.")
    assert texts(expert, words="SI") == texts(expert, words="(ask") == ["No si/hi (asked)."]
    assert sorted(texts(expert, words="si")) == ["Better since May.", "No si/hi (asked)."]


def test_the_queue_has_the_engines_orderings(expert, patient):
    gather(
        patient, "Seems zorbish. Low mood. Slept well.", "Very zorbish today. Low mood.", "Maybe a bit flat?"
    )
    assert list(orderings.Ordering) == ORDERINGS
    assert ORDERINGS[0] == orderings.DEFAULT_ORDERING
    stored = Sign.objects.order_by("pk")
    signs = [orderings.Sign(each.occurrences.first().text, each.count, each.doubt) for each in stored]
    for ordering in orderings.Ordering:
        expected = [signs[at].text for at in orderings.in_order(ordering, signs)]
        first = queue(expert, ordering, limit=2)
        assert [each.text for each in first + queue(expert, ordering, after=first[-1].place)] == expected


def test_a_verdict_serves_wherever_the_sign_recurs_and_can_be_undone(expert, patient):
    gather(patient, "Feels blah. Slept well.", "Feels blah.")
    sign = queue(expert)[0]
    verdict = judge_sign(actor=expert, sign_id=sign.id, labels=["mood.depressed"])
    later, elsewhere = gather(patient, "Seen.\nfeels blah", "Family history: feels blah.")

    assert [each.heading for each in queue(expert, words="blah")] == ["family"]
    assert suggestions_for(later.current_revision(), False).found == {"mood.depressed"}
    assert suggestions_for(elsewhere.current_revision(), False).found == set()
    rows = {each.category: each.columns for each in coverage_of(False)}
    assert rows["All signs"] == [(4, 1, 25), (6, 3, 50)]
    assert rows["Mood"] == [(1, 1, 100), (3, 3, 100)]

    undo_verdict(actor=expert, sign_id=sign.id, verdict_id=verdict.pk)
    assert queue(expert)[0].id == sign.id
    assert take_training_set(False).lessons == []


def test_two_experts_never_wipe_each_others_verdicts(expert, colleague, patient):
    gather(patient, "Feels blah.")
    about = {"sign_id": queue(expert)[0].id}
    first = judge_sign(actor=expert, labels=["mood.depressed"], **about)
    assert judge_sign(actor=colleague, labels=["mood.depressed"], **about) == first
    with pytest.raises(Stale, match=expert.name):
        judge_sign(actor=colleague, labels=[], **about)
    with pytest.raises(Refusal, match="your own"):
        undo_verdict(actor=colleague, verdict_id=first.pk, **about)

    second = judge_sign(actor=colleague, labels=[], replaces=first.pk, **about)
    assert queue(expert, "judged")[0].verdict.labels == []
    undo_verdict(actor=colleague, verdict_id=second.pk, **about)
    assert queue(expert, "judged")[0].verdict.labels == ["mood.depressed"]


@pytest.mark.parametrize(
    "why", ["research_opt_out", "restricted", "in_error", "note", "team", "test set", "demo"]
)
def test_a_sign_is_never_shown_from_a_note_that_is_out_of_bounds(why, expert, patient, team):
    [note] = gather(patient, "Marker words.")
    [sign] = queue(expert)
    match why:
        case "note":
            Note.objects.update(in_error=True)
        case "team":
            expert = make_user("expert", make_team("South"))
        case "demo":
            expert = make_user("expert", team, synthetic=True)
        case "test set":
            make_test_set(expert, {note: {}})
        case _:
            Patient.objects.update(**{why: True})
    assert queue(expert) == queue(expert, words="marker") == []
    with pytest.raises(Refusal):
        judge_sign(actor=expert, sign_id=sign.id, labels=[])


def test_a_shared_sign_takes_its_context_from_ones_own_team_and_is_audited(expert, patient, other_team):
    gather(make_patient(other_team), "Marker. Low mood.")
    gather(patient, "Seen. Low mood.")
    page = signed_in(expert).get(reverse("sign_queue"))
    assert "Low mood." in page.text
    assert "Marker" not in page.text
    assert AuditEntry.objects.get(event=Event.LABELLING_VIEWED).patient_id == patient.pk


def test_a_sites_factor_can_be_given_and_a_retired_one_cannot(expert, patient):
    gather(patient, "Affect is flat.")
    added = add_factor(
        actor=expert, label="Zorbish", category="Mood", kind="abnormal", definition="Is zorbish."
    )
    Retirement.objects.create(synthetic=False, code="affect.flat")
    [sign] = queue(expert)
    offered = signed_in(expert).get(reverse("sign_queue")).context["codebook"]
    offered = {each["value"] for each in offered if not each.get("retired")}
    assert (sign.suggestion, added.code in offered, "affect.flat" in offered) == ([], True, False)
    for label in ("affect.flat", "falls", "nonsense"):
        with pytest.raises(Refusal, match="not in the codebook"):
            judge_sign(actor=expert, sign_id=sign.id, labels=[label])
    judge_sign(actor=expert, sign_id=sign.id, labels=[added.code])

    later = add_factor(actor=expert, label="Blah", category="Mood", kind="abnormal", definition="Is blah.")
    [lesson] = take_training_set(False).lessons
    assert (lesson.marks[0].code, lesson.speaks_of(later.code)) == (added.code, False)


def test_the_sample_is_bounded_is_gathered_in_steps_and_can_be_widened(expert, patient, monkeypatch):
    monkeypatch.setattr(surveying, "NOTES_IN_FIRST_STEP", 1)
    monkeypatch.setattr(surveying, "NOTES_A_STEP", 2)
    Survey.objects.create(synthetic=False, notes_wanted=4)
    gather(patient, *(f"Visit {n} was held." for n in range(9)))
    assert len(texts(expert)) == 4
    keep_signs_fresh(False)
    assert not Job.objects.exists()
    widen_sample(actor=expert)
    run_jobs()
    assert len(texts(expert)) == Occurrence.objects.count() == 8


def test_a_full_sample_takes_in_the_newest_note(expert, patient, monkeypatch):
    monkeypatch.setattr(surveying, "NOTES_FOR_ONE_NEWEST", 2)
    Survey.objects.create(synthetic=False, notes_wanted=2)
    gather(patient, *(f"Visit {n} was held." for n in range(9)))
    Survey.objects.update(finished_at=F("finished_at") - 2 * REST)
    gather(patient, "Feels zorbish.")
    assert ("Feels zorbish." in texts(expert), len(texts(expert))) == (True, 2)


def test_the_next_survey_forgets_the_words_of_a_patient_who_opted_out(patient, team):
    gather(patient, "Marker words.")
    Patient.objects.update(research_opt_out=True)
    gather(make_patient(team), "Other words.")
    assert [each.occurrences.get().text for each in Sign.objects.all()] == ["Other words."]


def test_erasure_takes_the_signs_that_only_that_patient_had(expert, patient, team):
    gather(patient, "Marker words. Low mood.")
    gather(make_patient(team), "Low mood.")
    for sign in queue(expert):
        judge_sign(actor=expert, sign_id=sign.id, labels=[])
    forget_signs([patient.pk])
    assert [each.occurrences.first().text for each in Sign.objects.all()] == ["Low mood."]


def test_an_accepted_suggestion_teaches_its_words_too(expert, patient):
    gather(patient, "Yesterday  she fell.")
    [sign] = queue(expert)
    judge_sign(actor=expert, sign_id=sign.id, labels=["falls:present"])
    [lesson] = take_training_set(False).lessons
    assert lesson.text[slice(*lesson.marks[0].span)] == "fell"


def test_the_queue_opens_in_a_fixed_number_of_queries(expert, patient):
    def queries_with(*notes):
        gather(patient, *notes)
        with CaptureQueriesContext(connection) as queries:
            assert browser.get(reverse("sign_queue")).status_code == 200
        return len(queries)

    browser = signed_in(expert)
    browser.get(reverse("sign_queue"))
    assert queries_with("Low mood.") >= queries_with("One. Two. Three.", "Four. Five.")


def test_signs_through_the_api(expert, clinician, patient):
    gather(patient, "Affect is flat.")
    api = api_of(expert)
    [sign] = api.get("/api/v1/labelling/signs?category=Affect&ordering=uncertainty").json()
    assert sign["suggestion"][0]["label"] == "affect.flat"
    url = f"/api/v1/labelling/signs/{sign['id']}"
    verdict = api.post(f"{url}/verdict", {"labels": ["affect.flat"]}).json()
    assert api.post(f"{url}/verdict", {"labels": []}).status_code == 409
    assert api.get("/api/v1/labelling/coverage").json()[0]["distinct_validated"] == 1
    assert "100.0%" in signed_in(expert).get(reverse("sign_coverage")).text
    assert api.post(f"{url}/undo", {"verdict": verdict["id"]}).status_code == 204
    assert api.post(f"/api/v1/labelling/signs/{10**30}/verdict", {"labels": []}).status_code == 422
    assert api.get("/api/v1/labelling/signs?order=random").status_code == 400
    assert api_of(clinician).get("/api/v1/labelling/signs").status_code == 403
