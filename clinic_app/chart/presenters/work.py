"""Alerts and actions, with their sentences and the people who have them."""

from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import Prefetch, QuerySet
from django.db.models.functions import Coalesce
from django.urls import reverse

from clinic_app.accounts.models import User
from clinic_app.alerts.models import Action, Alert, Disclosure
from clinic_app.alerts.selectors import action_holders, alert_holders
from clinic_app.alerts.services import ALERTING_CODES
from clinic_app.analysis.concepts import LABELS
from clinic_app.records.models import spelled
from clinic_app.records.selectors import care_teams
from ml_engine.codebook.suicidality import LEVELS


@dataclass
class Statement:
    source: str
    url: str
    sentence: str
    labels: list[str]


@dataclass
class AlertCard:
    alert: Alert
    statements: list[Statement]
    holders: list[User]


@dataclass
class ActionCard:
    action: Action
    holders: list[User]


def alert_cards(alerts: QuerySet[Alert]) -> list[AlertCard]:
    latest_first = Coalesce("note__date", "answered_on").desc()
    disclosures = Prefetch(
        "disclosures", Disclosure.objects.select_related("note").order_by(latest_first, "pk")
    )
    alerts = alerts.select_related("patient", "closed_by").prefetch_related(
        disclosures, care_teams("patient__periods")
    )
    return [
        AlertCard(
            alert,
            statements(
                d for d in alert.disclosures.all() if alert.state == Alert.State.WITHDRAWN or not d.withdrawn
            ),
            alert_holders(alert, alert.patient.care),
        )
        for alert in alerts
    ]


def action_cards(actions: QuerySet[Action]) -> list[ActionCard]:
    actions = actions.select_related("patient", "owner", "done_by")
    return [
        ActionCard(action, action_holders(action, action.patient.care))
        for action in actions.prefetch_related("owner__teams", care_teams("patient__periods"))
    ]


def statements(disclosures: Iterable[Disclosure]) -> list[Statement]:
    """One for each sentence, the gravest first."""
    by_sentence: dict[tuple[int | None, int | None, str], Statement] = {}
    for each in sorted(disclosures, key=lambda disclosure: ALERTING_CODES.index(disclosure.code)):
        key = each.note_id, each.questionnaire_id, each.sentence
        statement = by_sentence.setdefault(key, statement_of(each))
        level = f" (level {LEVELS[each.code]})" if each.code in LEVELS and not statement.labels else ""
        statement.labels.append(LABELS[each.code] + level)
    return list(by_sentence.values())


def statement_of(disclosure: Disclosure) -> Statement:
    patient_id = disclosure.alert.patient_id
    if note := disclosure.note:
        source, url = str(note), f"{reverse('note', args=[patient_id, note.pk])}#{disclosure.code}"
    else:
        source = f"Questionnaire of {spelled(disclosure.date)}"
        url = reverse("questionnaire", args=[patient_id, disclosure.questionnaire_id])
    return Statement(source, url, disclosure.sentence, [])
