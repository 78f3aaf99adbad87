import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml_engine.files import InputError, decoding
from ml_engine.files.grids import grids_in
from ml_engine.files.line_breaks import Rejoiner
from ml_engine.files.notes import NoteText, read_entries, read_notes
from ml_engine.files.tables import read_rows

TEXT = 'Renée said “I’m fine”, "really";\r\nlow mood. '  # noqa: RUF001


def table(rows, **dialect):
    out = io.StringIO()
    csv.writer(out, **dialect).writerows(rows)
    return out.getvalue()


def saved(folder, name, text, encoding="utf-8"):
    path = folder / name
    path.write_bytes(text.encode(encoding))
    return path


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("n1.txt", TEXT),
        ("notes.csv", table([["id", "text"], ["n1", TEXT]])),
        ("notes.jsonl", json.dumps({"id": "n1", "text": TEXT}, ensure_ascii=False) + "\r\n\r\n"),
    ],
    ids=["txt", "csv", "jsonl"],
)
def test_text_comes_back_exactly_in_any_encoding(tmp_path, name, content, encoding):
    assert list(read_notes(saved(tmp_path, name, content, encoding))) == [NoteText("n1", TEXT)]


def test_the_first_accent_may_lie_deep_in_the_file(tmp_path, monkeypatch):
    monkeypatch.setattr(decoding, "CHUNK_BYTES", 64)
    text = "Plain words.\n" * 20 + TEXT
    assert next(read_notes(saved(tmp_path, "n.txt", text, "cp1252"))).text == text


@pytest.mark.parametrize("delimiter", ",;\t")
def test_titles_blank_rows_and_header_spelling_are_tolerated(tmp_path, delimiter):
    rows = [
        ["Notes, March; all teams"],
        [],
        ["Note ID", "Author", " TEXT "],
        ["", "", ""],
        ["n1", "Kay", TEXT],
    ]
    path = saved(tmp_path, "NOTES.CSV", table(rows, delimiter=delimiter))
    assert list(read_notes(path)) == [NoteText("n1", TEXT)]


def test_rows_carry_the_line_that_they_start_on(tmp_path):
    path = saved(tmp_path, "t.csv", 'Title\nPatientId,Comment\n1,"two\nlines"\n\n2\n')
    assert list(read_rows(path, required=["patient_id"])) == [
        (3, {"patient_id": "1", "comment": "two\nlines"}),
        (6, {"patient_id": "2", "comment": ""}),
    ]


def test_form_rows_become_one_note_for_each_visit(tmp_path):
    path = saved(
        tmp_path, "f.csv", "visit_id,category,sign\nv1,JUDGEMENT,poor\nv2,Mood,low\nv1,Hobbies,none\n"
    )
    assert list(read_notes(path)) == [
        NoteText("v1", "Judgment: poor\nHobbies: none", is_form=True),
        NoteText("v2", "Mood: low", is_form=True),
    ]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", '{"id": "1", "text": "ok"}\n{"id": \n', r"a.jsonl, line 2: .*JSON"),
        ("a.jsonl", '{"id": "1", "text": null}', "line 1: The note has no text"),
        ("a.csv", "id,text\n,Low mood", "line 2: The note has no id"),
        ("a.csv", "id,body\n1,Low mood", "columns id, text"),
        ("a.csv", "id,text,text\n1,a,b", "Two columns"),
        ("a.csv", "id,text\n1,Denies guilt, SI", "line 2: .*more cells"),
        ("a.csv", 'id,text\n1,"Low mood\n2,Calm\n', "line 2: .*quotation mark"),
        ("a.csv", "id,text\n1,Low mood.\nWants to die.\n", "line 3: .*line breaks"),
        ("a.pdf", "", "Expected a file ending in"),
    ],
)
def test_a_refusal_names_the_file_the_line_and_the_cause(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        list(read_notes(saved(tmp_path, name, content)))


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"gone\.csv: No such file"):
        list(read_notes(tmp_path / "gone.csv"))


@given(st.lists(st.text(st.sampled_from('ab ,;"\t\r\né🙂')), min_size=1, max_size=4), st.sampled_from(",;\t"))
def test_any_cells_survive_a_round_trip(tmp_path_factory, texts, delimiter):
    content = table([["id", "text"], *enumerate(texts)], delimiter=delimiter)
    path = saved(tmp_path_factory.getbasetemp(), "round_trip.csv", content)
    assert [note.text for note in read_notes(path)] == texts


@given(st.binary(max_size=60), st.sampled_from(["csv", "jsonl", "txt"]), st.sampled_from([b"", b"id,text\n"]))
def test_any_bytes_give_notes_or_a_one_line_refusal(tmp_path_factory, content, suffix, header):
    path = tmp_path_factory.getbasetemp() / f"any.{suffix}"
    path.write_bytes(header + content)
    try:
        messages = [str(entry) for entry in read_entries(path) if isinstance(entry, InputError)]
    except InputError as error:
        messages = [str(error)]
    assert all(message.startswith(str(path)) and "\n" not in message for message in messages)


@given(
    st.lists(st.text(st.sampled_from('a1 ,"\n')).map("x{}x".format), min_size=1, max_size=4),
    st.permutations(["id", "date", "text"]),
    st.sampled_from(",\t"),
)
def test_rejoining_leaves_a_well_quoted_table_alone(tmp_path_factory, texts, titles, delimiter):
    notes = [{"id": f"n{at}", "date": "2024-01-06", "text": text} for at, text in enumerate(texts)]
    rows = [[note[title] for title in titles] for note in notes]
    path = saved(tmp_path_factory.getbasetemp(), "quoted.csv", table([titles, *rows], delimiter=delimiter))
    (grid,) = grids_in(path, lambda cells: cells == titles)
    rejoiner = Rejoiner(grid, titles.index("text"), [titles.index("id")], titles.index("date"))
    assert list(rejoiner.rows()) == list(grid.rows())
