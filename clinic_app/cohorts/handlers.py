"""The engine is imported only when there is work for it, so that workers start quickly and stay small."""

from datetime import timedelta

from clinic_app.cohorts.models import UNDER_WAY, Analysis
from clinic_app.cohorts.selectors import ANALYSE, OPEN_TO_RESEARCH
from clinic_app.cohorts.standing import withdraw_covering
from clinic_app.jobs.registry import handles
from clinic_app.records.erased import before_erasure
from clinic_app.records.models import Patient


@handles(ANALYSE)
def analyse(analysis_ids: list[int]) -> None:
    from clinic_app.cohorts.running import Run

    for analysis in Analysis.objects.filter(pk__in=analysis_ids, state__in=UNDER_WAY):
        Run(analysis).carry_out()


@handles("withdraw_lapsed_analyses", every=timedelta(minutes=10))
def withdraw_lapsed(_: list[int]) -> None:
    """A result is checked whenever it is opened. This clears away the rows of those that nobody opens."""
    withdraw_covering(Patient.objects.exclude(OPEN_TO_RESEARCH))


before_erasure(withdraw_covering)
