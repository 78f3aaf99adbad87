"""What reaches validation and training, and what never does."""

import pytest

from clinic_app.analysis.corrections import Concept, Place, Seen, add_finding, judge_finding
from clinic_app.analysis.models import Verdict
from clinic_app.annotation.datasets import frozen_test_set, held_out_patient_ids, take_training_set
from clinic_app.console.records.merging import merge
from clinic_app.records.models import Patient
from clinic_app.validation.basis import basis_of
from ml_engine.teaching import Lesson, Mark
from tests.builders import make_patient, write_note
from tests.label_builders import judge_sentence, label_note, make_project, make_test_set


def correct(clinician, note, words, code):
    add_finding(actor=clinician, note=note, seen=Seen(1, 0), words=words, start=None, concept=Concept(code))


def test_the_test_set_is_in_the_form_of_analyze(expert, patient):
    note = write_note(patient, "🙂 Low mood.\r\nNo falls.", read=False)
    assert frozen_test_set(False) is None
    make_test_set(expert, {note: {"Low mood": "mood.depressed", "falls": "falls:negated"}}, {note: 45})
    [labelled] = frozen_test_set(False).notes
    assert (labelled.note_id, labelled.patient_id) == (note.pk, patient.pk)
    assert labelled.labels == {
        "factors": [{"code": "mood.depressed", "start": 2, "end": 10}],
        "syndromes": [{"code": "falls", "assertion": "negated", "start": 16, "end": 21}],
        "suicidality": {"level": 0, "status": "not_documented"},
        "functioning": {"stated_gaf": None, "severe_probability": None, "rating": 45},
    }
    assert frozen_test_set(True) is None


def test_each_source_gives_its_kind_of_lesson(expert, clinician, patient):
    note = write_note(patient, "Slept well. Feels blah. Affect is flat.")
    judge_sentence(expert, note, "blah", ["mood.depressed"])
    label_note(make_project(expert), note, {"blah": "mood.depressed"})
    flat = note.findings.get(code="affect.flat")
    place = Place(flat.code, flat.start, flat.end)
    judge_finding(actor=clinician, note=note, seen=Seen(1, 0), place=place, verdict=Verdict.REJECTED)
    correct(clinician, note, "blah", "mood.depressed")

    taken, located = take_training_set(False), (Mark("mood.depressed", span=(6, 10)),)
    assert taken.from_signs == [Lesson("", "Feels blah.", (Mark("mood.depressed"),))]
    assert [each.marks for each in taken.from_notes] == [(), located, ()]
    assert [taken.from_notes[0].speaks_of(code) for code in ("affect.flat", "mood.depressed")] == [
        True,
        False,
    ]
    assert taken.from_corrections == [
        Lesson("", "Feels blah.", located, frozenset()),
        Lesson("", "Affect is flat.", (), frozenset({"affect.flat"})),
    ]
    assert take_training_set(True).lessons == []


def test_nothing_of_a_test_patient_reaches_training(expert, clinician, patient, team):
    other_note = write_note(patient, "Feels blah. Feels meh.")
    judge_sentence(expert, other_note, "blah", ["mood.depressed"])
    judge_sentence(expert, other_note, "meh", ["mood.depressed"])
    correct(clinician, other_note, "blah", "mood.depressed")
    label_note(make_project(expert), other_note, {"blah": "mood.depressed"})
    judge_sentence(expert, write_note(make_patient(team), "FEELS MEH", read=False), "MEH", ["mood.depressed"])
    make_test_set(expert, {write_note(patient, "Well.", read=False): {}})

    assert held_out_patient_ids(False) == {patient.pk}
    assert [each.text for each in take_training_set(False).lessons] == ["FEELS MEH"]


def test_figures_lapse_when_a_test_patient_is_merged_with_a_taught_one(expert, clinician, patient, team):
    duplicate = make_patient(team)
    correct(clinician, write_note(duplicate, "Feels blah."), "blah", "mood.depressed")
    make_test_set(
        expert, {write_note(each, "Well.", read=False): {} for each in (patient, make_patient(team))}
    )
    take_training_set(False)
    before = basis_of(False).key
    merge(actor=expert, survivor=patient, duplicate=duplicate)
    assert len(frozen_test_set(False).notes) == 1
    assert basis_of(False).key != before


@pytest.mark.parametrize("why", ["research_opt_out", "restricted"])
def test_a_later_opt_out_or_restriction_leaves_both_sides(expert, clinician, patient, team, why):
    note = write_note(patient, "Feels blah.")
    judge_sentence(expert, note, "blah", ["mood.depressed"])
    correct(clinician, note, "blah", "mood.depressed")
    label_note(make_project(expert), note)
    make_test_set(expert, {write_note(make_patient(team), "Well.", read=False): {}})
    before = frozen_test_set(False)

    Patient.objects.update(**{why: True})
    assert take_training_set(False).lessons == frozen_test_set(False).notes == []
    assert frozen_test_set(False).digest != before.digest
