"""Results as files. Pages and the API both answer with these, so neither can skip a check or the audit."""

from django.core.exceptions import PermissionDenied
from django.http import Http404, StreamingHttpResponse

from clinic_app.accounts.models import User
from clinic_app.audit import log as audit
from clinic_app.audit.models import Event
from clinic_app.cohorts import row_export
from clinic_app.cohorts.models import Analysis
from clinic_app.cohorts.selectors import row_grant_of
from clinic_app.core.errors import Refusal
from clinic_app.exports.downloads import download
from clinic_app.exports.formats import FORMATS, Format
from clinic_app.exports.tables.table import Column, Row, Sheet, Type
from ml_engine.cohorts.report import Table
from ml_engine.cohorts.suppression import SUPPRESSED

TYPES = {"text": Type.TEXT, "count": Type.INTEGER}
HIDDEN = Column(
    SUPPRESSED, Type.TEXT, "The columns left empty because they are under 5 or would reveal such a count."
)


def format_for(suffix: str) -> Format:
    if suffix not in FORMATS:
        raise Http404
    return FORMATS[suffix]


def table_download(actor: User, table: Table, suffix: str, **about: int) -> StreamingHttpResponse:
    form, name = format_for(suffix), f"{table.name}.{suffix}"
    columns = [
        Column(each["name"], TYPES.get(each["style"], Type.DECIMAL), each["label"]) for each in table.columns
    ]
    rows: list[Row] = []
    for row in table.rows:
        hidden = [each.name for each in columns if row[each.name] == SUPPRESSED]
        rows.append(
            [*(None if each.name in hidden else row[each.name] for each in columns), " ".join(hidden)]
        )
    audit.record(actor, Event.EXPORTED, None, file=name, **about)
    sheet = Sheet(table.name, table.title, table.method, [*columns, HIDDEN])
    return download(actor, name, form.content_type, form.write(sheet, [rows]))


def result_download(actor: User, analysis: Analysis, name: str, suffix: str) -> StreamingHttpResponse:
    check_finished(analysis)
    for table in analysis.tables:
        if table["name"] == name:
            return table_download(actor, Table(**table), suffix, analysis_id=analysis.pk)
    raise Http404


def rows_download(actor: User, analysis: Analysis, suffix: str) -> StreamingHttpResponse:
    if not (grant := row_grant_of(actor)):
        raise PermissionDenied("Row-level export is a separate permission, which an administrator grants.")
    check_finished(analysis)
    form, sheet = format_for(suffix), row_export.sheet_of(analysis)
    if form.max_rows and row_export.count_rows(analysis) > (limit := form.max_rows(sheet)):
        raise Refusal(f"There are more than the {limit:,} rows that a workbook takes. Choose CSV or Parquet.")
    audit.record(actor, Event.COHORT_ROWS_EXPORTED, analysis_id=analysis.pk, approval=grant.approval)
    pieces = form.write(sheet, row_export.audited_batches(actor, analysis))
    return download(actor, f"{analysis.kind}-rows.{suffix}", form.content_type, pieces)


def check_finished(analysis: Analysis) -> None:
    if analysis.state != Analysis.State.FINISHED:
        raise Refusal(analysis.summary or "The analysis has not finished.")
