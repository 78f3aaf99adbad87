"""Reading questionnaires."""

from django.db.models import Exists, OuterRef, QuerySet

from clinic_app.accounts.models import User
from clinic_app.alerts.models import Disclosure
from clinic_app.records.selectors import patients_visible_to
from clinic_app.screening.editions import bank_in, forms_in
from clinic_app.screening.models import Questionnaire
from ml_engine.screener.formset import Audience
from ml_engine.screener.interview import Interview


def with_editions(questionnaires: QuerySet[Questionnaire]) -> QuerySet[Questionnaire]:
    related = questionnaires.select_related("patient", "bank", "forms", "started_by", "rated_by")
    disclosures = Disclosure.objects.filter(questionnaire_id=OuterRef("pk"))
    light = related.defer("bank__text")
    return light.annotate(raised_alert=Exists(disclosures))  # type: ignore[no-redef]


def questionnaires_visible_to(actor: User) -> QuerySet[Questionnaire]:
    return with_editions(Questionnaire.objects.filter(patient__in=patients_visible_to(actor)))


def outstanding(actor: User) -> QuerySet[Questionnaire]:
    """Those of living patients that wait for a clinician."""
    steps = [Questionnaire.Step.REPORTED, Questionnaire.Step.RATING]
    waiting = questionnaires_visible_to(actor).filter(step__in=steps, in_error=False)
    return waiting.filter(patient__in_error=False, patient__death_date=None).order_by("started_at", "pk")


def disclosures_in(questionnaire: Questionnaire) -> QuerySet[Disclosure]:
    return Disclosure.objects.filter(questionnaire_id=questionnaire.pk).select_related("alert").order_by("pk")


def by_link(digest: str) -> Questionnaire | None:
    return with_editions(Questionnaire.objects.filter(link=digest)).first()


def audience_of(questionnaire: Questionnaire) -> Audience:
    return Audience.PATIENT if questionnaire.kind == Questionnaire.Kind.SELF_REPORT else Audience.CLINICIAN


def interview_of(questionnaire: Questionnaire, *, by_patient: bool) -> Interview:
    return Interview(
        bank_in(questionnaire.bank),
        forms_in(questionnaire.forms) if questionnaire.forms else None,
        questionnaire.reported if by_patient else questionnaire.ratings,
        audience=audience_of(questionnaire),
        draw=questionnaire.draw,
        whole_bank=questionnaire.kind == Questionnaire.Kind.WHOLE_BANK,
    )
