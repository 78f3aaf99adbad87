import json

import pytest

from ml_engine.files import InputError
from ml_engine.reader import Reader, batch
from ml_engine.reader.batch import analyze_files


def notes_file(folder, texts):
    path = folder / "notes.jsonl"
    path.write_text("".join(json.dumps({"id": f"n{n}", "text": text}) + "\n" for n, text in enumerate(texts)))
    return path


def test_processes_give_the_same_results_in_the_same_order(tmp_path, monkeypatch):
    monkeypatch.setattr(batch, "NOTES_PER_BATCH", 2)
    path = notes_file(tmp_path, ["Low mood.", "Denies SI.", "", "She fell.", "GAF 40"] * 3)
    results = list(analyze_files([path], threads=2))
    assert [result["id"] for result in results] == [f"n{n}" for n in range(15)]
    assert results == list(analyze_files([path]))


def test_a_bad_note_or_line_is_reported_in_its_place(tmp_path):
    path = notes_file(tmp_path, ["Low mood.", " ", "Calm."])
    path.write_text("not json\n" + path.read_text())
    broken, first, empty, last = analyze_files([path])
    assert "line 1" in broken["error"]
    assert empty == {"id": "n1", "error": f"{path}, note n1: The note is empty."}
    assert first.keys() == last.keys() == {"id", "factors", "syndromes", "suicidality", "functioning"}


def test_a_failure_on_one_note_spares_its_batch_and_quotes_nothing(tmp_path, monkeypatch):
    read = Reader.read

    def fragile(self, texts):
        if "private words" in texts:
            raise ValueError("private words")
        return read(self, texts)

    monkeypatch.setattr(Reader, "read", fragile)
    good, bad = analyze_files([notes_file(tmp_path, ["Low mood.", "private words"])])
    assert good["factors"]
    assert bad == {"id": "n1", "error": "Note n1: The reader failed (ValueError)."}


def test_notes_before_an_unreadable_file_are_not_lost(tmp_path):
    results = analyze_files([notes_file(tmp_path, ["Low mood."]), tmp_path / "gone.csv"])
    assert next(results)["id"] == "n0"
    with pytest.raises(InputError, match=r"gone\.csv"):
        next(results)


def test_form_rows_are_read_as_a_form(tmp_path):
    path = tmp_path / "signs.csv"
    path.write_text("id,category,sign\nv1,Insight,fair\nv1,Insight,poor\n")
    (visit,) = analyze_files([path])
    assert [factor["code"] for factor in visit["factors"]] == ["insight.limited", "insight.poor"]
