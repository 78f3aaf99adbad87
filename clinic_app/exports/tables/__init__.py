"""The tables that can be exported."""

from clinic_app.exports.tables.findings import FINDINGS
from clinic_app.exports.tables.scores import SCORES
from clinic_app.exports.tables.syndromes import NOTE_SYNDROMES
from clinic_app.exports.tables.vectors import NOTE_VECTORS, VISIT_VECTORS

TABLES = {table.name: table for table in (NOTE_VECTORS, VISIT_VECTORS, FINDINGS, SCORES, NOTE_SYNDROMES)}
