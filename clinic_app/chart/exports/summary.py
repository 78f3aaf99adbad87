"""What a colleague who cannot open the chart needs to know, on a page or two."""

from collections import defaultdict
from dataclasses import dataclass

from django.db.models import Q, QuerySet
from django.utils import timezone

from clinic_app.alerts.models import Alert, Disclosure
from clinic_app.alerts.services import ALERTING_CODES
from clinic_app.analysis.concepts import IS_FACTOR
from clinic_app.analysis.models import Finding
from clinic_app.analysis.selectors import IS_READ, progress_of, upheld_findings
from clinic_app.chart.presenters.ordering import GROUP_OF, RANK
from clinic_app.chart.presenters.suicidality import Documented
from clinic_app.chart.presenters.syndromes import Syndromes
from clinic_app.chart.presenters.work import action_cards, alert_cards
from clinic_app.records.models import Diagnosis, Patient, Visit
from clinic_app.vocabulary.selectors import RISK_CATEGORIES
from ml_engine.codebook import FACTORS, Kind

NOTES_SHOWN = 5
VISITS_SHOWN = 6
RISK_CODES = [*ALERTING_CODES] + [
    code
    for code in RANK
    if GROUP_OF[code] in RISK_CATEGORIES
    and FACTORS[code].kind in (Kind.ABNORMAL, Kind.HISTORY)
    and code not in ALERTING_CODES
]


@dataclass
class Latest:
    """The first few of a list, and how long the list is."""

    shown: list[Visit]
    count: int

    @classmethod
    def of(cls, visits: QuerySet[Visit]) -> "Latest":
        return cls(list(visits.order_by("-start", "-pk")[:VISITS_SHOWN]), visits.count())


class PatientSummary:
    def __init__(self, patient: Patient) -> None:
        self.made_at = timezone.now()
        self.alerts = alert_cards(patient.alerts.filter(state=Alert.State.OPEN))
        self.actions = action_cards(patient.actions.filter(done_at=None).order_by("due"))
        self.diagnoses = latest_of_each_code(patient.diagnoses.filter(in_error=False))
        not_ended = Q(end=None) | Q(end__gte=timezone.localdate())
        self.medications = patient.medications.filter(not_ended, in_error=False).order_by("-start", "-pk")

        visits = patient.visits.filter(in_error=False)
        self.contacts = Latest.of(visits.exclude(kind=Visit.Kind.INPATIENT))
        self.admissions = Latest.of(visits.filter(kind=Visit.Kind.INPATIENT))

        notes = patient.notes.filter(in_error=False).select_related("summary").order_by("-date", "-pk")
        recent = list(notes[:NOTES_SHOWN])
        progress = progress_of(recent)
        self.recent = [(note, Documented.in_note(note, progress[note.pk])) for note in recent]
        self.unread = notes.exclude(IS_READ).count()
        self.last_read = notes.filter(IS_READ).first()

        findings = upheld_findings().filter(patient=patient).select_related("note", "correction")
        self.risks = last_of_each(findings.filter(code__in=RISK_CODES))
        answers = Disclosure.objects.filter(alert__patient=patient, note=None, withdrawn=False)
        self.last_answer = answers.order_by("answered_on", "pk").last()
        self.mental_state = by_category(findings.filter(IS_FACTOR, note=self.last_read))
        self.syndromes = Syndromes(patient)


def latest_of_each_code(diagnoses: QuerySet[Diagnosis]) -> list[Diagnosis]:
    latest = {(each.system, each.code): each for each in diagnoses.order_by("date", "pk")}
    return sorted(latest.values(), key=lambda each: each.date, reverse=True)


def last_of_each(findings: QuerySet[Finding]) -> list[Finding]:
    last = {each.code: each for each in findings.order_by("note__date", "note", "-start")}
    return [last[code] for code in RISK_CODES if code in last]


def by_category(findings: QuerySet[Finding]) -> dict[str, list[Finding]]:
    first = {each.code: each for each in findings.order_by("-start")}
    grouped = defaultdict(list)
    for code in sorted(first, key=RANK.__getitem__):
        grouped[GROUP_OF[code]].append(first[code])
    return dict(grouped)
