from django import template

from clinic_app.cohorts.course import Course
from clinic_app.records.models import Patient

register = template.Library()


@register.simple_tag
def symptom_course(patient: Patient) -> Course:
    return Course(patient)
