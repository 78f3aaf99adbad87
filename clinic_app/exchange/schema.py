"""The plain tables and their columns, as tables.toml gives them."""

import tomllib
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

# In the order of loading, so that a row's patient and visit are there before it.
KINDS = [
    "patients",
    "periods",
    "visits",
    "ratings",
    "diagnoses",
    "medications",
    "referrals",
    "interventions",
    "notes",
]


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    label: str
    field: str
    also: list[str]
    if_named: list[str]  # Names too general to count unless the file's own name says which table it is.
    longest: int = 200
    highest: int = 0
    unnamed: bool = False  # Filled only by a mapping or another format.


@dataclass(frozen=True)
class Table:
    name: str
    kind: str
    label: str
    file_names: list[str]
    required: list[str]
    columns: dict[str, Column]
    identified_by: list[str] = field(default_factory=list)  # With the patient, for a row that has no id.

    @cached_property
    def key(self) -> str | None:
        return next((name for name, column in self.columns.items() if column.type == "key"), None)


def data_file(name: str) -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name(name).read_text(encoding="utf-8"))


def table_from(name: str, given: dict[str, Any], shared: dict[str, Any]) -> Table:
    own = given.pop("columns")
    if "patient_id" in own:
        own["patient_id"]["also"] = shared["patient_id"]["also"] + own["patient_id"]["also"]
    specs = own | {each: shared[each] for each in [*given.pop("shared"), "recorded_at", "updated_at"]}
    columns = {
        each: Column(name=each, **{"field": each, "also": [], "if_named": []} | specs[each])
        for each in dict.fromkeys([*given["required"], *specs])
    }
    return Table(name=name, kind=given.pop("kind", name), columns=columns, **given)


SPECS = data_file("tables.toml")
TABLES = {name: table_from(name, given, SPECS["shared"]) for name, given in SPECS["tables"].items()}
PLAIN_TABLES = [table for table in TABLES.values() if table.file_names]
