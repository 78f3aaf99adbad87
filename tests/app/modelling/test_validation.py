"""Validating, retraining and activating the reader, through its pages."""

import shutil
from dataclasses import replace
from functools import partial

import pytest
from django.conf import settings
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone

from clinic_app.alerts.models import Alert
from clinic_app.analysis import active, rereading
from clinic_app.analysis.corrections import Concept, Seen, add_finding
from clinic_app.analysis.models import Reading
from clinic_app.audit.models import AuditEntry
from clinic_app.chart.modelling.sentences import quoted
from clinic_app.jobs.models import Job
from clinic_app.records.models import Note, Patient
from clinic_app.registry.models import Kind, ModelVersion, TrainingRun
from clinic_app.registry.selectors import active_version
from clinic_app.registry.services import activate, register, roll_back
from clinic_app.validation import measuring, services
from clinic_app.validation.basis import basis_of
from clinic_app.validation.models import Instance, Measurement
from clinic_app.vocabulary.services import add_factor
from ml_engine.evaluation import reading, report
from ml_engine.evaluation.cases import reading_cases
from ml_engine.reader import SHIPPED_MODEL, Reader
from ml_engine.reader.pack import LEXICON, seal_pack
from ml_engine.reference import REFERENCES, train_and_read
from tests.api_client import api_of
from tests.builders import days_ago, make_patient, make_team, make_user, run_jobs, signed_in, write_note
from tests.label_builders import judge_sentence, label_note, make_test_set

LOCAL, DISCLOSURE = "Remains zibbly as before.", "Reports suicidal ideation."
VALIDATION = reverse("validation")


@pytest.fixture(autouse=True)
def briefly(monkeypatch):
    monkeypatch.setattr(report, "ROUNDS", 20)
    monkeypatch.setattr(reading, "reading_cases", lambda: reading_cases()[:5])
    yield
    active.loaded_reader.cache_clear()


@pytest.fixture
def console(expert):
    return signed_in(expert)


@pytest.fixture
def frozen(expert, team):
    labels = {
        f"Mood is low. {LOCAL}": {"low": "mood.depressed", "zibbly": "sleep.insomnia"},
        f"Mood is low. {DISCLOSURE}": {"low": "mood.depressed", "suicidal ideation": "suicidal.ideation"},
        "Mood is low. She fell twice last week.": {"fell": "falls:present"},
    }
    notes = [write_note(make_patient(team), text, days=100) for text in labels]
    make_test_set(expert, dict(zip(notes, labels.values(), strict=True)))
    return notes


@pytest.fixture
def measured(frozen):
    services.request_due_measuring()
    run_jobs()
    return Measurement.objects.get()


@pytest.fixture
def twin(tmp_path):
    """A version that reads as the shipped one does, with another hash."""
    folder = shutil.copytree(SHIPPED_MODEL, tmp_path / "pack")
    (folder / LEXICON).write_bytes((folder / LEXICON).read_bytes() + b" ")
    seal_pack(folder, {})
    return register(Kind.READER, folder, synthetic=False, method="Twin", data={"encoder": "as shipped"})


def compare(console, version):
    console.post(reverse("measure_version", args=[version.pk]))
    run_jobs()
    return console.get(reverse("model_version", args=[version.pk]))


def note_page(client, note):
    return client.get(reverse("note", args=[note.patient_id, note.pk]))


def codes(note):
    return set(note.findings.filter(rejected=False).values_list("code", flat=True))


def test_each_error_leads_to_its_sentence_for_those_who_may_see_the_patient(
    measured, frozen, console, expert, administrator, other_team
):
    page = console.get(VALIDATION)
    lines = {line.label: line for _, factors in page.context["tables"].categories for line in factors}
    insomnia = next(line for line in lines.values() if "sleep.insomnia" in line.url)
    assert (insomnia.missed, insomnia.row["precision"]) == (1, None)
    assert f"{insomnia.url}&outcome=missed" in page.text
    assert "zibbly" not in page.text
    assert [level for level, *_ in page.context["tables"].levels] == [
        "phrase-exact",
        "phrase-partial",
        "note",
        "patient",
    ]

    assert "zibbly" in console.get(f"{insomnia.url}&outcome=missed").text
    assert AuditEntry.objects.filter(
        user=expert, event="validation_viewed", patient_id=frozen[0].patient_id
    ).exists()
    for outsider in (administrator, make_user("expert", other_team)):
        text = signed_in(outsider).get(insomnia.url).text
        assert "zibbly" not in text
        assert "1 of these is in records that you may not read" in text
        assert api_of(outsider).get("/api/v1/measured-findings").json()["results"] == []
    assert signed_in(make_user("expert", synthetic=True)).get(insomnia.url).status_code == 404
    (missed,) = api_of(expert).get("/api/v1/measured-findings?code=sleep.insomnia").json()["results"]
    assert (missed["note"], missed["outcome"]) == (frozen[0].pk, "missed")


def test_a_finding_says_how_it_was_validated_in_a_fixed_number_of_queries(measured, browser, patient):
    def shown(text):
        note = write_note(patient, text)
        with CaptureQueriesContext(connection) as queries:
            page = note_page(browser, note).text
        return page, sum("validation_" in each["sql"] or "registry_" in each["sql"] for each in queries)

    (page, few), (longer, many) = (
        shown("Mood is low."),
        shown("Mood is low. Speech is pressured. Hears voices."),
    )
    assert "Tested here: right in 2 of 3, found 2 of 2" in page
    assert "Not validated here" not in page
    assert "Not validated here" in longer
    assert few == many


def test_a_patient_who_opts_out_leaves_the_figures_and_a_later_factor_is_not_scored(
    measured, frozen, console, expert
):
    add_factor(
        actor=expert, label="Night wandering", category="Sleep", kind="abnormal", definition="Wanders."
    )
    assert "so not measured: Night wandering" in console.get(VALIDATION).text
    Patient.objects.filter(pk=frozen[0].patient_id).update(research_opt_out=True)
    assert "has not yet been measured" in console.get(VALIDATION).text
    services.request_due_measuring()
    run_jobs()
    assert "2 notes of 2 patients" in console.get(VALIDATION).text


def test_a_factor_added_between_the_draw_and_the_labelling_is_scored(expert, patient):
    project = make_test_set(expert, {})
    added = add_factor(
        actor=expert, label="Wandering", category="Sleep", kind="abnormal", definition="Roams."
    )
    label_note(project, write_note(patient, "Wanders at night.", read=False), {"Wanders": added.code})
    assert added.code in basis_of(synthetic=False).factors


def test_labels_teach_a_candidate_that_changes_charts_only_once_activated(
    frozen, console, expert, team, patient
):
    judge_sentence(expert, write_note(make_patient(team), LOCAL), "zibbly", ["sleep.insomnia"])
    old = write_note(patient, f"{LOCAL} Seen with her son.", days=200)
    correction = {"words": "son", "start": None, "concept": Concept("dementia")}
    add_finding(actor=expert, note=old, seen=Seen(1, 0), **correction)
    api = api_of(expert)
    run = api.post("/api/v1/training-runs", {"task": "quick"}).json()
    run_jobs()
    version = api.get(f"/api/v1/training-runs/{run['id']}").json()["version"]
    comparison = api.get(f"/api/v1/models/{version}/comparison").json()
    assert comparison["objections"] == []
    assert (
        next(each for each in comparison["figures"] if each["name"] == "All factors, micro F1")["change"] > 0
    )
    assert "1 error</a> of the reader in use" in console.get(reverse("model_version", args=[version])).text
    assert codes(old) == {"dementia"}

    assert (
        api.post("/api/v1/activations", {"kind": "reader", "version": version, "seen": 0}).status_code == 201
    )
    shutil.rmtree(settings.HOME / "models", ignore_errors=True)
    run_jobs()
    assert codes(old) == {"sleep.insomnia", "dementia"}
    assert codes(write_note(make_patient(make_team("Demo", synthetic=True)), LOCAL)) == set()
    assert api.post("/api/v1/activations/roll-back", {"kind": "reader", "seen": 0}).status_code == 409
    api.post("/api/v1/activations/roll-back", {"kind": "reader"})
    run_jobs()
    assert codes(old) == {"dementia"}


def test_with_nothing_to_learn_from_the_run_says_so(console):
    console.post(reverse("retrain"), {"method": "quick"})
    run_jobs()
    assert "nothing to learn from" in console.get(reverse("models")).text
    assert not ModelVersion.objects.filter(kind=Kind.READER).exists()


class Deaf(Reader):
    """Any version but the shipped one misses suicidal ideation, and its denial."""

    def read(self, texts, *rest):
        analyses = super().read(texts, *rest)
        if self.pack.folder == SHIPPED_MODEL:
            return analyses
        return [replace(a, factors=[f for f in a.factors if "suicidal" not in f.code]) for a in analyses]


def test_a_candidate_that_finds_less_suicidality_or_fails_cases_needs_a_reason(
    frozen, twin, console, monkeypatch
):
    monkeypatch.setattr(measuring, "Reader", Deaf)
    url = reverse("model_version", args=[twin.pk])
    assert "has not been compared" in console.post(url, {"seen": 0, "reason": "Trust me"}).text
    objections = [each.text for each in compare(console, twin).context["comparison"].objections]
    assert ["less suicidality" in objections[0], "reading cases" in objections[1]] == [True, True]
    assert console.post(url, {"seen": 0}).status_code == 422
    assert active_version(Kind.READER, False) is None
    page = console.post(url, {"seen": 0, "reason": "A trial"}, follow=True)
    assert "Overruled: It finds less suicidality" in page.text


def test_a_candidate_that_loses_a_category_needs_a_reason(measured, twin, console):
    assert compare(console, twin).context["comparison"].objections == []
    candidate = Measurement.objects.exclude(pk=measured.pk).get()
    for measurement, f1 in ((measured, 0.9), (candidate, 0.88)):
        measurement.report["categories"]["Mood"] |= {"wanted": 3, "f1": [f1, 0, 1]}
        measurement.report["categories"]["Sleep"] |= {"wanted": 2, "f1": [f1, 0, 1]}
        measurement.save()
    assert "lower by more than 0.01 for: Mood." in compare(console, twin).text


def test_rereading_takes_active_patients_first_and_neither_raises_nor_ends_alerts(
    twin, console, expert, team, monkeypatch
):
    left = write_note(make_patient(team), "Seen.", days=1)
    left.patient.periods.update(end=days_ago(0))
    acknowledged = write_note(make_patient(team), DISCLOSURE, days=3)
    Alert.objects.update(
        state=Alert.State.ACKNOWLEDGED, closed_at=timezone.now(), closed_by=expert, what_was_done="Seen"
    )
    still_open, old = (write_note(make_patient(team), DISCLOSURE, days=days) for days in (2, 300))
    alerts = list(Alert.objects.order_by("pk").values_list("state", "version", "disclosures__withdrawn"))
    compare(console, twin)
    monkeypatch.setattr(active, "Reader", Deaf)
    active.loaded_reader.cache_clear()

    activate(actor=expert, kind=Kind.READER, version=twin, reason="No test set yet")
    assert "being read again" in console.get(reverse("models")).text
    rereading.queue_outdated(False)
    queue = (
        Job.objects.filter(kind=rereading.REREAD[False]).order_by("pk").values_list("subject_id", flat=True)
    )
    assert list(queue) == [still_open.pk, acknowledged.pk, old.pk, left.pk]
    run_jobs()
    rereading.reread(False, [still_open.pk])
    assert codes(old) == set()
    roll_back(actor=expert, kind=Kind.READER)
    run_jobs()
    assert codes(old) == {"suicidal.ideation"}
    assert (
        list(Alert.objects.order_by("pk").values_list("state", "version", "disclosures__withdrawn")) == alerts
    )


def test_a_damaged_reader_reads_nothing_and_is_reported_until_it_is_rolled_back(
    twin, console, expert, patient
):
    compare(console, twin)
    activate(actor=expert, kind=Kind.READER, version=twin, reason="No test set yet")
    shutil.rmtree(settings.HOME / "models")
    (settings.MEDIA_ROOT / "models" / twin.files[LEXICON]).write_text("{}")
    active.loaded_reader.cache_clear()
    note = write_note(patient, DISCLOSURE)
    assert not Reading.objects.exists()
    assert "the model in use is damaged" in console.get(reverse("models")).text
    console.post(reverse("model_go_back", args=["reader"]), {"seen": 1})
    Job.objects.update(due_at=timezone.now())
    run_jobs()
    assert codes(Note.objects.get(pk=note.pk)) == {"suicidal.ideation"}


def test_cancelled_measuring_is_not_started_again_unasked(frozen, console):
    services.request_due_measuring()
    console.post(reverse("cancel_run", args=[TrainingRun.objects.get().pk]))
    services.request_due_measuring()
    run_jobs()
    assert TrainingRun.objects.get().state == "cancelled"
    assert "Measure now" in console.get(VALIDATION).text


def test_a_reference_is_scored_beside_the_reader_on_the_part_that_it_reads(
    measured, console, expert, patient, monkeypatch
):
    judge_sentence(expert, write_note(patient, LOCAL), "zibbly", ["sleep.insomnia"])
    monkeypatch.setattr(measuring, "installed", lambda: [REFERENCES["codes"]])
    monkeypatch.setattr(measuring, "train_and_read", partial(train_and_read, quick=True))
    console.post(reverse("measure_references"))
    run_jobs()
    reference = Measurement.objects.get(system="codes")
    url = reverse("measurement", args=[reference.pk])
    assert url in console.get(VALIDATION).text
    assert "Geriatric syndromes" in console.get(url).text
    assert "factors" not in reference.report
    assert list(reference.instances.values_list("code", "outcome")) == [("falls", "missed")]


def test_attention_shades_each_word_of_the_sentence(measured):
    instance = Instance.objects.get(code="sleep.insomnia")
    instance.attention = [[13, 20, 0.2], [21, 27, 0.8]]
    assert [(each.text, each.is_marked, each.weight) for each in quoted([instance])[0].pieces] == [
        ("Remains", False, 0.25),
        (" ", False, 0),
        ("zibbly", True, 1),
        (" as before.", False, 0),
    ]


@pytest.mark.parametrize("kind", Kind.values)
def test_every_kind_has_its_page(console, kind):
    assert "None has been trained here" in console.get(reverse("model_kind", args=[kind])).text
