from clinic_app.annotation.models import Survey
from clinic_app.annotation.signs import SURVEY_SIGNS
from clinic_app.annotation.surveying import advance_survey
from clinic_app.jobs.registry import handles


@handles(SURVEY_SIGNS)
def survey_signs(survey_ids: list[int]) -> None:
    for survey in Survey.objects.filter(pk__in=survey_ids):
        advance_survey(survey)
