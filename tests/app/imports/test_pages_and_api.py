from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.utils import timezone

from clinic_app.audit.models import AuditEntry
from clinic_app.exchange import services
from clinic_app.exchange.models import Import
from clinic_app.jobs.models import Job
from clinic_app.records.groups import diagnosis_groups
from clinic_app.records.models import Patient
from tests.api_client import api_of
from tests.builders import days_ago, make_user, run_jobs, signed_in
from tests.import_results import counts, last_import, patient_numbered

ODD_COLUMNS = "Case,Known as,Arrived in the world\n007,Okafor,03/04/1970\n"


def upload(text, name="patients.csv", field="uploads", **more):
    return {field: [SimpleUploadedFile(name, text.encode())], "team": "North", **more}


@pytest.fixture
def send(administrator):
    def post(text, name="patients.csv", *, user=administrator, **more):
        response = signed_in(user).post(
            "/imports/new/", upload(text, name, source="Main record system", **more)
        )
        run_jobs()
        return response.url

    return post


def test_a_mapping_made_on_the_page_serves_later_files_and_the_command(send, administrator, load):
    client, url = signed_in(administrator), send(ODD_COLUMNS, "export.csv")
    assert "No table of records" in client.get(url).text
    mapping = f"{url}columns/{last_import().survey['files'][0]['signature']}/?table=patients"
    assert client.post(mapping, {"patient_id": "Case", "family_name": "Case"}).status_code == 422
    client.post(
        mapping,
        {
            "patient_id": "Case",
            "family_name": "Known as",
            "birth_date": "Arrived in the world",
            "date_order": "mdy",
        },
    )
    run_jobs()
    assert not Patient.objects.exists()
    for _ in range(2):  # A double click.
        client.post(f"{url}confirm/")
    run_jobs()
    assert str(patient_numbered("007").birth_date) == "1970-03-04"
    assert not last_import().folder.exists()
    assert load({"nightly": ODD_COLUMNS.replace("007", "008")})["patients"] == counts(1)


def test_an_upload_keeps_its_files_date(send, administrator, load):
    load({"patients": "patient_id,family_name\n007,New\n"})
    signed_in(administrator).post(
        send("patient_id,family_name\n007,Old\n", file_dates=days_ago(30)) + "confirm/"
    )
    run_jobs()
    assert (last_import().state, patient_numbered("007").family_name) == ("done", "New")


def test_the_demos_imports_stay_synthetic_and_out_of_sight(send, administrator, two_patients):
    demo = make_user("administrator", synthetic=True)
    url = send("patient_id,family_name\n007,Invented\n", user=demo)
    signed_in(demo).post(f"{url}confirm/")
    run_jobs()
    invented = Patient.objects.get(synthetic=True)
    assert (invented.family_name, invented.periods.get().team.synthetic) == ("Invented", True)
    assert Patient.objects.get(number="007", synthetic=False).family_name == "Okafor"
    for each in (url, f"{url}rejects.csv", f"/api/v1/imports/{last_import().pk}"):
        assert (api_of if "api" in each else signed_in)(administrator).get(each).status_code == 404


def test_an_upload_is_refused_when_too_large_or_forged(administrator, monkeypatch):
    strict = Client(enforce_csrf_checks=True)
    strict.force_login(administrator)
    assert strict.post("/imports/new/", upload("patient_id\n1\n", source="A")).status_code == 403
    monkeypatch.setattr(services, "MAX_UPLOAD_BYTES", 100)
    assert signed_in(administrator).post("/imports/new/", upload("x" * 200)).status_code == 413
    assert (
        api_of(administrator)
        .post("/api/v1/imports", upload("x" * 200, field="files"), format="multipart")
        .status_code
        == 422
    )
    assert not Import.objects.exists()


def test_an_import_whose_job_failed_can_be_resumed(send, administrator):
    client, url = signed_in(administrator), send("patient_id\n007\n")
    client.post(f"{url}confirm/")
    Job.objects.update(failed=True)
    Import.objects.update(moved_at=timezone.now() - timedelta(minutes=5))
    assert "It stopped before the end" in client.get(url).text
    client.post(f"{url}resume/")
    run_jobs()
    assert patient_numbered("007")


def test_a_forgotten_upload_is_removed_from_the_disk(send):
    send("patient_id\n007\n")
    folder = last_import().folder
    services.discard_forgotten()
    assert folder.exists()
    Import.objects.update(moved_at=timezone.now() - timedelta(days=8))
    services.discard_forgotten()
    assert (folder.exists(), Import.objects.exists()) == (False, False)


def test_a_site_gives_its_own_code_a_group(administrator):
    client = signed_in(administrator)
    assert (
        client.post("/imports/groups/", {"system": "ICD-10", "code": "12", "group": "F32"}).status_code == 422
    )
    client.post("/imports/groups/", {"system": "ICD-10", "code": "r452", "group": "F32"})
    assert diagnosis_groups(False).of("icd10", "R45.2").icd10 == "F32"
    assert "R45.2" in client.get("/imports/groups/").text


def test_the_api_previews_imports_lists_rejects_and_undoes(administrator, clinician):
    api, table = api_of(administrator), upload("patient_id,sex\n007,f\n008,?\n", field="files", dry_run=True)
    assert api_of(clinician).get("/api/v1/imports").status_code == 403
    url = f"/api/v1/imports/{api.post('/api/v1/imports', table, format='multipart').data['id']}"
    assert api.post(f"{url}/confirm").status_code == 409
    for step, state, patients in [("", "previewed", 0), ("confirm", "done", 1), ("undo", "undone", 0)]:
        assert not step or api.post(f"{url}/{step}").status_code == 202
        run_jobs()
        shown = api.get(url).data
        assert (shown["state"], shown["report"]["patients"], shown["report"]["rejected"]) == (
            state,
            counts(1),
            1,
        )
        assert Patient.objects.filter(in_error=False).count() == patients
    assert (
        'patients.csv,3,"“?” in sex' in api.get(f"{url}/rejects", HTTP_ACCEPT="text/csv").getvalue().decode()
    )
    assert api.delete(url).status_code == 409
    events = set(AuditEntry.objects.filter(user=administrator).values_list("event", flat=True))
    assert events >= {"import_started", "import_undone", "exported", "marked_in_error"}
