from django.core.paginator import Paginator

from clinic_app.exchange.loading.patients import IDENTITY
from clinic_app.exchange.models import Hold, Import
from clinic_app.exchange.report import report_of
from clinic_app.exchange.schema import KINDS, TABLES
from clinic_app.exchange.selectors import is_stalled
from clinic_app.jobs.models import Lane
from clinic_app.jobs.selectors import workers_stalled
from clinic_app.records.models import spelled

PROBLEMS_A_PAGE = 25
State = Import.State


class Outcome:
    """An import's page."""

    def __init__(self, run: Import, page: str | None) -> None:
        self.report = report = report_of(run)
        self.stalled = is_stalled(run)
        self.at_work = run.state in Import.AT_WORK and not self.stalled
        self.no_worker = self.at_work and workers_stalled(Lane.LONG)
        self.has_counts = run.state in (State.PREVIEWED, State.DONE, State.UNDONE)
        self.may_map = run.state in (State.QUESTIONS, State.PREVIEWED)
        self.may_discard = self.may_map or run.state == State.REFUSED or (self.stalled and not run.wrote)
        self.may_undo = run.state == State.DONE or (self.stalled and run.wrote)
        self.counts = [(TABLES[kind].label, report[kind]) for kind in KINDS if any(report[kind].values())]
        asides = {"Worth knowing": report["remarks"], "Not used": report["unused"]}
        self.asides = [(heading, lines) for heading, lines in asides.items() if lines]
        problems = run.problems.order_by("file", "line", "pk").only("run", "file", "line", "cause")
        self.problems = Paginator(problems, PROBLEMS_A_PAGE).get_page(page)


def identities_in(hold: Hold) -> list[tuple[str, str, str, bool]]:
    """Each detail as we have it and as it was sent, and whether the two differ."""
    lines = []
    for name in IDENTITY:
        sent = hold.sent[name]
        field = hold.patient._meta.get_field(name)
        ours, theirs = getattr(hold.patient, name), field.to_python(sent or None)  # type: ignore[union-attr]
        shown = [spelled(each) if each and name == "birth_date" else each or "" for each in (ours, theirs)]
        lines.append(
            (TABLES["patients"].columns[name].label, shown[0], shown[1], all(shown) and ours != theirs)
        )
    return lines
