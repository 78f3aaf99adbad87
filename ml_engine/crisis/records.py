"""One site's records, as tables. `recorded` is empty where the source does not say when it was entered."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import polars as pl

ID, DAY, TEXT, FLAG, NUMBER = pl.Int64, pl.Int32, pl.String, pl.Boolean, pl.Float32
DATED = {"patient": ID, "day": DAY, "recorded": DAY}
SCHEMAS: dict[str, dict[str, Any]] = {
    "patients": {"patient": ID, "birth": DAY, "death": DAY, "sex": TEXT, "ethnicity": TEXT},
    "periods": {"patient": ID, "team": ID, "day": DAY, "end": DAY, "ending": TEXT},
    "visits": DATED
    | {"visit": ID, "end": DAY, "kind": TEXT, "service": TEXT, "attended": FLAG}
    | {"cgi_s": NUMBER, "gaf": NUMBER},
    # `icd10` is the code itself, or the ICD-10 category that a code of another system amounts to.
    "diagnoses": DATED | {"visit": ID, "code": TEXT, "icd10": TEXT, "secondary": FLAG},
    "referrals": DATED,
    "interventions": DATED | {"name": TEXT},
    "medications": DATED | {"end": DAY, "name": TEXT},
    # A note that has not been read has no suicidality level, and no findings.
    "notes": DATED | {"note": ID, "suicidality": NUMBER, "gaf": NUMBER},
    "findings": {"note": ID, "code": TEXT},
    "concepts": DATED | {"code": TEXT, "name": TEXT},
}
# Nothing is known before it happens, or before it is entered.
KNOWN = pl.max_horizontal("day", "recorded")


@dataclass(frozen=True)
class Records:
    patients: pl.DataFrame
    periods: pl.DataFrame
    visits: pl.DataFrame
    diagnoses: pl.DataFrame
    referrals: pl.DataFrame
    interventions: pl.DataFrame
    medications: pl.DataFrame
    notes: pl.DataFrame
    findings: pl.DataFrame
    concepts: pl.DataFrame

    @classmethod
    def of(cls, **tables: pl.DataFrame) -> "Records":
        """Dates become day numbers. A table or column that is not given is empty."""
        return cls(**{name: conformed(tables.get(name), schema) for name, schema in SCHEMAS.items()})


def conformed(table: pl.DataFrame | None, schema: dict[str, Any]) -> pl.DataFrame:
    if table is None or table.is_empty():
        return pl.DataFrame(schema=schema)
    whole = table.with_columns(pl.lit(None).alias(name) for name in schema if name not in table.columns)
    typed = whole.select(pl.col(name).cast(kind) for name, kind in schema.items())
    return typed.with_columns(pl.col(TEXT).fill_null(""))


def those(table: pl.DataFrame, test: Callable[..., bool], *columns: str) -> pl.DataFrame:
    """The rows that pass a Python test, which is put once to each distinct value."""
    distinct = table.select(columns).unique()
    passing = distinct.filter(pl.Series([test(*row) for row in distinct.iter_rows()], dtype=FLAG))
    return table.join(passing, on=columns, how="semi", maintain_order="left")
