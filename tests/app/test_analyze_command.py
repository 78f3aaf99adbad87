import json
import os
import subprocess
import sys

from tests.builders import write_note
from tests.journeys.live import MANAGE, ROOT

TEXT = "Seen 🙂.\r\nLow mood. She fell on Sunday. GAF 45."


def analyze(*arguments):
    nowhere = {"DATABASE_URL": "postgres://nobody@127.0.0.1:1/none"}
    return subprocess.run(
        [*MANAGE, "analyze", *arguments], env=os.environ | nowhere, capture_output=True, text=True
    )


def test_it_needs_no_database_and_agrees_with_the_worker(tmp_path, patient):
    path = tmp_path / "notes.jsonl"
    path.write_text(json.dumps({"id": "n1", "text": TEXT}))
    result = json.loads(analyze(path).stdout)
    assert result["functioning"]["stated_gaf"] == 45
    stored = (
        write_note(patient, TEXT).findings.exclude(code="gaf").values_list("code", "start", "end", "score")
    )
    printed = [(m["code"], m["start"], m["end"], m["score"]) for m in result["factors"] + result["syndromes"]]
    assert sorted(printed) == sorted(stored)


def test_a_bad_note_is_named_in_one_line_and_the_rest_are_read(tmp_path):
    path = tmp_path / "notes.csv"
    path.write_text("id,text\na, \nb,Low mood.\n")
    finished = analyze(path)
    assert (finished.returncode, json.loads(finished.stdout)["id"]) == (1, "b")
    [line] = finished.stderr.splitlines()
    assert "note a: The note is empty" in line


def test_a_note_in_another_language_is_refused_and_not_reported_as_empty(tmp_path):
    path = tmp_path / "nota.txt"
    path.write_text("La paciente refiere ánimo bajo y no duerme desde hace semanas. Tiene ideas de muerte.")
    finished = analyze(path)
    assert (finished.stdout, "not in English" in finished.stderr) == ("", True)


def test_the_web_process_loads_no_model_library():
    heavy = "{'torch', 'transformers', 'onnxruntime', 'sklearn', 'xgboost'}"
    script = f"import sys, clinic_app.config.wsgi; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True) == "set()\n"
