"""After rows have moved between two records, each disclosure must be in an alert of its own patient."""

from collections.abc import Sequence
from copy import copy

from clinic_app.alerts.models import Alert, Disclosure
from clinic_app.alerts.services import alert_to_join
from clinic_app.records.models import Patient
from clinic_app.screening.models import Questionnaire


def rehome_disclosures(patients: Sequence[Patient]) -> None:
    by_id = {patient.pk: patient for patient in patients}
    answered_by = dict(Questionnaire.objects.filter(patient__in=patients).values_list("pk", "patient"))
    homes: dict[Alert, Alert] = {}
    for each in list(Disclosure.objects.filter(alert__patient__in=patients).select_related("alert", "note")):
        alert = each.alert
        owner = each.note.patient_id if each.note else answered_by[each.questionnaire_id or 0]
        if owner != alert.patient_id:
            if alert not in homes:
                homes[alert] = counterpart_of(alert, by_id[owner])
            Disclosure.objects.filter(pk=each.pk).update(alert=homes[alert])
    left = Alert.objects.filter(pk__in=[alert.pk for alert in homes], state=Alert.State.OPEN)
    left.filter(disclosures=None).delete()
    left.exclude(disclosures__withdrawn=False).update(state=Alert.State.WITHDRAWN)


def counterpart_of(alert: Alert, patient: Patient) -> Alert:
    if alert.state == Alert.State.OPEN:
        joined = alert_to_join(patient)
        # An overdue alert stays overdue.
        Alert.objects.filter(pk=joined.pk, raised_at__gt=alert.raised_at).update(raised_at=alert.raised_at)
        return joined
    twin = copy(alert)
    twin.pk, twin.patient = None, patient
    twin.save(force_insert=True)
    return twin
