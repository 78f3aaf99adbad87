"""Whether a stored result may still be shown."""

from collections.abc import Iterable

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet

from clinic_app.cohorts.models import Analysis, Member
from clinic_app.cohorts.selectors import ANALYSE, OPEN_TO_RESEARCH
from clinic_app.jobs.models import Job
from clinic_app.records.models import Patient

State = Analysis.State
LAPSED = (
    "This result was withdrawn, because it covered someone whom your research may no longer cover: after an"
    " opt-out, an erasure or a change to your teams, for example. Run it again."
)
FAILED = (
    "The analysis stopped with an error, and there is no result. Run it again, or tell your administrator."
)


def checked(analysis: Analysis) -> Analysis:
    """Brings its state up to date. Call it before showing or exporting anything of the result."""
    if analysis.state == State.FINISHED and has_lapsed(analysis):
        withdraw(analysis)
    return listed([analysis])[0] if analysis.is_under_way else analysis


def listed(analyses: Iterable[Analysis]) -> list[Analysis]:
    """Enough for a list that shows no results. Failure is not stored, as the job can be retried."""
    failed = set(Job.objects.filter(kind=ANALYSE, failed=True).values_list("subject_id", flat=True))
    analyses = list(analyses)
    for each in analyses:
        if each.is_under_way and each.pk in failed:
            each.state, each.summary = State.FAILED, FAILED
    return analyses


def has_lapsed(analysis: Analysis) -> bool:
    """Counting the members who are left also notices those who were erased or merged."""
    is_member = Exists(analysis.members.filter(patient=OuterRef("pk")))
    has_left_a_team = not set(analysis.team_ids) <= set(analysis.requested_by.team_ids)
    return has_left_a_team or Patient.objects.filter(is_member, OPEN_TO_RESEARCH).count() != analysis.size


@transaction.atomic
def withdraw(analysis: Analysis) -> None:
    analysis.state, analysis.summary, analysis.tables = State.WITHDRAWN, LAPSED, []
    analysis.save(update_fields=["state", "summary", "tables"])
    analysis.members.all().delete()


def withdraw_covering(patients: QuerySet[Patient] | list[int]) -> None:
    covering = Member.objects.filter(patient__in=patients).values("analysis")
    for analysis in Analysis.objects.filter(pk__in=covering, state=State.FINISHED).defer("tables"):
        withdraw(analysis)
