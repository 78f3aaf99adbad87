"""Reading lists, scores and the site's settings."""

from collections import Counter
from datetime import date
from typing import Any

from django.db.models import Min, Q, QuerySet
from django.utils import timezone

from clinic_app.accounts.models import Team, User
from clinic_app.crisis.models import CrisisList, Evaluation, Review, Score, Site
from clinic_app.jobs.models import Job
from clinic_app.records.models import TeamPeriod
from clinic_app.records.selectors import IN_CARE
from clinic_app.registry.models import ModelVersion
from ml_engine.crisis.variants import BASELINE, TRANSFERRED

FREEZE, TRAIN = "freeze_crisis_lists", "train_crisis_models"


def site_of(synthetic: bool) -> Site:
    return Site.objects.get_or_create(synthetic=synthetic)[0]


def records_to(synthetic: bool) -> date:
    """Today, or the day to which the slowest regular feed is complete. Later crises may not have come yet."""
    # Through the teams, because the app that keeps the feeds is a layer above this one.
    fed = Team.objects.filter(synthetic=synthetic, feeds__source__late_after_days__isnull=False)
    return fed.aggregate(day=Min("feeds__complete_to"))["day"] or timezone.localdate()


def open_periods() -> QuerySet[TeamPeriod]:
    return TeamPeriod.objects.filter(IN_CARE)


def frozen_lists() -> QuerySet[CrisisList]:
    return CrisisList.objects.exclude(frozen_at=None).select_related("team", "model").order_by("-pk")


def lists_visible_to(actor: User) -> QuerySet[CrisisList]:
    return frozen_lists().filter(team__in=actor.team_ids)


def frozen_scores() -> QuerySet[Score]:
    scores = Score.objects.filter(crisis_list__frozen_at__isnull=False)
    return scores.select_related("crisis_list__team", "crisis_list__model").defer(
        "crisis_list__crisis_visits"
    )


def listed_in(crisis_list: CrisisList) -> QuerySet[Score]:
    # The rank is implied by `listed`, but it is what the index holds.
    return crisis_list.scores.filter(standing=Score.Standing.RANKED, rank__lte=crisis_list.size, listed=True)


def reviews_of(crisis_list: CrisisList) -> QuerySet[Review]:
    """With those of any earlier list of the week, so that making it again loses nothing that was said."""
    return Review.objects.filter(
        crisis_list__team=crisis_list.team_id,
        crisis_list__date__gte=crisis_list.week,
        crisis_list__lte=crisis_list.pk,
    ).order_by("pk")


def track_record(team: Team) -> Counter[str]:
    """The outcomes of the team's lists, one a week, added up."""
    total: Counter[str] = Counter()
    settled = team.crisis_lists.filter(superseded=False, outcome__isnull=False)
    for outcome in settled.values_list("outcome", flat=True):
        total.update(outcome, weeks=1)
    return total


def finished_evaluations(site: Site) -> QuerySet[Evaluation]:
    """Under the site's present definition of a crisis, the latest first."""
    finished = Evaluation.objects.filter(synthetic=site.synthetic, finished_at__isnull=False)
    return finished.filter(criteria=site.criteria).order_by("-pk")


def figures_for(site: Site, model: ModelVersion | None) -> dict[str, Any] | None:
    """What the site's own test period showed of a model, or of the baseline."""
    reported = finished_evaluations(site).filter(report__isnull=False)
    if model:
        reported = reported.filter(Q(trained=model) | Q(other=model))
    if not (evaluation := reported.first()):
        return None
    report: Any = evaluation.report
    variant = model.data["variant"] if model else BASELINE
    return report["models"][variant] | {"evaluation": evaluation.pk, "period": report["periods"]["test"]}


def proposal(site: Site) -> ModelVersion | None:
    """The best of the latest evaluation, if it beat the baseline and none of that evaluation is in use."""
    evaluation = finished_evaluations(site).filter(report__isnull=False).first()
    if not evaluation or not evaluation.report:
        return None
    candidates = models_of(evaluation)
    return None if site.model in candidates.values() else candidates.get(evaluation.report["proposed"])


def models_of(evaluation: Evaluation) -> dict[str, ModelVersion]:
    trained = {model.data["variant"]: model for model in evaluation.trained.all()}
    return trained | ({TRANSFERRED: evaluation.other} if evaluation.other else {})


def has_failed(kind: str, subject_id: int) -> bool:
    return Job.objects.filter(kind=kind, subject_id=subject_id, failed=True).exists()
