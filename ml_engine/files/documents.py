"""The text of a letter or report. Each format's library is loaded when a file first needs it."""

import logging
import re
from pathlib import Path

from ml_engine.files.archives import check_package
from ml_engine.files.decoding import InputError, read_lines

MAX_DOCUMENT_BYTES = 50 << 20
MAX_PAGES = 1000
# A scanner stamps a page number or a fax header on its picture; that is not the letter's text.
MIN_WORDS_ON_A_SCANNED_PAGE = 25
PICTURES = {".png", ".jpg", ".jpeg", ".tif", ".tiff", ".gif", ".bmp"}
PLAIN = {".txt", ".text", ".md", ""}
HTML = {".html", ".htm", ".xhtml"}
SUFFIXES = PICTURES | PLAIN | HTML | {".pdf", ".docx", ".rtf"}
MARKUP = re.compile(
    r"\s*(?:(?P<rtf>\{\\rtf)|<(?:!doctype|html|body|div|p|span|table|h\d|b)[\s>])", re.IGNORECASE
)

# Its warnings quote the document.
logging.getLogger("pypdf").setLevel(logging.CRITICAL)


def text_of(path: Path) -> str | None:
    """None for a scan or other picture. Content decides before the name, as many a .doc is really RTF."""
    if path.stat().st_size > MAX_DOCUMENT_BYTES:
        raise InputError(path, f"The document is over the limit of {MAX_DOCUMENT_BYTES >> 20} MB.")
    suffix = path.suffix.lower()
    with path.open("rb") as file:
        start = file.read(20).lstrip(b"\xef\xbb\xbf \r\n").lower()
    try:
        if start.startswith(b"%pdf"):
            return from_pdf(path)
        if start.startswith(b"{\\rtf"):
            return from_rtf("".join(read_lines(path)))
        if suffix == ".docx":
            return from_docx(path)
        if suffix in HTML or start.startswith((b"<!doctype html", b"<html")):
            return from_html("".join(read_lines(path)))
    except InputError:
        raise
    except Exception as error:  # A damaged document fails in many ways, none of them ours.
        raise InputError(path, "The document is damaged or has a password.") from error
    if suffix in PLAIN:
        return "".join(read_lines(path))
    if suffix in PICTURES:
        return None
    raise InputError(path, "The document is not plain text, RTF, HTML, DOCX, PDF or a picture.")


def without_markup(text: str) -> str | None:
    """Many record systems keep a note's RTF or HTML in the column that is meant for its text."""
    if not (start := MARKUP.match(text)):
        return text
    try:
        return from_rtf(text) if start["rtf"] else from_html(text)
    except Exception as error:
        raise InputError("", "The note's RTF or HTML is damaged.") from error


def from_pdf(path: Path) -> str | None:
    """A PDF with any scanned page counts as a scan: reading a part would pass for reading it all."""
    from pypdf import PdfReader

    pages = PdfReader(path).pages
    if len(pages) > MAX_PAGES:
        raise InputError(path, f"The document is over the limit of {MAX_PAGES:,} pages.")
    texts = [page.extract_text() for page in pages]
    for page, text in zip(pages, texts, strict=True):
        if len(text.split()) < MIN_WORDS_ON_A_SCANNED_PAGE and len(page.images):
            return None
    return tidied("\n".join(texts))


def from_rtf(markup: str) -> str | None:
    from striprtf.striprtf import rtf_to_text

    text = rtf_to_text(markup, errors="replace")
    # RTF writes a character beyond the first plane as two UTF-16 units.
    return tidied(text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))


def from_docx(path: Path) -> str | None:
    import docx2txt

    check_package(path, limit=MAX_DOCUMENT_BYTES * 2)
    return tidied(docx2txt.process(path))


def from_html(markup: str) -> str | None:
    from inscriptis import get_text

    return tidied(get_text(markup))


def tidied(text: str) -> str | None:
    return re.sub(r"\n{3,}", "\n\n", "\n".join(line.strip() for line in text.splitlines())).strip() or None
