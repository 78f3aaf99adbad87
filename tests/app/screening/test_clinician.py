import json

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from fhir.resources.R4B.bundle import Bundle

from clinic_app.alerts.models import Alert
from clinic_app.audit.models import AuditEntry, Event
from clinic_app.exports.fhir import bundle
from clinic_app.exports.fhir.elements import ESTIMATE
from clinic_app.exports.fhir.questionnaire import questionnaires
from clinic_app.screening.models import Questionnaire
from tests.api_client import api_of
from tests.app.screening.taking import (
    absent,
    complete,
    item_on,
    latest,
    page_of,
    press,
    psychotic,
    reply,
    start_on_phone,
    start_rating,
)
from tests.builders import make_patient, make_user, signed_in

RESEMBLANCE = "Resemblance to the schizophrenia-spectrum group"


def confirm(browser, **changed):
    ratings = {
        f"rating-{item}": "skip" if value is None else value
        for item, value in (latest().reported | changed).items()
    }
    return browser.post(page_of("confirm_questionnaire"), ratings, follow=True)


def from_api(user):
    return api_of(user).get(f"/api/v1/questionnaires/{latest().pk}").json()


def test_a_rating_ends_with_its_path_its_uncertainty_and_what_it_rests_on(browser, clinician, patient):
    page = complete(browser, start_rating(browser, patient), psychotic)
    for words in (
        RESEMBLANCE,
        "95% range",
        "mostly non-psychotic bipolar",
        "Cannot distinguish",
        "Only 3 of the 49",
    ):
        assert words in page.text
    assert [each.item.id for each in page.context["result"].entries] == latest().result["path"]
    assert RESEMBLANCE in browser.get(reverse("chart", args=[patient.pk])).text
    shown = from_api(clinician)
    assert shown["stage1"]["low"] < shown["stage1"]["probability"] < shown["stage1"]["high"]
    assert (shown["stage2"]["verdict"], shown["stage2"]["probability"]) == ("at_chance", None)
    assert (shown["suicidal_thoughts"], patient.diagnoses.count()) == ("denied", 0)


@pytest.mark.parametrize(
    ("rule", "headline"),
    [
        (absent, "No psychotic symptoms reported"),
        (lambda item: 6 if item.id == "bprs7" else psychotic(item), "Cannot distinguish"),
        (lambda item: None, "Incomplete"),
    ],
)
def test_a_result_without_an_estimate_has_no_number_anywhere(browser, clinician, patient, rule, headline):
    page = complete(browser, start_rating(browser, patient), rule)
    assert headline in page.text
    assert "95% range" not in page.text
    stage = from_api(clinician)["stage1"]
    assert (stage["headline"], stage["probability"]) == (headline, None)


def test_a_self_report_gives_an_estimate_only_once_confirmed(link, browser, clinician):
    complete(*start_on_phone(link), psychotic)
    reported = latest().reported
    assert page_of("questionnaire") in browser.get(reverse("outstanding_questionnaires")).text
    assert "95% range" not in browser.get(page_of("questionnaire")).text
    assert from_api(clinician)["stage1"]["probability"] is None
    assert RESEMBLANCE in confirm(browser).text
    assert (latest().rated_by, latest().reported) == (clinician, reported)
    assert "no longer awaiting confirmation" in confirm(browser).text
    assert page_of("questionnaire") not in browser.get(reverse("outstanding_questionnaires")).text


def test_a_changed_rating_brings_up_further_items_and_keeps_the_patients_answer(link, browser):
    complete(*start_on_phone(link), absent)
    page = confirm(browser, saps8=4, safety=2)
    assert item_on(page).id not in latest().reported
    assert (latest().result, Alert.objects.count()) == (None, 1)
    assert RESEMBLANCE in complete(browser, page, absent).text
    assert (latest().reported["saps8"], latest().ratings["saps8"]) == (0, 4)


def test_two_tabs_keep_to_their_own_patients(browser, patient, team):
    other = make_patient(team)
    first, second = start_rating(browser, patient), start_rating(browser, other)
    reply(browser, first, 2)
    reply(browser, second, 0)
    assert [each.questionnaires.get().ratings for each in (patient, other)] == [{"safety": 2}, {"safety": 0}]
    assert Alert.objects.get().patient == patient
    crossed = reverse("questionnaire", args=[patient.pk, other.questionnaires.get().pk])
    assert browser.get(crossed).status_code == 404


def test_a_double_click_starts_one_and_a_finished_one_cannot_be_changed(browser, patient):
    _, first = start_rating(browser, patient), start_rating(browser, patient)
    complete(browser, first, psychotic)
    ratings = latest().ratings
    assert "was not saved" in press(browser, first, item=latest().result["path"][1], skip=1).text
    assert Questionnaire.objects.get().ratings == ratings


def test_a_result_entered_in_error_leaves_the_chart_and_the_api(browser, clinician, patient):
    complete(browser, start_rating(browser, patient), psychotic)
    browser.post(page_of("questionnaire_error"), {"seen_version": 1, "reason": "Wrong patient"})
    for url in (reverse("chart", args=[patient.pk]), page_of("questionnaire")):
        assert RESEMBLANCE not in browser.get(url).text
    assert api_of(clinician).get("/api/v1/questionnaires").json()["results"] == []


def test_reads_are_scoped_and_audited(browser, clinician, patient, other_team):
    start_rating(browser, patient)
    reads = AuditEntry.objects.filter(event=Event.QUESTIONNAIRE_VIEWED, patient_id=patient.pk)
    before = reads.count()
    assert browser.get(page_of("questionnaire")).status_code == 200
    assert from_api(clinician)["stage1"] is None
    assert reads.count() == before + 2
    stranger = make_user("clinician", other_team)
    assert signed_in(stranger).get(page_of("questionnaire")).status_code == 404
    assert not signed_in(stranger).get(reverse("outstanding_questionnaires")).context["page"]
    assert api_of(stranger).get(f"/api/v1/questionnaires/{latest().pk}").status_code == 404


def test_the_api_issues_and_revokes_a_link(contacts, clinician, patient, team, settings):
    settings.STAFF_URL, settings.PATIENT_URL = "https://staff.test", "https://clinic.test"
    api = api_of(clinician)
    issued = api.post("/api/v1/questionnaires", {"patient": patient.pk}).json()
    assert issued["link"].startswith("https://clinic.test/q/")
    assert "link" not in from_api(clinician)
    reply(*start_on_phone(issued["link"]), None)
    revoked = api.post(f"/api/v1/questionnaires/{issued['id']}/revoke").json()
    assert (revoked["step"], revoked["suicidal_thoughts"]) == ("revoked", "not_answered")
    assert revoked["answers"][0]["reported"] is None
    assert api.post("/api/v1/questionnaires", {"patient": patient.pk, "days": 15}).status_code == 400
    assert api_of(make_user("expert", team)).post("/api/v1/questionnaires", {}).status_code == 403


def test_queries_do_not_grow_with_the_questionnaires(browser, clinician, patient):
    api = api_of(clinician)

    def queries_after(count):
        for _ in range(count):
            reply(browser, start_rating(browser, patient), 0)
        with CaptureQueriesContext(connection) as queries:
            for name in ("chart", "questionnaires"):
                browser.get(reverse(name, args=[patient.pk]))
            browser.get(reverse("outstanding_questionnaires"))
            api.get("/api/v1/questionnaires")
        return len(queries)

    assert queries_after(1) == queries_after(3)


def test_fhir_keeps_answers_ratings_and_the_estimate_apart(link, browser, patient, monkeypatch):
    monkeypatch.setattr(bundle, "RESOURCES", [bundle.RESOURCES[0], questionnaires])
    phone, first = start_on_phone(link)
    reply(phone, first, 2)
    complete(phone, reply(phone, first, None), psychotic)
    confirm(browser)
    text = b"".join(bundle.bundle_of(patient))
    Bundle.model_validate_json(text)
    _, reported, rated, stage1, stage2, disclosure = (each["resource"] for each in json.loads(text)["entry"])
    assert ("source" in reported, "source" in rated, "answer" in reported["item"][0]) == (True, False, False)
    assert stage1["code"]["coding"][0]["system"] == ESTIMATE
    assert stage1["valueQuantity"]["value"] == latest().result["stage1"]["probability"]
    assert (stage2["dataAbsentReason"]["text"], "valueQuantity" in stage2) == ("Cannot distinguish", False)
    assert disclosure["valueBoolean"]
