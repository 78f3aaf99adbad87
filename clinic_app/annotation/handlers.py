from clinic_app.annotation.models import Occurrence, Sign, Survey
from clinic_app.annotation.signs import SURVEY_SIGNS
from clinic_app.annotation.surveying import advance_survey
from clinic_app.jobs.registry import handles
from clinic_app.records.erased import before_erasure


@handles(SURVEY_SIGNS)
def survey_signs(survey_ids: list[int]) -> None:
    for survey in Survey.objects.filter(pk__in=survey_ids):
        advance_survey(survey)


@before_erasure
def forget_signs(patient_ids: list[int]) -> None:
    """A sign's key is a digest of its words, so it goes with the last patient who has them."""
    theirs = Occurrence.objects.filter(revision__note__patient__in=patient_ids)
    shared = Occurrence.objects.filter(sign__in=theirs.values("sign")).exclude(pk__in=theirs)
    Sign.objects.filter(pk__in=theirs.values("sign")).exclude(pk__in=shared.values("sign")).delete()
