"""The one shape that every format is read into."""

from dataclasses import dataclass, field
from hashlib import blake2b
from typing import Any

from clinic_app.records.models import searchable

# Past this many, an import's problems are counted but not listed.
MAX_LISTED_PROBLEMS = 100_000
MAX_LISTED_CELL = 32_000
IDENTITY = ("family_name", "given_name", "birth_date", "sex")
NO_TEXT = "[A scan or attachment with no text. See the original in the source system.]"


@dataclass(slots=True)
class Row:
    kind: str
    key: str
    patient: str
    visit: str | None  # None where the file has no such column.
    # By our field names, with dates in ISO form. A column that the file lacks is absent.
    values: dict[str, Any]
    file: str
    line: int
    as_of: str
    # Fields that another row names, as a Medication names a MedicationRequest's drug.
    lookups: dict[str, str] = field(default_factory=dict)

    def as_cells(self) -> dict[str, Any]:
        ids = {"id": self.key, "patient_id": self.patient, "visit_id": self.visit}
        return listable(ids | self.values)


def listable(cells: dict[str, Any]) -> dict[str, Any]:
    return {name: storable(str(value))[:MAX_LISTED_CELL] for name, value in cells.items() if value}


def storable(text: str) -> str:
    return text.replace("\0", "").encode(errors="replace").decode()


def digest_of(text: str) -> str:
    return blake2b(text.encode(errors="replace"), digest_size=16).hexdigest()


def stamp_of(values: dict[str, Any]) -> str:
    """When the source says that it last wrote the row, in a form that sorts."""
    return values.get("updated_at") or values.get("recorded_at") or ""


def differs(one: dict[str, Any], other: dict[str, Any], *names: str) -> bool:
    pairs = ((str(one.get(name) or ""), str(other.get(name) or "")) for name in names)
    return any(a and b and searchable(a) != searchable(b) for a, b in pairs)


def names_another_person(known: dict[str, Any], sent: dict[str, Any]) -> bool:
    """People marry and birth dates get corrected, but both at once suggests a reused id.

    So does a wholly new name, in a file that may have no birth dates to tell by.
    """
    if differs(known, sent, "birth_date"):
        return differs(known, sent, "family_name", "given_name", "sex")
    return differs(known, sent, "family_name") and differs(known, sent, "given_name")
