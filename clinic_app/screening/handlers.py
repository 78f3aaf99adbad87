from django.db import transaction

from clinic_app.audit import log as audit
from clinic_app.audit.models import Event
from clinic_app.jobs.registry import handles
from clinic_app.screening import editions
from clinic_app.screening.models import Refit
from clinic_app.screening.refits import REFIT
from ml_engine.screener.formset import Method
from ml_engine.screener.ratings import Person
from ml_engine.screener.training import train


@handles(REFIT)
def run_refits(ids: list[int]) -> None:
    for refit in Refit.objects.filter(pk__in=ids, forms=None):
        run_refit(refit)


def run_refit(refit: Refit) -> None:
    # Imported here so that the workers that read notes start without scikit-learn.
    from ml_engine.screener.study import validated

    row = Refit.objects.filter(pk=refit.pk)

    def report(done: int, total: int) -> None:
        row.update(percent_done=100 * done // total)

    people = [Person("", diagnosis, answers) for diagnosis, answers in refit.people]
    forms = train(
        people,
        editions.bank_in(refit.bank),
        source=refit.source,
        method=Method(refit.method),
        psychotic_comparison=refit.psychotic_comparison,
    )
    text = validated(forms, people, report).to_text()
    with transaction.atomic():
        edition = editions.store_forms(text, synthetic=refit.synthetic, created_by=refit.requested_by)
        row.update(forms=edition, people=[], percent_done=100)
        audit.record(refit.requested_by, Event.MODEL_TRAINED, model=edition.kind, version=edition.name)
