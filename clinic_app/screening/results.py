"""A questionnaire's result in words, the same on every page, in the API and in exports."""

from dataclasses import dataclass
from functools import cached_property

from clinic_app.screening.editions import bank_in, forms_in
from clinic_app.screening.models import Questionnaire
from clinic_app.screening.selectors import audience_of, interview_of
from ml_engine.screener.bank import SAFETY, Item, Level
from ml_engine.screener.formset import Card, Validation
from ml_engine.screener.interview import Finding, Verdict

CANNOT = "Cannot distinguish"
WORDS = {
    Verdict.INCOMPLETE: ("Incomplete", "Too many items, or a check on psychosis or mood, went unanswered."),
    Verdict.NO_PSYCHOSIS: (
        "No psychotic symptoms reported",
        "None was endorsed among the items asked. The forms apply only to people with psychotic symptoms.",
    ),
    Verdict.UNCONFIRMED: (
        "No estimate until confirmed",
        "The forms were fitted to clinicians' ratings, so a clinician must first confirm these answers.",
    ),
    Verdict.MARKED_MOOD: (
        CANNOT,
        "A marked mood disturbance is rated, and these forms cannot tell psychotic mania or depression"
        " from schizophrenia.",
    ),
    Verdict.AT_CHANCE: (CANNOT, "In validation, this form's interval reached chance."),
    Verdict.NOT_VALIDATED: (CANNOT, "There were too few people to validate a form for this."),
    Verdict.NOT_REACHED: (
        "Not assessed",
        "This follows only when stage 1 leans to the schizophrenia spectrum.",
    ),
    Verdict.NO_FORMS: ("Ratings recorded", "No forms had been fitted to this item bank."),
}
SPECTRUM = "schizophrenia or schizoaffective disorder"


@dataclass(frozen=True)
class Outcome:
    finding: Finding
    headline: str
    explanation: str
    validation: Validation | None

    @property
    def figures(self) -> str:
        if self.finding.verdict != Verdict.ESTIMATE:
            return ""
        probability, low, high = map(percent, (self.finding.probability, self.finding.low, self.finding.high))
        return f"{probability} (95% range {low} to {high})"


@dataclass(frozen=True)
class Entry:
    """An item that was asked. A level is None where it was skipped or not put to that person."""

    item: Item
    on_path: bool
    put_to_patient: bool
    reported: Level | None
    put_to_clinician: bool
    rated: Level | None


class Result:
    def __init__(self, questionnaire: Questionnaire) -> None:
        self.questionnaire = questionnaire
        self.bank = bank_in(questionnaire.bank)
        self.forms = forms_in(questionnaire.forms) if questionnaire.forms else None
        self.stage1, self.stage2 = self._outcome("stage1"), self._outcome("stage2")

    def _outcome(self, stage: str) -> Outcome | None:
        """None until it is finished, and once it is struck out."""
        if not self.questionnaire.result or self.questionnaire.in_error:
            return None
        finding = Finding(**self.questionnaire.result[stage])
        if self.forms is None:
            return Outcome(finding, *WORDS[finding.verdict], None)
        fitted = self.forms.stages[audience_of(self.questionnaire)].get(stage)
        words = WORDS.get(finding.verdict) or estimate_in_words(stage, self.forms.card)
        return Outcome(finding, *words, fitted.validation if fitted else None)

    @cached_property
    def entries(self) -> list[Entry]:
        """In the order asked, then any that a changed answer left off the path."""
        each, result = self.questionnaire, self.questionnaire.result
        path = result["path"] if result else interview_of(each, by_patient=not each.ratings).path
        left_off = [item for item in self.bank.items if item in each.reported or item in each.ratings]
        return [self._entry(item, on_path=item in path) for item in dict.fromkeys([*path, *left_off])]

    @property
    def suicidal_thoughts(self) -> str:
        """A disclosure stands even if the answer was changed, and no answer is never a denial."""
        if self.questionnaire.raised_alert:
            return "disclosed"
        entry = self._entry(SAFETY, on_path=True)
        return "denied" if entry.rated or entry.reported else "not_answered"

    def _entry(self, item_id: str, *, on_path: bool) -> Entry:
        item = self.bank.items[item_id]
        reported, ratings = self.questionnaire.reported, self.questionnaire.ratings
        by_patient, by_clinician = item.level(reported.get(item_id)), item.level(ratings.get(item_id))
        return Entry(item, on_path, item_id in reported, by_patient, item_id in ratings, by_clinician)


def estimate_in_words(stage: str, card: Card) -> tuple[str, str]:
    caution = "It takes the two groups to be equally common, and is not a diagnosis."
    if stage == "stage2":
        return "Estimated probability of schizoaffective disorder", f"As against schizophrenia. {caution}"
    if card.comparison_is_psychotic:
        return f"Estimated probability of {SPECTRUM}", f"As against {card.comparison}. {caution}"
    return (
        "Resemblance to the schizophrenia-spectrum group",
        f"How closely the ratings resemble that group as against {card.comparison}. {caution}",
    )


def percent(share: float | None) -> str:
    """Never 0% or 100%: no form is that sure."""
    return f"{min(max(round(100 * (share or 0)), 1), 99)}%"
