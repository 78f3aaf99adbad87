"""Files as people save them, documents, and the limits on archives."""

import gzip
import io
import zipfile
from datetime import date, datetime

import pytest
from django.core.management import CommandError
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook
from pypdf import PdfWriter
from pypdf.generic import ContentStream, DictionaryObject, NameObject

from clinic_app.records.models import Note, Patient, Visit
from ml_engine.files import archives, dates
from tests.import_results import counts, patient_numbered, problems, texts

TABLE = "patient_id,given_name,birth_date\n007,Zoë,1970-05-17\n"


def zipped(files):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def workbook():
    book = Workbook()
    book.active.title = "Notes"
    book.active.append(["Exported for audit"])
    sheet = book.create_sheet("Sheet2")
    for row in (["Caseload"], [], ["Patient ID", "Given name", "Birth date"], [7, "Zoë", date(1970, 5, 17)]):
        sheet.append(row)
    sheet["A4"].number_format = "000"
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def pdf(words):
    writer = PdfWriter()
    page = writer.add_blank_page(300, 300)
    font = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Helvetica"}
    fonts = {NameObject("/F"): DictionaryObject({NameObject(k): NameObject(v) for k, v in font.items()})}
    page[NameObject("/Resources")] = DictionaryObject({NameObject("/Font"): DictionaryObject(fonts)})
    content = ContentStream(None, writer)
    content.set_data(f"BT /F 12 Tf 20 200 Td ({words}) Tj ET".encode())
    page.replace_contents(content)
    writer.write(saved := io.BytesIO())
    return saved.getvalue()


SAVED = {
    "bom.csv": TABLE.encode("utf-8-sig"),
    "utf16.txt": TABLE.replace(",", "\t").encode("utf-16"),
    "windows.csv": TABLE.replace(",", ";").replace("\n", "\r\n").encode("cp1252"),
    "report.csv": f"Caseload, all teams\n\n{TABLE.upper().replace('ZOË', 'Zoë')}\n,,\nTotal,1,\n",
    "serial.csv": TABLE.replace("1970-05-17", "25705"),
    "short-year.csv": TABLE.replace("1970-05-17", "17-May-70"),
    "guarded.csv": TABLE.replace("007", '"=""007"""'),
    "book.xlsx": workbook(),
    "packed.csv.gz": gzip.compress(TABLE.encode()),
    "nested.zip": zipped({"inner.zip": zipped({"a/people.csv": TABLE, "__MACOSX/a/._people.csv": "\0"})}),
}


@pytest.mark.parametrize("name", SAVED)
def test_however_it_was_saved_the_patient_is_the_same(load, name):
    assert load({name: SAVED[name]})["rejected"] == 0
    assert list(Patient.objects.values_list("number", "given_name", "birth_date")) == [
        ("007", "Zoë", date(1970, 5, 17))
    ]


def visits_on(*days):
    return {
        "visits": "visit_id,patient_id,start\n" + "".join(f"v{n},007,{day}\n" for n, day in enumerate(days))
    }


@pytest.mark.parametrize(
    ("days", "options", "first"),
    [
        (["03/04/2024", "25/04/2024"], [], "2024-04-03"),
        (["03/04/2024 2:30 PM", "4/25/24"], [], "2024-03-04"),
        (["03.04.2024"], ["--date-order=dmy"], "2024-04-03"),
        (["04/04/2024"], [], "2024-04-04"),
        (["2024-06-30T23:30:00Z"], [], "2024-07-01"),
        (["2024-07-01T00:00:00+09:00"], [], "2024-07-01"),
    ],
)
def test_dates_are_read_in_one_order_and_in_the_sites_time_zone(
    load, two_patients, settings, days, options, first
):
    settings.TIME_ZONE = "Europe/London"
    load(visits_on(*days), *options)
    assert str(Visit.objects.earliest("start").start) == first


@pytest.mark.parametrize(
    ("days", "options", "cause"),
    [
        (["03/04/2024"], [], "03/04/2024 on line 2 could be day first or month first"),
        (["03/04/2024", "25/04/2024", "04/25/2024"], [], "on line 3 is day first but"),
        (["03/04/2024", "04/25/2024"], ["--date-order=dmy"], "04/25/2024 on line 3 cannot be day first"),
    ],
)
def test_an_order_in_doubt_is_asked_for_before_anything_loads(load, days, options, cause):
    with pytest.raises(CommandError, match=cause):
        load({"patients": TABLE} | visits_on(*days), *options)
    assert not Patient.objects.exists()


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.dates(date(1931, 1, 1), date(2030, 12, 31)),
    st.sampled_from(
        ["%d/%m/%Y", "%d.%m.%y", "%Y/%m/%d", "%d-%b-%y", "%B %d, %Y", "%Y%m%d", "%d/%m/%Y 09:30"]
    ),
)
def test_a_written_date_reads_back(day, spelling):
    assert dates.moment_in(day.strftime(spelling), dates.Order.DAY_FIRST, 2030).date() == day


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.text("0123456789/-.:+ TZMay", max_size=26))
def test_any_text_is_a_date_or_a_value_error(text):
    try:
        assert isinstance(dates.moment_in(text, dates.Order.DAY_FIRST, 2030), datetime)
    except ValueError:
        return


@pytest.mark.parametrize("text", ["May 2024", "2024", "12", "2024/25/04", "Monday", "31/02/2024"])
def test_a_part_of_a_date_is_not_completed_by_guessing(text):
    with pytest.raises(ValueError):  # noqa: PT011
        dates.moment_in(text, dates.Order.DAY_FIRST, 2030)


def test_a_zip_of_letters_is_converted_and_a_scan_is_marked(load, two_patients):
    word = '<w:document xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"><w:p><w:t>From Word.</w:t></w:p></w:document>'  # noqa: E501
    letters = {
        "a.txt": "Café text.".encode("cp1252"),
        "b.doc": rb"{\rtf1\ansi From {\b RTF} caf\'e9.\par}",
        "c.html": "<html><style>p {}</style><p>From&nbsp;HTML.</p><script>x()</script>",
        "d.docx": zipped({"word/document.xml": word}),
        "e.pdf": pdf("From PDF."),
        "f.pdf": pdf(""),
        "g.png": b"\x89PNG",
        "h.pdf": b"%PDF-1.7 cut short",
    }
    listed = [*(f"Letters\\{name}" for name in letters), "missing.txt", "../../../../patients.csv"]
    manifest = "patient_id,date,file\n" + "".join(
        f"007,2024-01-{n + 10},{name}\n" for n, name in enumerate(listed)
    )
    files = {"manifest.csv": manifest, "letters/unlisted.pdf": ""} | {
        f"letters/{n}": c for n, c in letters.items()
    }
    report = load({"letters.zip": zipped(files)})

    assert [" ".join(text.split()) for text in texts()[:5]] == [
        "Café text.",
        "From RTF café.",
        "From HTML.",
        "From Word.",
        "From PDF.",
    ]
    assert (report["notes"], Note.objects.filter(has_no_text=True).count()) == (counts(7), 2)
    assert ["damaged" in problems()[0], *("not beside the manifest" in each for each in problems()[1:])] == [
        True
    ] * 3
    assert sum(report["unused"].values()) == 1
    assert load({"again.zip": zipped(files)})["notes"] == counts(unchanged=7)
    assert patient_numbered("007").notes.count() == 7


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.zip", zipped({"b.zip": zipped({"c.zip": zipped({"d.zip": zipped({})})})}), "nested at most 3"),
        ("a.zip", zipped({"notes.csv": "0" * 3_000_000}), "500 times its size"),
        ("a.csv.gz", gzip.compress(b"0" * 3_000_000), "500 times its size"),
        ("a.zip", zipped({"../outside.csv": TABLE}), "leads outside"),
        ("a.zip", zipped({"patients.csv": TABLE})[:-30], "damaged or incomplete"),
        ("a.json", b"[" * 100_000, "nested too deeply"),
    ],
    ids=range(6),
)
def test_past_a_limit_the_import_is_refused(load, monkeypatch, name, content, cause):
    monkeypatch.setattr(archives, "RATIO_ALLOWANCE", 1 << 20)
    with pytest.raises(CommandError, match=cause):
        load({name: content})


def test_markup_in_the_text_column_is_converted(load, two_patients):
    cells = [r"{\rtf1 Low {\b mood}.}", "<p>Low <b>mood</b>.</p>", "Low\0mood.", "<5 hours of sleep."]
    rows = "".join(f"n{n},007,2024-01-06,{cell}\n" for n, cell in enumerate(cells))
    load({"notes": f"note_id,patient_id,date,text\n{rows}"})
    assert texts() == ["Low mood."] * 3 + ["<5 hours of sleep."]
