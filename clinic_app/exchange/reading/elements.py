"""Reading FHIR's data types."""

import base64
import re
from email.message import Message
from mimetypes import guess_extension
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import unquote

from clinic_app.core.errors import Refusal
from clinic_app.exchange.reading.cells import note_text
from clinic_app.exchange.reading.manifests import document_text
from clinic_app.exchange.rows import NO_TEXT, digest_of, storable
from ml_engine.files.documents import SUFFIXES

Element = dict[str, Any]
# Python knows these only where the system has a table of types.
SUFFIX_OF_TYPE = {
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document": ".docx",
    "application/rtf": ".rtf",
    "text/rtf": ".rtf",
    "application/xhtml+xml": ".html",
}


def at(element: Any, *path: str) -> Any:
    """The value at the path, taking the first of each list on the way."""
    for name in path:
        element = (element or {}).get(name)
        element = next(iter(element), None) if isinstance(element, list) else element
    return element


def words_of(concept: Element | None) -> str:
    codings = (concept or {}).get("coding") or []
    shown = next((each["display"] for each in codings if each.get("display")), "")
    return at(concept, "text") or shown or at(concept, "coding", "code") or ""


def conditional(kind: str, system: str | None, value: str) -> str:
    """A digest, since an identifier may be a national one that we have no reason to keep."""
    return f"{kind}?{digest_of(f'{kind}|{system or str()}|{value}')}"


def reference_to(kind: str, reference: Element | None) -> str:
    """`Type/id` for a relative or absolute reference. Other forms are resolved when all files are read."""
    text = storable(at(reference, "reference") or "")
    if not text and (value := at(reference, "identifier", "value")):
        return conditional(kind, at(reference, "identifier", "system"), value)
    if match := re.fullmatch(r"(?:.*/)?(\w+)\?(?:identifier=([^&]*)|_id=([^&]*))", text):
        system, _, value = unquote(match[2] or "").rpartition("|")
        return f"{match[1]}/{match[3]}" if match[3] else conditional(match[1], system, value)
    if match := re.fullmatch(r"(?:.*/)?([A-Z]\w+/[^/]+)", re.sub("/_history/.*", "", text)):
        return match[1]
    return text


def key_in(kind: str, reference: Element | None) -> str:
    return reference_to(kind, reference).removeprefix(f"{kind}/")


def attachment_text(attachment: Element) -> str:
    try:
        content = base64.b64decode("".join(attachment["data"].split()), validate=True)
    except ValueError:
        raise Refusal("The attachment is not valid base64.") from None
    header = Message()
    header["Content-Type"] = attachment.get("contentType") or "text/plain"
    media_type = header.get_content_type()
    if media_type == "text/plain" and not content.startswith((b"{\\rtf", b"%PDF")):
        try:
            return note_text(content.decode(header.get_content_charset("utf-8")).removeprefix("\ufeff"))
        except (UnicodeError, LookupError):
            pass  # The charset was not stated truly; it is found as for any file.
    suffix = SUFFIX_OF_TYPE.get(media_type) or guess_extension(media_type)
    if suffix not in SUFFIXES and not content.startswith((b"{\\rtf", b"%PDF")):
        return NO_TEXT
    with TemporaryDirectory() as folder:
        path = Path(folder, f"attachment{suffix}")
        path.write_bytes(content)
        return document_text(path)
