import io
import json
from threading import BoundedSemaphore

import pytest
from django.core.management import call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext

from clinic_app.api import analyze

URL = "/api/v1/analyze"
TEXT = "Seen 🙂.\r\nReports suicidal ideation. She fell at home. GAF 45."
SPANISH = "La paciente refiere tristeza desde hace varias semanas y duerme muy mal por las noches."


def test_it_answers_as_the_command_does_and_stores_nothing(api, tmp_path):
    (notes := tmp_path / "notes.jsonl").write_text(json.dumps({"id": "n", "text": TEXT}))
    call_command("analyze", notes, stdout=(printed := io.StringIO()))
    with CaptureQueriesContext(connection) as queries:
        answer = api.post(URL, {"text": TEXT}).json()
    assert answer.pop("model_version")
    assert {"id": "n", **answer} == json.loads(printed.getvalue())
    assert answer["suicidality"] == {"level": 1, "status": "present"}
    assert all(query["sql"].startswith("SELECT") for query in queries)


def test_its_codes_are_in_the_codebook(api):
    (found,) = api.post(URL, {"text": "Affect: flat", "is_form": True}).json()["factors"]
    factors = api.get("/api/v1/codebook").json()["factors"]
    assert [each["index"] for each in factors] == list(range(1, 242))
    assert found["code"] in {each["code"] for each in factors}


@pytest.mark.parametrize(
    ("text", "status", "words"),
    [("", 400, "blank"), ("Well. " * 10_000, 400, "50000"), (SPANISH, 422, "not in English")],
    ids=["empty", "long", "foreign"],
)
def test_a_text_that_cannot_be_read_is_refused_and_not_found_empty(api, text, status, words):
    response = api.post(URL, {"text": text})
    assert (response.status_code, words in response.text) == (status, True)


def test_a_busy_reader_turns_callers_away_and_is_freed_by_a_refusal(api, monkeypatch):
    monkeypatch.setattr(analyze, "ADMITTED", places := BoundedSemaphore(1))
    with places:
        busy = api.post(URL, {"text": TEXT})
    assert (busy.status_code, busy["Retry-After"]) == (429, "1")
    assert [api.post(URL, {"text": text}).status_code for text in (SPANISH, TEXT)] == [422, 200]
