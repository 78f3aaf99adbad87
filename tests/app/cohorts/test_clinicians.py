import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from clinic_app.audit.models import AuditEntry, Event
from clinic_app.core.errors import Refusal
from clinic_app.records.models import Note, Patient
from clinic_app.registry.models import Kind, ModelVersion
from clinic_app.registry.services import activate
from tests.api_client import api_of
from tests.app.cohorts.planting import PICTURES, diagnose, people, three_diagnoses, write
from tests.builders import days_ago, make_team, make_user, signed_in, write_note

MANIC = " ".join(PICTURES["F30.1"])


def listed(response):
    return response.context["patients"]


@pytest.fixture
def caseload(team, other_team):
    """One patient to list, one who opted out of research, and four who must never be listed."""
    [current, discharged], [opted_out] = people(team, 2), people(team, 1, research_opt_out=True)
    discharged.periods.update(end=days_ago(2))
    hidden = (
        people(team, 1, death_date=days_ago(1)) + people(team, 1, restricted=True) + people(other_team, 1)
    )
    return [current, opted_out, discharged, *hidden]


def test_a_clinician_sees_their_own_candidates_once_a_cohort_recruits(
    api, researcher, cohort, browser, clinician, other_team, caseload
):
    researcher.teams.add(other_team)
    url = reverse("trial_candidates", args=[cohort])
    assert browser.get(url).status_code == 404
    api.patch(f"/api/v1/cohorts/{cohort}", {"version": 1, "recruiting": True})
    assert listed(browser.get(url)) == caseload[:1]
    assert (
        AuditEntry.objects.filter(user=clinician, event=Event.PATIENT_LISTED).get().patient_id
        == caseload[0].pk
    )
    found = api_of(clinician).get(f"/api/v1/cohorts/{cohort}/candidates").json()["results"]
    assert found == [{"patient": caseload[0].pk}]
    assert api.get(f"/api/v1/cohorts/{cohort}/candidates").status_code == 403


def test_written_but_not_coded_is_care_so_an_opt_out_hides_nobody(browser, clinician, team, caseload):
    coded, denied = people(team, 2)
    diagnose([coded], "E885.9", "icd9")
    write(
        [(denied, days_ago(4), "No falls.")]
        + [(each, days_ago(4), "She fell at home yesterday.") for each in [*caseload, coded]]
    )
    response = browser.get(reverse("uncoded_syndromes"))
    assert listed(response) == caseload[:2]
    assert "at home yesterday" in response.text
    assert listed(browser.get(reverse("uncoded_syndromes"), {"syndrome": "dementia"})) == []
    found = api_of(clinician).get("/api/v1/uncoded-syndromes", {"team": team.pk}).json()["results"]
    assert found == [{"patient": each.pk, "syndromes": ["falls"]} for each in caseload[:2]]


def test_paging_meets_each_uncoded_patient_once(browser, clinician, team, monkeypatch):
    monkeypatch.setattr("clinic_app.cohorts.case_finding.FIRST_STRETCH", 2)
    monkeypatch.setattr("clinic_app.cohorts.case_finding.CONFIRMED_AT_ONCE", 2)
    monkeypatch.setattr("clinic_app.chart.cohorts.case_finding.PATIENTS_A_PAGE", 4)
    monkeypatch.setattr("clinic_app.api.case_finding.NumberedPages.page_size", 7)
    everyone = people(team, 15)
    write([(each, days_ago(4), "She fell at home yesterday.") for each in everyone[3:]])
    diagnose(everyone[5:7], "E885.9", "icd9")
    Note.objects.filter(patient__in=everyone[8:10]).update(in_error=True)
    wanted = [*everyone[3:5], everyone[7], *everyone[10:]]

    first = browser.get(reverse("uncoded_syndromes"))
    assert f"?after={wanted[3].pk}" in first.text
    last = browser.get(reverse("uncoded_syndromes"), {"after": wanted[3].pk})
    assert (listed(first) + listed(last), last.context["following"]) == (wanted, None)
    api = api_of(clinician)
    first = api.get("/api/v1/uncoded-syndromes").json()
    last = api.get(first["next"]).json()
    assert [each["patient"] for each in first["results"] + last["results"]] == [each.pk for each in wanted]
    assert last["next"] is None


def test_the_prompt_comes_when_the_picture_departs_and_goes_when_it_no_longer_does(
    browser, clinician, patient
):
    def is_prompted():
        return (
            "Consider a structured rating of mania" in browser.get(reverse("chart", args=[patient.pk])).text
        )

    write_note(patient, MANIC, days=91)
    diagnose([patient], "296.32", "icd9")
    assert not is_prompted()
    write_note(patient, MANIC, days=9)
    write_note(patient, "Slept well.", days=5)
    assert is_prompted()
    symptoms = api_of(clinician).get(f"/api/v1/patients/{patient.pk}/symptoms").json()
    assert symptoms["suggested_assessments"] == ["a structured rating of mania"]
    assert [day["scores"]["mania"] for day in symptoms["days"]] == [None, 4, 4]
    diagnose([patient], "F31.1")
    assert not is_prompted()
    patient.diagnoses.filter(code="F31.1").update(in_error=True)
    write_note(patient, "Mood is euthymic.")
    assert not is_prompted()


def test_an_unread_or_silent_day_has_no_score_and_queries_do_not_grow(browser, patient):
    def page():
        with CaptureQueriesContext(connection) as queries:
            response = browser.get(reverse("symptoms", args=[patient.pk]))
        return response, len(queries)

    write_note(patient, "Mood is depressed.", days=3)
    page()
    _, few = page()
    write((patient, days_ago(10 + n), MANIC) for n in range(8))
    write_note(patient, MANIC, read=False)
    response, many = page()
    assert many == few
    assert response.context["course"].days[0].scores == {
        "depression": 1,
        "mania": None,
        "positive": None,
        "negative": None,
    }
    assert "Some notes have not been read" in response.text


def test_resemblance_shows_only_once_fitted_here_and_switched_on(team, browser, administrator, analyse):
    groups = three_diagnoses(team)
    patient = groups["F32.1"][0]
    demo_team = make_team("Demo", synthetic=True)
    [invented] = people(demo_team, 1)
    write(
        [
            (patient, days_ago(1), MANIC),
            (patient, days_ago(2), "Mood is euthymic."),
            (invented, days_ago(1), MANIC),
        ]
    )
    url = reverse("symptoms", args=[patient.pk])
    analyse("profile")
    assert "Resembl" not in browser.get(url).text

    version = ModelVersion.objects.get(kind=Kind.PROFILE)
    activate(actor=administrator, kind=Kind.PROFILE, version=version)
    response = browser.get(url)
    manic, well, *_ = response.context["course"].days
    assert max(manic.resemblance, key=manic.resemblance.get) == "Mania"
    assert sum(manic.resemblance.values()) == pytest.approx(1)
    assert well.resemblance == {}
    assert "speech.pressured" in [
        each.code for each in response.context["evidence"].resemblance()[1].findings
    ]
    demo = signed_in(make_user("clinician", demo_team, synthetic=True))
    assert "Resembl" not in demo.get(reverse("symptoms", args=[invented.pk])).text

    activate(actor=administrator, kind=Kind.PROFILE, version=None)
    assert "Resembl" not in browser.get(url).text
    Patient.objects.filter(pk=patient.pk).update(research_opt_out=True)
    with pytest.raises(Refusal, match="withdrawn"):
        activate(actor=administrator, kind=Kind.PROFILE, version=version)
