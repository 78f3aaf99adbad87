"""Counting a cohort, step by step."""

from collections.abc import Sequence
from itertools import pairwise

from clinic_app.accounts.models import User
from clinic_app.audit import log as audit
from clinic_app.audit.models import Event
from clinic_app.cohorts.criteria import Criterion
from clinic_app.cohorts.matching import steps
from clinic_app.cohorts.selectors import population
from ml_engine.cohorts.report import Cell, Heading, Report, Table
from ml_engine.cohorts.suppression import SMALLEST, SUPPRESSED, dwindling

HEADINGS = [Heading("step", "Step"), Heading("removed", "Removed", "count"), Heading("left", "Left", "count")]
METHOD = (
    "Criteria apply in order to the patients of your teams, past and present, less those who have opted out"
    " of research or whose record is restricted. What is not documented or not yet read meets no criterion."
)
NO_TEAM = "You are in no team, so your questions cover nobody. An administrator can add you to teams."
TOO_FEW = f"Fewer than {SMALLEST} patients match, possibly none. Loosen a criterion."


def count(actor: User, rules: Sequence[Criterion]) -> Report:
    """Audited with its criteria, since a run of similar questions is how a patient could be singled out."""
    left = dwindling([len(each) for each in steps(population(actor.team_ids), rules, actor.synthetic)])
    audit.record(actor, Event.COHORT_COUNTED, criteria=[str(rule) for rule in rules])
    rows: list[list[Cell]] = [["Patients of your teams", None, left[0]]]
    for rule, (before, after) in zip(rules, pairwise(left), strict=True):
        removed = before - after if isinstance(before, int) and isinstance(after, int) else SUPPRESSED
        rows.append([str(rule), removed, after])
    if left[-1] == SUPPRESSED:
        summary = TOO_FEW if actor.team_ids else NO_TEAM
    else:
        summary = f"{left[-1]:,} patients match."
    return Report(summary, [Table.of("attrition", "Attrition", METHOD, HEADINGS, rows)])
