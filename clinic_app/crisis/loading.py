"""A site's records as the engine's tables. Nothing entered in error is among them."""

from datetime import date
from itertools import islice
from typing import Any

import polars as pl
from django.db.models import Case, F, OuterRef, Q, QuerySet, Subquery, TextField, When
from django.db.models.functions import Cast
from django.utils import timezone

from clinic_app.analysis.selectors import IS_READ, upheld_findings
from clinic_app.crisis.models import SiteConcept
from clinic_app.records import models
from clinic_app.records.groups import diagnosis_groups
from ml_engine.codebook import SYNDROMES, Assertion
from ml_engine.crisis.catalogue import FINDING_LABELS
from ml_engine.crisis.definition import Definition
from ml_engine.crisis.events import Events
from ml_engine.crisis.histories import Histories
from ml_engine.crisis.records import DAY, SCHEMAS, Records

ROWS_AT_ONCE = 50_000
DATED = {"patient": "patient", "day": "date", "recorded": "recorded_at"}


def load_histories(synthetic: bool, definition: Definition, concepts_since: date | None) -> Histories:
    """Findings and other concepts are most of the rows, so with no date given none is read."""
    return Histories(Events(load_records(synthetic, concepts_since), definition))


def load_records(synthetic: bool, concepts_since: date | None) -> Records:
    of_site = Q(patient__synthetic=synthetic, patient__in_error=False)

    def entries(model: Any) -> QuerySet[Any]:
        return model.objects.filter(of_site, in_error=False)

    def same(*names: str) -> dict[str, str]:
        return {name: name for name in names}

    patients = models.Patient.objects.filter(synthetic=synthetic, in_error=False)
    queries: dict[str, tuple[QuerySet[Any], dict[str, Any]]] = {
        "patients": (
            patients,
            {"patient": "pk", "birth": "birth_date", "death": "death_date"} | same("sex", "ethnicity"),
        ),
        "periods": (
            models.TeamPeriod.objects.filter(of_site),
            {"day": "start"} | same("patient", "team", "end", "ending"),
        ),
        "visits": (
            entries(models.Visit),
            DATED
            | {"visit": "pk", "day": "start"}
            | same("end", "kind", "service", "attended", "cgi_s", "gaf"),
        ),
        "diagnoses": (
            entries(models.Diagnosis),
            DATED | {"secondary": Q(rank="secondary")} | same("visit", "code", "system"),
        ),
        "referrals": (entries(models.Referral), DATED),
        "interventions": (entries(models.Intervention), DATED | same("name")),
        "notes": (entries(models.Note), DATED | note_columns()),
    }
    if concepts_since:
        findings = upheld_findings().filter(of_site, note__date__gte=concepts_since, code__in=FINDING_LABELS)
        present = findings.filter(Q(assertion=Assertion.PRESENT) | ~Q(code__in=SYNDROMES))
        concepts = SiteConcept.objects.filter(of_site, date__gte=concepts_since)
        queries |= {
            "findings": (present, same("note", "code")),
            "medications": (entries(models.Medication), DATED | {"day": "start"} | same("end", "name")),
            "concepts": (concepts, DATED | same("code", "name")),
        }
    tables = {name: fetch(rows, columns, SCHEMAS[name]) for name, (rows, columns) in queries.items()}
    return Records.of(**tables | {"diagnoses": with_icd10(tables["diagnoses"], synthetic)})


def note_columns() -> dict[str, Any]:
    """An edited note's present text was not known until the edit."""
    edit = models.Revision.objects.filter(note=OuterRef("pk"), number=OuterRef("revision_number"))
    return {
        "note": "pk",
        "recorded": Case(
            When(revision_number=1, then=F("recorded_at")), default=Subquery(edit.values("saved_at"))
        ),
        "suicidality": Case(When(IS_READ, then=F("summary__suicidality_level"))),
        "gaf": Case(When(IS_READ, then=F("summary__stated_gaf"))),
    }


def fetch(rows: QuerySet[Any], columns: dict[str, Any], schema: dict[str, Any]) -> pl.DataFrame:
    """Dates cross as text and are parsed in bulk, since making millions of Python dates is slow."""
    dates = [name for name in columns if schema.get(name) == DAY]
    wanted = (Cast(column, TextField()) if name in dates else column for name, column in columns.items())
    kinds = {name: pl.String if name in dates else schema.get(name, pl.String) for name in columns}
    values = rows.values_list(*wanted).iterator(ROWS_AT_ONCE)
    parts = [pl.DataFrame(schema=kinds).with_columns(map(day_number, dates))]
    while batch := list(islice(values, ROWS_AT_ONCE)):
        parts.append(pl.DataFrame(batch, kinds, orient="row").with_columns(map(day_number, dates)))
    return pl.concat(parts, rechunk=True)


def day_number(name: str) -> pl.Expr:
    if name != "recorded":
        return pl.col(name).str.to_date("%F").cast(DAY)
    moment = pl.col(name).str.head(19).str.to_datetime("%F %T", time_zone="UTC")
    return moment.dt.convert_time_zone(timezone.get_current_timezone_name()).dt.date().cast(DAY)


def with_icd10(diagnoses: pl.DataFrame, synthetic: bool) -> pl.DataFrame:
    groups = diagnosis_groups(synthetic)
    codes = diagnoses.select("system", "code").unique()
    equivalents = [
        code
        if system == models.Diagnosis.System.ICD10
        else group.icd10
        if (group := groups.of(system, code))
        else ""
        for system, code in codes.iter_rows()
    ]
    named = diagnoses.join(
        codes.with_columns(icd10=pl.Series(equivalents, dtype=pl.String)), on=["system", "code"]
    )
    # A SNOMED CT id is all digits, and could be mistaken for an ICD-9 code that begins the same way.
    is_icd = pl.col("system").is_in([models.Diagnosis.System.ICD10.value, models.Diagnosis.System.ICD9.value])
    return named.with_columns(code=pl.when(is_icd).then("code").otherwise("icd10"))
