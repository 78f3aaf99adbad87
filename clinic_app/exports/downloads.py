"""Exports as responses. Pages and the API both answer with these, so neither can skip the scope or audit."""

from collections.abc import Iterable, Iterator

from django.http import StreamingHttpResponse
from django.utils import timezone
from django.utils.http import content_disposition_header

from clinic_app.accounts.models import User
from clinic_app.audit import log as audit
from clinic_app.audit.models import Event
from clinic_app.core.errors import Refusal
from clinic_app.exports.fhir.bundle import CONTENT_TYPE, bundle_of
from clinic_app.exports.formats import FORMATS
from clinic_app.exports.selection import Selection
from clinic_app.exports.tables import TABLES
from clinic_app.exports.tables.table import Row, Table
from clinic_app.records.models import Patient


def table_download(selection: Selection, table_name: str, suffix: str) -> StreamingHttpResponse:
    table, form = TABLES[table_name], FORMATS[suffix]
    selection.check()
    if table.of_clinic:
        table = table.of_clinic(selection.actor.synthetic)
    if form.max_rows and table.is_longer_than(limit := form.max_rows(table), selection.scope()):
        raise Refusal(
            f"This export has more than the {limit:,} rows that a workbook takes."
            " Choose CSV or Parquet, or fewer dates."
        )
    name = f"{table_name}.{suffix}"
    audit.record(selection.actor, Event.EXPORTED, file=name, **selection.limits)
    pieces = form.write(table, audited_batches(selection, table, name))
    return download(selection.actor, name, form.content_type, pieces)


def audited_batches(selection: Selection, table: Table, name: str) -> Iterator[list[Row]]:
    """A few patients at a time, with no transaction held between. Each is logged before their rows leave."""
    for patients in selection.batches():
        rows: list[Row] = []
        exported = set()
        for patient_id, cells in table.rows(selection.scope(list(patients))):
            rows.append([patient_id, *patients[patient_id], *cells])
            exported.add(patient_id)
        audit.record_reads(selection.actor, Event.EXPORTED, exported, file=name, **selection.limits)
        yield rows


def fhir_download(actor: User, patient: Patient) -> StreamingHttpResponse:
    audit.record(actor, Event.EXPORTED, patient, file="fhir.json")
    return download(actor, f"patient-{patient.pk}-fhir.json", CONTENT_TYPE, bundle_of(patient))


def download(actor: User, name: str, content_type: str, pieces: Iterable[bytes]) -> StreamingHttpResponse:
    # File names stay in browsers' histories, so they hold no name or record number.
    dated = f"mindchart{'-synthetic' if actor.synthetic else ''}-{timezone.localdate()}-{name}"
    headers = {"Content-Disposition": content_disposition_header(True, dated)}
    return StreamingHttpResponse(pieces, content_type=content_type, headers=headers)
