import csv
import io
import json
import re
from dataclasses import replace

import pytest
from django.core.management import call_command
from django.urls import reverse
from fhir.resources.R4B.bundle import Bundle

from clinic_app.analysis import reading
from clinic_app.audit.models import AuditEntry, Event
from clinic_app.core.errors import Refusal
from clinic_app.records.models import Note
from clinic_app.vocabulary import selectors, services
from clinic_app.vocabulary.models import CategoryName, SiteFactor
from ml_engine.codebook import FACTORS
from ml_engine.reader import Reader
from ml_engine.reader.classifier import Read
from ml_engine.reader.evidence import Finding
from tests.api_client import api_of
from tests.builders import make_team, make_user, run_jobs, signed_in, write_note

HOARDING = {
    "label": "Hoarding <level 2>",
    "category": "Appearance",
    "kind": "abnormal",
    "definition": "Keeps things.",
}
CODE, SHOWN = "site.hoarding_level_2", "Hoarding &lt;level 2&gt;"
TEXT = "She hoards jars. Affect is flat."
FLAT = FACTORS["affect.flat"]


@pytest.fixture
def editor(expert):
    return signed_in(expert)


@pytest.fixture
def hoarding(expert):
    return services.add_factor(actor=expert, **HOARDING)


def mark(browser, note, code, words="hoards"):
    sent = {"revision_number": 1, "last_correction_id": 0, "concept": code, "words": words}
    return browser.post(reverse("name_finding", args=[note.patient_id, note.pk]), sent, follow=True).text


def note_page(browser, note):
    return browser.get(reverse("note", args=[note.patient_id, note.pk])).text


def exported(browser, table):
    content = browser.post(reverse("export"), {"table": table, "suffix": "csv"}).getvalue()
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))


def test_added_factors_follow_the_241_and_no_index_ever_moves(editor, expert):
    for label in ("Hoarding", "Hoarding!!x", "囤积"):
        assert (
            editor.post(reverse("add_factor"), HOARDING | {"label": label, "seen_version": 1}).status_code
            == 302
        )
    for index in (FLAT.index, 242):
        editor.post(reverse("retire_factor", args=[index]))
    editor.post(reverse("edit_factor", args=[243]), HOARDING | {"label": "Clutter", "seen_version": 1})
    services.add_factor(actor=expert, **HOARDING | {"label": "Hoardingx"})

    factors = api_of(expert).get("/api/v1/codebook").json()["factors"]
    assert [each["index"] for each in factors] == list(range(1, 246))
    assert [each["code"] for each in factors] == [
        *FACTORS,
        "site.hoarding",
        "site.hoardingx",
        "site.244",
        "site.hoardingx245",
    ]
    assert [each["index"] for each in factors if each["retired"]] == [FLAT.index, 242]
    assert factors[242]["label"] == "Clutter"
    assert AuditEntry.objects.filter(event=Event.CODEBOOK_CHANGED, user=expert).count() == 7


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"label": "flat AFFECT"}, "already has"),
        ({"label": "Falls"}, "already has"),
        ({"label": "x" * 61}, "at most 60"),
        ({"label": "a\0"}, "Null characters"),
        ({"category": "Elsewhere"}, "valid choice"),
        ({"category": "Suicidal", "kind": "normal"}, "denial of risk"),
    ],
)
def test_a_bad_factor_is_refused_and_what_was_typed_is_kept(editor, change, cause):
    response = editor.post(reverse("add_factor"), HOARDING | change | {"seen_version": 1})
    assert (response.status_code, SiteFactor.objects.count()) == (422, 0)
    assert cause in response.text
    assert "Keeps things." in response.text


def test_a_stale_edit_is_refused(editor, hoarding):
    url = reverse("edit_factor", args=[242])
    editor.post(url, HOARDING | {"label": "First", "seen_version": 1})
    assert editor.post(url, HOARDING | {"label": "Second", "seen_version": 1}).status_code == 422
    assert SiteFactor.objects.get().label == "First"


def test_a_site_factor_works_wherever_a_factor_does(browser, clinician, patient, hoarding):
    visit = patient.visits.create(start="2024-01-05")
    note = write_note(patient, TEXT, visit=visit)
    assert f'value="{CODE}"' in note_page(browser, note)
    assert "Finding added" in mark(browser, note, CODE)
    judged = {"revision_number": 1, "last_correction_id": 0, "confirmed": f"{CODE}:4:10"}
    assert (
        "Finding confirmed"
        in browser.post(reverse("judge_finding", args=[patient.pk, note.pk]), judged, follow=True).text
    )

    for route in ("chart", "patient_summary"):
        assert SHOWN in browser.get(reverse(route, args=[patient.pk])).text
    timeline = browser.get(reverse("chart", args=[patient.pk])).context["timeline"]
    assert {row.name: row.factors[0].name for row in timeline.rows}["Appearance"] == HOARDING["label"]
    for table in ("note_vectors", "visit_vectors"):
        assert list(exported(browser, table)[0].items())[-1] == (CODE, "1")
    assert (CODE, HOARDING["label"]) in [(row["code"], row["label"]) for row in exported(browser, "findings")]

    api = api_of(clinician)
    (found,) = api.get("/api/v1/findings", {"code": CODE}).json()["results"]
    assert (found["label"], found["kind"], found["evidence"]) == (HOARDING["label"], "abnormal", "hoards")
    bundle = api.get(f"/api/v1/patients/{patient.pk}/fhir").getvalue()
    Bundle.model_validate_json(bundle)
    assert CODE in bundle.decode()
    sent = {"note": note.pk, "revision_number": 1, "last_correction": 0, "verdict": "rejected", "code": CODE}
    assert api.post("/api/v1/corrections", sent | {"start": 4, "end": 10}, format="json").status_code == 201


def test_a_retired_factor_is_not_found_or_offered_but_stored_findings_open(
    browser, clinician, editor, patient, hoarding
):
    before = write_note(patient, TEXT, days=3)
    mark(browser, before, CODE)
    for index in (FLAT.index, hoarding.index):
        editor.post(reverse("retire_factor", args=[index]))
    during = write_note(patient, TEXT, days=2)

    page = note_page(browser, before)
    assert all(each in page for each in (SHOWN, FLAT.label))
    assert not any(f'name="concept" value="{code}"' in page for code in (CODE, FLAT.code))
    assert not during.findings.filter(code=FLAT.code).exists()
    assert "has been retired" in mark(browser, during, CODE)
    assert api_of(clinician).post("/api/v1/analyze", {"text": TEXT}, format="json").json()["factors"] == []
    assert SHOWN not in browser.get(reverse("codebook")).text

    editor.post(reverse("restore_factor", args=[FLAT.index]))
    write_note(patient, "Seen today.", days=1)
    write_note(patient, TEXT)
    assert [row[FLAT.code] for row in exported(browser, "note_vectors")] == ["1", "", "0", "1"]


def test_a_site_factor_exports_as_0_only_from_a_reader_that_was_taught_it(
    browser, patient, hoarding, monkeypatch
):
    write_note(patient, TEXT, days=2)
    taught = Reader()
    taught.version, taught.classifier.site_codes = "taught", (CODE,)
    found = Read((Finding(CODE, "present", 4, 10, 0.9),))
    taught.classifier.read = lambda passages: [
        found if "hoards" in each.text else Read() for each in passages
    ]
    monkeypatch.setattr(reading, "active_reader", lambda synthetic: taught)
    write_note(patient, "Seen today.", days=1)
    write_note(patient, TEXT)
    assert [row[CODE] for row in exported(browser, "note_vectors")] == ["", "0", "1"]


@pytest.mark.parametrize("code", ["suicidal.ideation", "suicidal.denied", "homicidal.plan", "mood.suicidal"])
def test_what_risk_depends_on_cannot_be_retired(expert, code):
    with pytest.raises(Refusal, match="cannot be retired"):
        services.retire_factor(actor=expert, code=code)


def test_the_demo_and_the_real_clinic_are_apart(browser, clinician, editor, patient):
    demo = make_user("expert", make_team("Demo", synthetic=True), synthetic=True)
    added = services.add_factor(actor=demo, **HOARDING)
    services.retire_factor(actor=demo, code=FLAT.code)
    services.name_category(actor=demo, name="Vibe", category="Mood")

    assert (selectors.current_factors(False), selectors.category_names(False)) == (FACTORS, {})
    note = write_note(patient, TEXT)
    assert note.findings.filter(code=FLAT.code).exists()
    assert "not in the codebook" in mark(browser, note, added.code)
    assert api_of(clinician).get("/api/v1/findings", {"code": added.code}).status_code == 400
    assert editor.get(reverse("edit_factor", args=[added.index])).status_code == 404
    assert (
        editor.post(reverse("remove_category_name", args=[CategoryName.objects.get().pk])).status_code == 404
    )
    assert editor.post(reverse("add_factor"), HOARDING | {"seen_version": 1}).status_code == 302


def test_another_processs_change_is_seen_without_a_restart(hoarding, monkeypatch):
    assert selectors.factor_named(CODE) == hoarding.factor
    SiteFactor.objects.create(synthetic=False, index=243, code="site.new", **HOARDING)
    assert selectors.factor_named("site.new").index == 243
    SiteFactor.objects.update(label="Renamed")
    later = selectors.time.monotonic() + selectors.SECONDS_REMEMBERED
    monkeypatch.setattr(selectors.time, "monotonic", lambda: later)
    assert selectors.factor_named(CODE) == replace(hoarding.factor, label="Renamed")


def test_imported_forms_use_the_sites_category_names(editor, team, tmp_path, settings, capsys):
    settings.MEDIA_ROOT = tmp_path / "uploads"
    for name, category in [
        ("Shut-eye", "Mood"),
        ("SHUT EYE", "Sleep"),
        ("Behaviour", "Psychomotor"),
        ("Gone", "Mood"),
    ]:
        assert (
            editor.post(reverse("codebook_editor"), {"name": name, "category": category}).status_code == 302
        )
    editor.post(reverse("remove_category_name", args=[CategoryName.objects.get(key="gone").pk]))
    assert editor.post(reverse("codebook_editor"), {"name": "mood", "category": "Sleep"}).status_code == 422
    tables = {
        "patients": "patient_id\np1",
        "visits": "visit_id,patient_id,start\nv1,p1,2024-01-05",
        "signs": "visit_id,category,sign\nv1,Shut eye,poor\nv1,behaviour,restless\nv1,Gone,home",
    }
    for name, content in tables.items():
        (tmp_path / f"{name}.csv").write_text(content)
    call_command("import_records", *tmp_path.glob("*.csv"), "--team", team.name)
    assert json.loads(capsys.readouterr().out)["rejected"] == 0
    run_jobs()
    note = Note.objects.get()
    assert note.current_revision().text == "Sleep: poor\nPsychomotor: restless\nGone: home"
    assert note.findings.filter(code="sleep.insomnia").exists()


def test_definitions_name_other_factors_in_words(browser):
    assert not [each.code for each in FACTORS.values() if re.search(r"_|[a-z]\.[a-z]{3}", each.explanation)]
    page = browser.get(reverse("codebook")).text
    assert f"also set “{FACTORS['thought.auditory_hallucinations'].label}”" in page
    assert "suicidal.ideation" not in page
