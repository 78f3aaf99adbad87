"""Stores a generated site in an empty database, in bulk, with its findings in place of any reading."""

from typing import Any

import polars as pl
from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.models import Model

from clinic_app.accounts.models import Team
from clinic_app.analysis.models import Finding, Summary
from clinic_app.records import models
from ml_engine.crisis.records import Records

TEXT = "A synthetic note whose findings were written directly."


@transaction.atomic
def store_site(site: Records, teams: list[Team]) -> None:
    """The site's teams are dealt out among those given."""
    number = pl.format("S{}", pl.col("patient").cast(pl.String).str.zfill(6))
    day, end = dated("day"), dated("end")
    team = (pl.col("patient") % len(teams)).replace_strict(dict(enumerate(each.pk for each in teams)))
    one = pl.lit(1)
    person = {
        "id": "patient",
        "number": number,
        "search_key": number.str.to_lowercase(),
        "birth_date": dated("birth"),
    }
    insert(models.Patient, site.patients, "sex", "ethnicity", synthetic=pl.lit(teams[0].synthetic), **person)
    insert(models.TeamPeriod, site.periods, "patient", team=team, start=day)
    rating = pl.col("cgi_s").cast(int)
    insert(
        models.Visit,
        site.visits,
        "patient",
        "kind",
        "service",
        "attended",
        id="visit",
        start=day,
        end=end,
        cgi_s=rating,
    )
    rank = pl.col("secondary").replace_strict({True: "secondary", False: "primary"})
    insert(models.Diagnosis, site.diagnoses, "patient", "code", date=day, rank=rank)
    insert(models.Medication, site.medications, "patient", "name", start=day)
    insert(models.Referral, site.referrals, "patient", date=day)
    insert(models.Note, site.notes, "patient", id="note", visit="note", date=day)
    insert(models.Revision, site.notes, "note", number=one, text=pl.lit(TEXT), saved_at=day)
    level = pl.col("suicidality").cast(int)
    insert(
        Summary,
        site.notes,
        "note",
        revision_number=one,
        suicidality_level=level,
        suicidality_conflict=pl.lit(False),
    )
    span = {"start": pl.lit(0), "end": pl.lit(len(TEXT)), "quote_start": pl.lit(0), "quote": pl.lit(TEXT)}
    findings = site.findings.join(site.notes, on="note").sort("note")
    insert(
        Finding, findings, "note", "patient", "code", revision_number=one, assertion=pl.lit("present"), **span
    )
    with connection.cursor() as cursor:
        for sql in connection.ops.sequence_reset_sql(no_style(), [models.Patient, models.Visit, models.Note]):
            cursor.execute(sql)


def dated(column: str) -> pl.Expr:
    return pl.col(column).cast(pl.Date).cast(pl.String)


def insert(model: type[Model], table: pl.DataFrame, *same: str, **named: Any) -> None:
    """Any other field takes its default, or is left empty if it may be."""
    given = table.select(*same, **named)
    fields = {field.name: field for field in model._meta.concrete_fields}
    others = [
        each for each in fields.values() if not (each.name in given.columns or each.null or each.primary_key)
    ]
    rows = given.with_columns(pl.lit(each.get_default()).alias(each.name) for each in others)
    columns = ", ".join(connection.ops.quote_name(str(fields[name].column)) for name in rows.columns)
    target = f"{model._meta.db_table} ({columns})"
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            with cursor.copy(f"COPY {target} FROM STDIN (FORMAT csv)") as copy:
                for part in rows.iter_slices(100_000):
                    copy.write(part.write_csv(include_header=False))
        else:
            for part in rows.iter_slices(100_000):
                cursor.executemany(
                    f"INSERT INTO {target} VALUES ({', '.join(['%s'] * rows.width)})", part.rows()
                )
