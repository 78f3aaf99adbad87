"""Labels in and out as JSON Lines."""

import io
import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from django.urls import reverse
from hypothesis import given, settings
from hypothesis import strategies as st

from clinic_app.annotation.exporting import exported_lines
from clinic_app.annotation.importing import parse_line
from clinic_app.annotation.models import Project, Sheet
from clinic_app.annotation.projects import start_project
from clinic_app.audit.models import AuditEntry, Event
from clinic_app.core.errors import Refusal
from clinic_app.exchange.labels import import_labels
from clinic_app.exchange.models import Link
from ml_engine.evaluation.notes import figures, tally_of
from tests.api_client import api_of
from tests.builders import make_patient, signed_in, write_note
from tests.label_builders import label_note, make_project, make_test_set

TEXT = "🙂 Affect is flat.\r\nShe fell at home. GAF 45."
FLAT = {"code": "affect.flat", "start": 2, "end": 16}


def load(expert, *lines, project=None):
    content = "\n".join(each if isinstance(each, str) else json.dumps(each) for each in lines)
    return import_labels(actor=expert, file=io.BytesIO(content.encode()), project=project)


def run(*arguments):
    call_command(*arguments, stdout=(printed := io.StringIO()))
    return printed.getvalue()


@pytest.fixture
def note(patient):
    return write_note(patient, TEXT, read=False)


def test_an_export_can_be_analyzed_scored_and_imported_again(expert, note, tmp_path, capsys):
    project = make_project(expert)
    label_note(
        project, note, {"Affect is flat": "affect.flat", "fell": "falls:present"}, rating=40, stated_gaf=45
    )
    path = tmp_path / "labels.jsonl"
    path.write_text(exported := run("export_labels", f"--user={expert.username}", f"--project={project.pk}"))
    assert AuditEntry.objects.filter(event=Event.EXPORTED, patient_id=note.patient_id).exists()
    ours, analyzed = json.loads(exported), json.loads(run("analyze", str(path)))
    assert (analyzed["id"], analyzed.keys() <= ours.keys()) == (ours["id"], True)
    assert figures(tally_of(ours, analyzed))["factor_micro_f1"] == 1

    again = json.loads(run("import_labels", str(path), f"--user={expert.username}"))
    assert again == {"project": None, "imported": 0, "unchanged": 1}
    project.delete()
    report = json.loads(run("import_labels", str(path), f"--user={expert.username}"))
    [line] = exported_lines(expert, Project.objects.get(pk=report["project"]))
    assert json.loads(line) == ours | {"imported": True}


def test_a_models_output_may_train_but_is_no_rating_and_no_test_label(expert, note, team):
    output = {"id": note.pk, "factors": [FLAT | {"score": 0.9}], "functioning": {"severe_probability": 0.9}}
    test = start_project(actor=expert, project=Project(purpose="test"), labellers=[expert], size=1)
    with pytest.raises(Refusal, match="model's scores"):
        load(expert, output, project=test)
    assert load(expert, {"id": note.pk, "factors": [FLAT]}, project=test)["imported"] == 1
    assert test.items.get().state == "settled"

    other = write_note(make_patient(team), TEXT, read=False)
    load(expert, output | {"id": other.pk})
    assert Sheet.objects.get(item__revision__note=other).rating is None


def test_a_sources_id_finds_its_note_and_is_never_mistaken_for_ours(expert, note, team):
    other = write_note(make_patient(team), f"{TEXT} Seen alone.", read=False)
    Link.objects.create(
        source_id=1, kind="notes", key=note.pk, record_id=other.pk, patient_id=other.patient_id, sent={}
    )
    with pytest.raises(Refusal, match="more than one note"):
        load(expert, {"id": note.pk, "factors": [FLAT]})
    load(expert, {"id": note.pk, "factors": [FLAT], "text": f"{TEXT} Seen alone."})
    assert Sheet.objects.get().item.revision.note == other


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"id": "n0"}, "No note"),
        ({"text": "Other."}, "not that of the note"),
        ({"factors": [FLAT | {"end": 400}]}, "not a stretch"),
        ({"factors": [FLAT | {"code": "affect.odd"}]}, "not in the codebook"),
        ({"factors": [FLAT | {"assertion": "negated"}]}, "Only the ten syndromes"),
        ({"syndromes": [FLAT | {"code": "falls", "assertion": "maybe"}]}, "one of: present"),
        ({"factors": None, "error": "The note is not in English."}, "could not read"),
        ({"factors": [{"code": "affect.flat"}]}, "start and end"),
        ({"factors": None}, "Expected a JSON object"),
        ({"functioning": {"rating": 0}}, "1 to 100"),
    ],
)
def test_a_fault_is_named_by_line_and_nothing_is_stored(change, cause, expert, note, patient):
    good = {"id": write_note(patient, TEXT, read=False).pk, "factors": [FLAT]}
    with pytest.raises(Refusal, match=f"Line 3: .*{cause}"):
        load(expert, good, "", {"id": note.pk, "factors": []} | change)
    assert not Project.objects.exists()


def test_a_file_may_be_written_as_tables_and_people_write_them(expert, note):
    fell = {"code": "falls", "start": 23.0, "end": 27.0}
    with pytest.raises(Refusal, match="line of its own"):
        load(expert, [{"id": note.pk, "factors": []}])
    load(expert, {"id": note.pk, "syndromes": [fell], "functioning": {"rating": 40.0, "stated_gaf": 0}})
    labels = Sheet.objects.get().labels
    assert (labels.spans, labels.rating, labels.stated_gaf) == (((23, 27, "falls:present"),), 40, None)
    line = {"id": 1, "factors": [FLAT | {"assertion": "present"}], "syndromes": None, "functioning": None}
    assert parse_line(json.dumps(line)).labels.found == {"affect.flat"}


def test_an_import_replaces_nothing_and_keeps_within_bounds(expert, note, team, other_team):
    label_note(project := make_project(expert), note, {"fell": "falls:present"})
    held_out = make_patient(team)
    make_test_set(expert, {write_note(held_out, TEXT, read=False): {}})
    for each, cause in [
        (note, "replaces nothing"),
        (write_note(held_out, TEXT, read=False), "in a test set"),
        (write_note(make_patient(other_team), TEXT, read=False), "No note"),
        (write_note(make_patient(team, research_opt_out=True), TEXT, read=False), "No note"),
    ]:
        with pytest.raises(Refusal, match=cause):
            load(expert, {"id": each.pk, "factors": [FLAT]}, project=project)
    assert project.items.get().sheets.get().labels.found == {"falls:present"}
    with pytest.raises(Refusal, match="2,001 lines"):
        load(expert, *["{}"] * 2001)
    with pytest.raises(CommandError, match="no active expert"):
        run("export_labels", f"--user={team.duty_clinician.username}", f"--project={project.pk}")


def test_the_page_and_the_api_take_a_file_and_give_it_back(expert, note, patient):
    def upload(about):
        line = json.dumps({"id": about.pk, "factors": [FLAT]})
        return {"file": SimpleUploadedFile("labels.jsonl", f"{line}\r\n".encode("utf-16"))}

    browser, api = signed_in(expert), api_of(expert)
    assert "Notes imported: 1." in browser.post(reverse("import_labels"), upload(note), follow=True).text
    project = Project.objects.get().pk
    sent = upload(write_note(patient, TEXT, read=False)) | {"project": project}
    assert api.post("/api/v1/labelling/import", sent, format="multipart").json()["imported"] == 1
    exported = browser.get(reverse("export_labels", args=[project])).getvalue()
    assert exported == api.get(f"/api/v1/labelling/projects/{project}/labels.jsonl").getvalue()
    assert [json.loads(each)["factors"] for each in exported.splitlines()] == [[FLAT], [FLAT]]


KEYS = st.sampled_from(
    ["id", "factors", "syndromes", "functioning", "text", "code", "start", "end", "rating"]
)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=8,
)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.dictionaries(KEYS, JSON, max_size=3))
def test_any_line_is_understood_or_refused(fields):
    try:
        line = parse_line(json.dumps({"id": "1", "factors": []} | fields))
    except Refusal:
        return
    assert line.labels.as_json()["functioning"]["severe_probability"] is None
