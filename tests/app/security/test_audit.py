import json
from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from django.urls import reverse

from clinic_app.audit import seals
from clinic_app.audit.models import AuditEntry, Event, Seal
from clinic_app.audit.verifying import problems_in_log, verify
from clinic_app.console.records.relations import remove, rewrite
from tests.builders import days_ago, make_patient, run_jobs, signed_in, write_note


@pytest.fixture(autouse=True)
def small_seals(settings, tmp_path, monkeypatch):
    settings.HOME = tmp_path
    monkeypatch.setattr(seals, "BATCH", 3)
    monkeypatch.setattr(seals, "SEALS_WITH_OPEN_GAPS", 2)


def write(*ids):
    for each in ids:
        AuditEntry.objects.create(
            id=10**9 + each, event=Event.SIGNED_IN, detail={"b": 1, "a": "é"}, synthetic=False
        )
    seals.seal_log()


def entry(number):
    return AuditEntry.objects.filter(id=10**9 + number)


def problems():
    return " ".join(problems_in_log(""))


def test_who_saw_this_patient_and_what_did_this_user_see(console, browser, patient, clinician, team):
    other, note = make_patient(team), write_note(patient, "Seen.", read=False)
    browser.get(reverse("note", args=[patient.pk, note.pk]))
    signed_in(team.duty_clinician).get(reverse("chart", args=[other.pk]))
    browser.get("/")
    url = console.post(reverse("audit_log"), {"q": patient.number.lower()}).url
    [reader] = [each for each in console.get(url).context["trail"].readers if each["user"] == clinician.pk]
    assert (reader["opened"], reader["notes"], reader["listed"], patient.number in url) == (1, 1, 1, False)
    seals.seal_log()
    trail = console.get(reverse("audit_log"), {"user": clinician.pk, "since": days_ago(0)}).context["trail"]
    assert [row["number"] for row in trail.patients] == [patient.number]
    assert "No entry matches" in console.get(reverse("audit_log"), {"until": days_ago(1)}).text


@pytest.mark.parametrize(
    ("tamper", "found"),
    [
        (lambda: rewrite(entry(2), patient_id=7), "Seal 1 of"),
        (lambda: rewrite(entry(6), detail={}), "Seal 2 of"),
        (lambda: remove(entry(3)), "Seal 1 of"),
        (lambda: write(4), "slipped in"),
        (lambda: Seal.objects.filter(number=2).delete(), "Seals 2 to 2 are missing"),
        (lambda: Seal.objects.filter(number=1).update(spans=[]), "Seal 1 of"),
        (lambda: (Seal.objects.filter(number=4).delete(), remove(entry(13)), write(14, 15, 16)), "cut off"),
    ],
)
def test_tampering_is_evident(tamper, found):
    write(1, 2, 3, *range(5, 14))
    assert problems() == ""
    tamper()
    assert found in problems()


def test_an_entry_that_commits_late_is_sealed_and_raises_no_alarm():
    write(1, 3)
    write(2)
    write(*range(4, 16))
    assert problems() == ""
    remove(entry(2))
    assert "Seal 2 of" in problems()


def test_sealing_afresh_without_the_key_is_evident(settings):
    settings.SECRET_KEY, real = "a guess", settings.SECRET_KEY
    write(1)
    settings.SECRET_KEY = real
    assert "does not match" in problems()


def test_the_command_and_the_page_report_the_same(console, patient):
    call_command("verify_audit", stdout=(printed := StringIO()))
    report = json.loads(printed.getvalue())
    assert (report["entries"], report["problems"], verify(report["head"]).problems) == (2, [], [])
    assert "Intact." in console.get(reverse("audit_integrity")).text
    rewrite(AuditEntry.objects.filter(patient_id=patient.pk), user=None)
    with pytest.raises(CommandError, match="not intact"):
        call_command("verify_audit", stdout=StringIO())
    assert "Checking" in console.post(reverse("audit_integrity"), follow=True).text
    run_jobs()
    assert "The log is not intact" in console.get(reverse("audit_integrity")).text
    assert "failed its last check" in console.get(reverse("console")).text
