"""A site's own wording and forms."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from clinic_app.jobs.models import Job
from clinic_app.screening import editions, refits, services
from clinic_app.screening.models import BankEdition, Questionnaire, Refit
from ml_engine.screener import validation
from ml_engine.screener.bank import SHIPPED_BANK
from tests.app.screening.taking import (
    absent,
    complete,
    issue,
    latest,
    page_of,
    psychotic,
    reply,
    start_on_phone,
    start_rating,
)
from tests.builders import make_patient, make_user, run_jobs, signed_in
from tests.engine.screener.invented import invented_people, write_ratings

OWN_BANK = SHIPPED_BANK.read_text().replace('version = "1"', 'version = "ours"')
FORMS_PAGE = reverse("questionnaire_forms")


@pytest.fixture(autouse=True)
def few_splits(monkeypatch):
    monkeypatch.setattr(validation, "SPLITS_A_ROUND", 2)


def load(console, text):
    upload = SimpleUploadedFile("bank.toml", text.encode() if isinstance(text, str) else text)
    return console.post(reverse("questionnaire_banks"), {"bank": upload}, follow=True)


def refit(console, path=None, **fields):
    given = (
        {"origin": "file", "ratings": SimpleUploadedFile("r.csv", path.read_bytes())}
        if path
        else {"origin": "sessions"}
    )
    return console.post(
        FORMS_PAGE, {"source": "Invented", "method": "sequential"} | given | fields, follow=True
    )


def test_a_session_ends_on_the_wording_that_it_began_with(link, console, browser, patient):
    phone, first = start_on_phone(link)
    load(console, OWN_BANK.replace("Have you", "<i>Did</i> you"))
    assert "Have you" in reply(phone, first, 0).text
    assert "&lt;i&gt;Did&lt;/i&gt; you" in start_on_phone(issue(browser, patient))[1].text
    assert [each.bank.version for each in Questionnaire.objects.order_by("pk")] == ["1", "ours"]
    assert editions.in_use(synthetic=True)[0].version == "1"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (OWN_BANK.replace("[items.safety]", "[items.other]"), "needs an item"),
        (SHIPPED_BANK.read_text() + "\n", "already has the version"),
        (b"\xff\xfe", "UTF-8"),
        (b" " * (2**20 + 1), "up to 1 MB"),
    ],
    ids=["unsafe", "same version", "not text", "large"],
)
def test_a_faulty_bank_changes_nothing(console, text, cause):
    assert cause in load(console, text).text
    assert BankEdition.objects.get().added_by is None


def test_a_bank_that_the_forms_do_not_fit_allows_only_the_full_bank(console, browser, patient):
    head, *items = OWN_BANK.split("[items.")
    small = "[items.".join(
        [head, *(each for each in items if each.startswith(("safety", "saps7]", "bprs3]")))]
    )
    assert "do not fit this bank" in load(console, small).text
    assert "only the full bank" in start_rating(browser, patient).text
    assert "Ratings recorded" in complete(browser, start_rating(browser, patient, whole=1), absent).text
    browser.post(
        page_of("diagnose_questionnaire"), {"diagnosis": "bipolar", "seen_version": latest().version}
    )
    assert latest().diagnosis == "bipolar"
    console.post(reverse("use_bank", args=[BankEdition.objects.get(version="1").pk]))
    assert "Question 1 of about" in start_rating(browser, patient).text


def test_a_colleagues_change_to_the_contacts_is_not_overwritten_unseen(contacts, console):
    def save(text):
        return console.post(
            reverse("questionnaire_settings"), {"crisis_contacts": text, "readers": "We", "seen_version": 1}
        )

    assert [save(text).status_code for text in (" ", "First", "Second")] == [422, 302, 422]
    assert editions.setup_of(False).crisis_contacts == "First"


@pytest.mark.parametrize("method", ["sequential", "trees"])
def test_forms_refitted_from_a_file_are_used_only_once_chosen(console, browser, patient, tmp_path, method):
    path = write_ratings(tmp_path / "r.csv", invented_people(schizophrenia=15, bipolar=15, signal=3))
    assert "0% done" in refit(console, path, method=method, psychotic_comparison="on").text
    assert "0% done" in console.get(reverse("refit_progress")).text
    begun = start_rating(browser, patient, whole=1)
    run_jobs()
    edition = Refit.objects.get(people=[]).forms
    assert console.get(reverse("refit_progress"))["HX-Refresh"]
    assert editions.in_use(False)[1] != edition
    assert "Too few people to validate" in console.get(reverse("forms_report", args=[edition.pk])).text
    console.post(reverse("use_forms", args=[edition.pk]))
    page = complete(browser, start_rating(browser, patient), psychotic)
    assert "Estimated probability of schizophrenia or schizoaffective disorder" in page.text
    assert "Only 3 of the 49" not in page.text
    assert Questionnaire.objects.get(pk=begun.context["questionnaire"].pk).forms != edition
    assert console.get(reverse("download_forms", args=[edition.pk])).json()["version"] == edition.name


def test_the_demos_forms_never_reach_the_real_clinic(console, tmp_path):
    demo = signed_in(make_user("administrator", synthetic=True))
    refit(demo, write_ratings(tmp_path / "r.csv", invented_people(schizophrenia=10, bipolar=10)))
    run_jobs()
    edition = Refit.objects.get().forms
    demo.post(reverse("use_forms", args=[edition.pk]))
    assert "Fitted in the demo clinic" in demo.get(reverse("questionnaire_report")).text
    assert console.post(reverse("use_forms", args=[edition.pk])).status_code == 404
    assert editions.in_use(False)[1] == editions.shipped_forms(False)


def test_only_each_patients_latest_diagnosed_full_bank_session_is_fitted_to(console, clinician, team):
    def session(patient, person, whole_bank=True, **fields):
        started = services.start_rating(actor=clinician, patient=patient, whole_bank=whole_bank)
        finished = {"step": "finished", "rated_by": clinician, "finished_at": started.started_at}
        services.save(
            started, **finished | {"ratings": person.answers, "diagnosis": person.diagnosis} | fields
        )

    people = invented_people(schizophrenia=10, bipolar=10)
    patients = [make_patient(team) for _ in people]
    session(patients[0], people[-1])
    for left_out in ({"whole_bank": False}, {"diagnosis": ""}, {"diagnosis": "other"}, {"in_error": True}):
        session(make_patient(team), people[0], **left_out)
    assert "There are 0 with schizophrenia" in refit(console).text
    for patient, person in zip(patients, people, strict=True):
        session(patient, person)
    refit(console)
    assert (
        sorted(diagnosis for diagnosis, _ in Refit.objects.get().people)
        == ["bipolar"] * 10 + ["schizophrenia"] * 10
    )
    assert refits.diagnosed_sessions(editions.in_use(synthetic=True)[0]) == {}
    Job.objects.update(failed=True)
    assert "Invented” failed" in console.get(FORMS_PAGE).text


def test_a_faulty_file_is_refused_with_its_line(console, tmp_path):
    (path := tmp_path / "r.csv").write_text("person_id,diagnosis,saps1\na,bipolar,0\nb,bipolar,9\n")
    assert "Line 3: saps1 must be a number from 0 to 5" in refit(console, path).text
    assert not Refit.objects.exists()
