"""OMOP CDM tables, turned into the cells of the plain tables."""

from typing import Any

from clinic_app.core.errors import Refusal
from clinic_app.exchange.reading.cells import CHOICES, DATE_TYPES, MISSING, coded, squeezed
from clinic_app.exchange.reading.intake import Intake, Origin
from clinic_app.exchange.rows import storable
from clinic_app.exchange.schema import TABLES, data_file

CDM = data_file("omop.toml")


def table_with(titles: list[str]) -> str | None:
    """The CDM table's name; empty for a CDM table that is not used; None for any other header."""
    names = {title.lower() for title in titles}
    known = [name for name, table in CDM["tables"].items() if names.issuperset(table["known_by"])]
    is_cdm = any(name.endswith("_concept_id") for name in names)
    if known and (is_cdm or "person_id" in names):
        return known[0]
    # Sites often drop the concept columns that they do not fill.
    if names >= {"person_id", "death_date"} and all(
        n == "person_id" or n[:5] in ("death", "cause") for n in names
    ):
        return "death"
    if names >= {"note_id", "person_id", "note_date", "note_text"} and (
        is_cdm or "visit_occurrence_id" in names
    ):
        return "note"
    return "" if is_cdm else None


def date_columns(name: str, names: list[str]) -> dict[str, str]:
    spec = CDM["tables"][name]
    return {
        ours: theirs
        for ours, options in spec.get("columns", {}).items()
        for theirs in reversed(options)
        if theirs in names and TABLES[spec["table"]].columns[ours].type in DATE_TYPES
    }


def take(intake: Intake, name: str, row: dict[str, str], origin: Origin, line: int) -> None:
    def plain(column: str) -> str:
        cell = storable(row.get(column, "")).strip().removesuffix(".0")
        return "" if cell.lower() in MISSING else cell

    spec = CDM["tables"][name]
    if "table" not in spec:
        intake.stage.name(f"{name}/{plain(f'{name}_id')}", plain(f"{name}_name")[:100])
        return
    table = TABLES[spec["table"]]
    cells = dict.fromkeys(table.required, "") | {
        ours: next((row[each] for each in options if row.get(each, "").strip()), "")
        for ours, options in spec["columns"].items()
        if row.keys() & options
    }
    more: dict[str, Any] = {}
    if name == "person":
        if year := plain("year_of_birth"):
            parts = [year, *(plain(f"{part}_of_birth") for part in ("month", "day"))]
            if all(parts) or not plain("birth_datetime"):
                cells["birth_date"] = "-".join(part.zfill(2) for part in parts[: [*parts, ""].index("")])
        by_word = CHOICES["sex"].get(squeezed(plain("gender_source_value")), "")
        cells["sex"] = CDM["sex"].get(plain("gender_concept_id"), by_word)
    elif name == "death":
        more["kind"] = "deaths"
    elif name == "visit_occurrence":
        by_word = CHOICES["visit_kind"].get(squeezed(plain("visit_source_value")), "")
        cells["kind"] = CDM["visit_kind"].get(plain("visit_concept_id"), by_word)
        if not cells["kind"]:
            intake.survey.remarks["Visits of a kind that is not known, stored as outpatient"] += 1
        more["lookups"] = {"service": f"care_site/{plain('care_site_id')}"}
    elif name == "condition_occurrence":
        cells["rank"] = CDM["rank"].get(plain("condition_status_concept_id"), "")
        try:
            coded("", cells.get("code", "").strip())
        except Refusal:
            words = cells.get("code", "")
            cells |= {"system": "OMOP", "code": plain("condition_concept_id"), "description": words}
    else:
        more["lookups"] = {"author": f"provider/{plain('provider_id')}"}
    intake.take(table, cells, origin, line, **more)
