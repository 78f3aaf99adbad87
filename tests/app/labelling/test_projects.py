"""Whole notes: drawing, saving, blinding, agreement, adjudication and freezing."""

import math

import pytest
from django.urls import reverse
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score, f1_score

from clinic_app.annotation.agreement import Table, agreements_in
from clinic_app.annotation.datasets import frozen_test_set, held_out_patient_ids, take_training_set
from clinic_app.annotation.labels import Span
from clinic_app.annotation.models import Project
from clinic_app.annotation.projects import discard, freeze, hand_over, start_project
from clinic_app.annotation.selectors import progress_by_project, waiting_for
from clinic_app.annotation.sheets import (
    Edit,
    begin_adjudication,
    edit_sheet,
    finish_sheet,
    open_sheet,
    reopen_sheet,
)
from clinic_app.audit.models import AuditEntry, Event
from clinic_app.core.errors import Refusal, Stale
from clinic_app.records.models import Note, Patient, Revision
from tests.api_client import api_of
from tests.builders import make_patient, make_user, signed_in, write_note
from tests.label_builders import judge_sentence

TEXT = "Low mood. Affect is flat. She fell."
LOW, FLAT, FELL = Span(0, 8, "mood.depressed"), Span(10, 24, "affect.flat"), Span(30, 34, "falls:present")


def start(*labellers, size=50, **fields):
    return start_project(
        actor=labellers[0], project=Project(name="P", **fields), labellers=labellers, size=size
    )


def label(actor, item, *spans, rating=None):
    sheet = edit_sheet(actor=actor, item=item, edit=Edit(spans, scores={"rating": (None, rating)}))
    return finish_sheet(actor=actor, item=item, seen_version=sheet.version)


def patients_in(project):
    return set(project.items.values_list("revision__note__patient", flat=True))


@pytest.fixture
def note(patient):
    return write_note(patient, TEXT, read=False)


@pytest.fixture
def double(note, expert, colleague):
    return start(expert, colleague, is_double=True).items.get()


def test_notes_are_shared_out_from_patients_whom_all_may_see(expert, colleague, patient, team, other_team):
    third = make_user("expert", team, other_team)
    for each in [patient] * 6 + [make_patient(other_team), make_patient(team, research_opt_out=True)]:
        write_note(each, TEXT, read=False)
    project = start(third, expert, colleague, is_double=True)
    assert patients_in(project) == {patient.pk}
    assert [each.assigned for each in progress_by_project([project])[project.pk].shares] == [4, 4, 4]
    with pytest.raises(Refusal, match="no notes to draw"):
        start(expert)
    discard(actor=expert, project=project)
    assert start(expert, size=2).items.count() == 2


def test_a_test_set_and_training_never_share_a_patient(expert, team):
    notes = [write_note(make_patient(team), f"Visit {n}.", read=False) for n in range(9)]
    for note in notes[:6]:
        judge_sentence(expert, note, "Visit", [])
    take_training_set(False)
    for note in notes:
        write_note(note.patient, "Seen again.", read=False)
    held_out = patients_in(start(expert, purpose="test"))
    assert held_out == held_out_patient_ids(False) == {note.patient_id for note in notes[6:]}
    assert patients_in(start(expert)) == {note.patient_id for note in notes[:6]}
    write_note(notes[0].patient, "Seen once more.", read=False)
    with pytest.raises(Refusal, match="not in training"):
        start(expert, purpose="test")


def test_a_test_set_leaves_most_patients_to_learn_from(expert, team):
    for _ in range(6):
        write_note(make_patient(team), TEXT, read=False)
    assert len(patients_in(start(expert, purpose="test"))) == 2


def test_two_tabs_add_to_each_other_and_a_stale_one_cannot_overwrite_or_finish(expert, note):
    about = {"actor": expert, "item": start(expert).items.get()}
    first = edit_sheet(**about, edit=Edit([LOW], scores={"rating": (None, 40)}))
    second = edit_sheet(**about, edit=Edit([FELL], remove=[FLAT]))
    assert second.labels.spans == (LOW, FELL)
    with pytest.raises(Stale, match="rating"):
        edit_sheet(**about, edit=Edit(scores={"rating": (None, 70)}))
    with pytest.raises(Stale, match="another tab"):
        finish_sheet(**about, seen_version=first.version)
    finish_sheet(**about, seen_version=second.version)
    with pytest.raises(Stale, match="finished"):
        edit_sheet(**about, edit=Edit(remove=[LOW]))
    reopen_sheet(**about)
    assert take_training_set(False).lessons == []


@pytest.mark.parametrize(
    "fields",
    [
        {"add": '[[0, 99, "mood.depressed"]]'},
        {"add": '[[3, 3, "mood.depressed"]]'},
        {"add": '[[0, 3, "falls"]]'},
        {"add": '[[0, 3.5, "mood.depressed"]]'},
        {"add": '{"a": 1}'},
        {"remove": "[["},
        {"score": "rating", "value": 0},
        {"score": "version", "value": 5},
    ],
)
def test_a_bad_edit_is_refused_in_words(fields, expert, double):
    answer = signed_in(expert).post(reverse("save_labels", args=[double.pk]), fields)
    assert (answer.status_code, answer.json()["sheet"]["version"]) == (422, 0)
    assert answer.json()["problem"]


def test_only_a_project_that_is_not_blind_starts_from_suggestions(expert, colleague, patient):
    write_note(patient, TEXT)
    with pytest.raises(Refusal, match="blind"):
        start(expert, purpose="test", shows_suggestions=True)
    sent = {
        "name": "P",
        "size": 1,
        "labellers": [expert.pk, colleague.pk],
        "is_double": 1,
        "shows_suggestions": 1,
    }
    assert "is blind" in signed_in(expert).post(reverse("start_project"), sent).text
    assert open_sheet(expert, start(expert).items.get()).spans == []
    write_note(patient, f"{TEXT} GAF 45.")
    item = start(expert, shows_suggestions=True).items.get()
    suggested = open_sheet(expert, item).labels
    assert {"affect.flat", "falls:present"} <= suggested.found
    assert (suggested.stated_gaf, suggested.rating) == (45, None)
    edit_sheet(actor=expert, item=item, edit=Edit(remove=suggested.spans))
    assert open_sheet(expert, item).spans == []


def test_a_colleagues_labels_are_hidden_everywhere_until_both_have_finished(expert, colleague, double, team):
    def seen_by(user):
        api, browser, project = api_of(user), signed_in(user), double.project_id
        paths = ["notes", f"notes/{double.pk}", f"projects/{project}/agreement"]
        paths += [f"projects/{project}/labels.jsonl?originals=true"]
        answers = [api.get(f"/api/v1/labelling/{each}").getvalue().decode() for each in paths]
        answers.append(
            str(browser.get(reverse("labelled_note", args=[double.pk])).context["page"].for_script)
        )
        answers.append(
            browser.get(reverse("labelling_project", args=[project])).text.replace("Falls", "falls")
        )
        return ["falls" in each for each in answers]

    bystander = make_user("expert", team)
    label(expert, double, FELL)
    edit_sheet(actor=colleague, item=double, edit=Edit([LOW]))
    assert not any(seen_by(colleague) + seen_by(bystander))
    with pytest.raises(Refusal, match="still being labelled"):
        begin_adjudication(actor=colleague, item=double)
    with pytest.raises(Refusal, match="not assigned"):
        edit_sheet(actor=bystander, item=double, edit=Edit([LOW]))
    label(colleague, double)
    assert all(seen_by(colleague) + seen_by(bystander))


def test_adjudication_keeps_the_originals_and_their_agreement(expert, colleague, double):
    assert agreements_in(expert, double.project) == []
    assert (
        "Not computable" in signed_in(expert).get(reverse("labelling_project", args=[double.project_id])).text
    )
    label(expert, double, LOW, FLAT, rating=40)
    label(colleague, double, LOW._replace(start=4), FELL, rating=45)
    assert (double.state, take_training_set(False).lessons) == ("disputed", [])
    with pytest.raises(Refusal, match="compared"):
        reopen_sheet(actor=expert, item=double)

    begun = begin_adjudication(actor=expert, item=double)
    assert (begun.labels.spans, begun.rating) == ((LOW,), 40)
    begin_adjudication(actor=colleague, item=double)
    label(expert, double, FELL, rating=40)
    with pytest.raises(Stale, match="adjudicated"):
        label(colleague, double, rating=40)
    assert double.sheets.get(is_final=True).labels.spans == (LOW, FELL)
    assert [len(each.spans) for each in double.sheets.filter(is_adjudication=False)] == [2, 2]
    [pair] = agreements_in(expert, double.project)
    assert (pair.overall, pair.overall.positive_agreement) == (Table(1, 1, 1, 278), 0.5)
    assert (pair.severe_functioning, pair.severe_functioning.kappa) == (Table(both=1), None)


@pytest.mark.parametrize(("rating", "state"), [(50, "settled"), (51, "disputed"), (None, "disputed")])
def test_two_who_agree_on_the_note_need_no_adjudication(rating, state, expert, colleague, double):
    label(expert, double, LOW, rating=35)
    label(colleague, double, LOW._replace(start=4), rating=rating)
    assert double.state == state


@pytest.mark.filterwarnings("ignore")
@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.booleans(), st.booleans()), min_size=1, max_size=12))
def test_agreement_is_what_scikit_learn_computes(answers):
    table, (first, second) = Table.of(answers), zip(*answers, strict=True)
    theirs = cohen_kappa_score(first, second), f1_score(first, second, zero_division=math.nan)
    expected = [None if math.isnan(each) else pytest.approx(each) for each in theirs]
    assert [table.kappa, table.positive_agreement] == expected


def test_handing_over_keeps_what_was_begun_and_never_gives_one_person_both_sheets(
    expert, colleague, double, team
):
    edit_sheet(actor=colleague, item=double, edit=Edit([FELL]))
    about = {"actor": expert, "project": double.project, "giver": colleague}
    for taker in (expert, make_user("expert")):
        with pytest.raises(Refusal, match="no unfinished note"):
            hand_over(**about, taker=taker)
    hand_over(**about, taker=(third := make_user("expert", team)))
    assert [waiting_for(each).count() for each in (colleague, third)] == [0, 1]
    label(expert, double, LOW)
    label(third, double, LOW)
    assert (double.state, double.sheets.get(labeller=colleague).labels.spans) == ("settled", (FELL,))
    assert agreements_in(colleague, double.project)[0].by_label == {"mood.depressed": Table(both=1)}


def test_a_frozen_test_set_never_changes(expert, colleague, note):
    write_note(note.patient, TEXT, read=False)
    project = start(expert, colleague, purpose="test", is_double=True)
    first, second = project.items.order_by("pk")
    with pytest.raises(Refusal, match="No note"):
        freeze(actor=expert, project=project)
    label(expert, first, LOW)
    label(colleague, first, FLAT)
    with pytest.raises(Refusal, match="Adjudicate first"):
        freeze(actor=expert, project=project)
    begin_adjudication(actor=expert, item=first)
    label(expert, first, FLAT)
    assert frozen_test_set(False) is None
    freeze(actor=expert, project=project)
    frozen = frozen_test_set(False)

    for change in (
        lambda: reopen_sheet(actor=expert, item=first),
        lambda: label(expert, second),
        lambda: discard(actor=expert, project=project),
    ):
        with pytest.raises(Refusal, match="frozen"):
            change()
    Revision.objects.create(note=first.revision.note, number=2, text="Rewritten.")
    Note.objects.filter(pk=first.revision.note_id).update(revision_number=2)
    assert frozen_test_set(False) == frozen
    assert [(each.text, each.labels["factors"][0]["code"]) for each in frozen.notes] == [
        (TEXT, "affect.flat")
    ]


@pytest.mark.parametrize("why", ["opted out", "other team", "demo"])
def test_a_note_out_of_bounds_does_not_exist(why, expert, note, team, other_team):
    item = start(expert).items.get()
    label(expert, item, LOW)
    if why == "opted out":
        Patient.objects.update(research_opt_out=True)
    else:
        expert = make_user("expert", other_team if why == "other team" else team, synthetic=why == "demo")
    browser, api = signed_in(expert), api_of(expert)
    routes = ["save_labels", "finish_labels", "reopen_labels", "adjudicate_labels"]
    answers = [browser.post(reverse(each, args=[item.pk])) for each in routes]
    answers += [
        browser.get(reverse("labelled_note", args=[item.pk])),
        api.get(f"/api/v1/labelling/notes/{item.pk}"),
    ]
    assert {each.status_code for each in answers} == {404}
    assert api.get("/api/v1/labelling/notes").json()["results"] == []
    assert b"Low mood" not in browser.get(reverse("export_labels", args=[item.project_id])).getvalue()


def test_a_project_through_the_api_is_audited_without_text(expert, colleague, note):
    api, url = api_of(expert), "/api/v1/labelling"
    asked = {"name": "Check", "purpose": "test", "size": 5, "labellers": [colleague.username]}
    project = api.post(f"{url}/projects", asked).json()["id"]
    api.post(f"{url}/projects/{project}/hand-over", {"giver": colleague.username, "taker": expert.username})
    [item] = api.get(f"{url}/notes?waiting=true&project={project}").json()["results"]
    edit = {"add": [FELL._asdict()], "rating": {"seen": None, "value": 60}}
    [sheet] = api.patch(f"{url}/notes/{item['id']}", edit).json()["sheets"]
    assert (sheet["spans"], sheet["rating"]) == ([FELL._asdict()], 60)
    assert api.post(f"{url}/notes/{item['id']}/finish", {"version": 0}).status_code == 409
    assert api.post(f"{url}/notes/{item['id']}/finish", {"version": 1}).json()["state"] == "settled"
    assert api.delete(f"{url}/projects/{project}").status_code == 422
    frozen = api.post(f"{url}/projects/{project}/freeze").json()
    assert (bool(frozen["frozen_at"]), frozen["notes"]) == (True, {"settled": 1})
    assert api.get(f"{url}/projects").json()["results"] == [frozen]

    logged = AuditEntry.objects.filter(user=expert, patient_id=note.patient_id)
    assert {each.event for each in logged} == {Event.LABELLING_VIEWED, Event.LABEL_SAVED}
    before = logged.count()
    signed_in(expert).get(reverse("labelled_note", args=[item["id"]]))
    assert logged.all().count() == before + 1
    assert "fell" not in str(list(AuditEntry.objects.values()))
