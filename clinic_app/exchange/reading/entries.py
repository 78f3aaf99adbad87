"""Staging the entries of a FHIR file, and noting each name by which others may refer to them."""

import json
import re

from clinic_app.exchange.reading.elements import (
    Element,
    at,
    conditional,
    key_in,
)
from clinic_app.exchange.reading.intake import Intake, Origin
from clinic_app.exchange.reading.resources import NAMERS, READERS, Cells
from clinic_app.exchange.rows import digest_of, storable
from clinic_app.exchange.schema import TABLES

TABLE_OF = {
    "Patient": "patients",
    "Encounter": "visits",
    "Condition": "diagnoses",
    "DocumentReference": "notes",
    "Observation": "ratings",
    "MedicationRequest": "medications",
}


class Entries:
    def __init__(self, intake: Intake, origin: Origin) -> None:
        self.intake, self.origin = intake, origin

    def take(self, entry: Element, line: int) -> bool:
        """False if the entry is not FHIR at all, like a line of an export's log."""
        resource = entry.get("resource") or {}
        if at(entry, "request", "method") == "DELETE":
            kind, _, key = (at(entry, "request", "url") or "").partition("/")
            if key and kind in TABLE_OF and kind != "Patient":
                self.stage(kind, key, {"status": "deleted"}, line)
            else:
                self.intake.survey.unused["FHIR requests to delete that name no visit or entry by id"] += 1
            return True
        if not (kind := resource.get("resourceType")):
            self.intake.survey.unused[f"Lines of {self.origin.file} that are not FHIR resources"] += 1
            return False
        if kind in TABLE_OF and (cells := READERS[kind](resource)) is not None:
            key = key_of(entry)
            if kind in ("Patient", "Encounter"):
                self.name(entry, key, lasting=True)
            if kind != "Patient":
                cells["patient_id"] = key_in("Patient", resource.get("subject"))
            self.stage(kind, key, cells | {"updated_at": at(resource, "meta", "lastUpdated")}, line)
        elif kind in NAMERS:
            self.name(entry, storable(NAMERS[kind](resource)), lasting=False)
        else:
            other = " other than GAF and CGI-S" if kind == "Observation" else ""
            self.intake.survey.unused[f"FHIR {type_name(kind)} resources{other}"] += 1
        return True

    def stage(self, kind: str, key: str, cells: Cells, line: int) -> None:
        table = TABLES[TABLE_OF[kind]]
        lookups = {field: each for field, each in cells.pop("lookups", {}).items() if each}
        given = {name: str(value) for name, value in cells.items() if value is not None}
        self.intake.take(table, {table.key or "": key} | given, self.origin, line, lookups=lookups)

    def name(self, entry: Element, name: str, *, lasting: bool) -> None:
        """Makes every way of referring to the resource lead to `name`."""
        resource, stage = entry["resource"], self.intake.stage
        kind = resource["resourceType"]
        if (url := entry.get("fullUrl") or "").startswith("urn:"):
            stage.name(storable(url), name)
        if not lasting and resource.get("id"):
            stage.name(storable(f"{kind}/{resource['id']}"), name)
        for each in resource.get("identifier") or []:
            for system in {each.get("system"), None} if each.get("value") else ():
                stage.name(conditional(kind, system, each["value"]), name, lasting=lasting)


def type_name(kind: str) -> str:
    return kind if re.fullmatch("[A-Za-z]{1,40}", kind) else "misnamed"


def key_of(entry: Element) -> str:
    """A transaction's new resources have no id, and its urn:uuid may change each time it is written."""
    resource = entry["resource"]
    if resource.get("id"):
        return str(resource["id"])
    if value := at(resource, "identifier", "value"):
        return digest_of(f"{at(resource, 'identifier', 'system')}|{value}")
    url = entry.get("fullUrl") or ""
    return re.split("[:/]", url)[-1] or digest_of(json.dumps(resource, sort_keys=True))
