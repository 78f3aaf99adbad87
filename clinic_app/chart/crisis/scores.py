"""A score in words and pictures."""

from dataclasses import dataclass
from functools import cached_property

from django.urls import reverse

from clinic_app.chart.presenters.links import Links
from clinic_app.crisis.models import Score
from clinic_app.crisis.wording import chance_in_words

SPARK_WIDTH, SPARK_HEIGHT, SPARK_MARGIN = 88, 26, 3


@dataclass
class Reason:
    text: str
    raises: bool
    url: str


@dataclass
class Sparkline:
    path: str
    end: tuple[float, float]
    words: str
    gaps: list[float]  # Where each week without a score begins.


class ShownScore:
    def __init__(self, score: Score) -> None:
        self.score, self.crisis_list, self.place = score, score.crisis_list, score.place
        self.chance = "" if score.probability is None else chance_in_words(score.probability)

    @cached_property
    def reasons(self) -> list[Reason]:
        links, record = Links(self.score.patient_id), reverse("record", args=[self.score.patient_id])
        return [
            Reason(
                text,
                raises,
                links.note(note, code or "") if note else links.visit(visit) if visit else record,
            )
            for text, raises, visit, note, code in self.score.reasons
        ]

    @cached_property
    def sparkline(self) -> Sparkline | None:
        """From zero to the patient's own highest score. A week without a score breaks the line."""
        if not (trend := self.score.trend):
            return None
        top = max(each or 0 for each in trend) or 1
        step, height = (SPARK_WIDTH - 2 * SPARK_MARGIN) / (len(trend) - 1), SPARK_HEIGHT - 2 * SPARK_MARGIN
        path, x, y = "", 0.0, 0.0
        for week, value in enumerate(trend):
            if value is not None:
                x, y = (
                    round(SPARK_MARGIN + week * step, 1),
                    round(SPARK_MARGIN + height * (1 - value / top), 1),
                )
                path += f"L{x} {y}" if week and trend[week - 1] is not None else f"M{x} {y}h0"
        gaps = [
            round(SPARK_MARGIN + (week - 0.5) * step, 1) for week, each in enumerate(trend) if each is None
        ]
        return Sparkline(path, (x, y), change_in_words(trend[-2], trend[-1]), gaps)


def change_in_words(before: float | None, now: float) -> str:
    if before is None:
        return "Not scored last week"
    if now > before * 1.1:
        return "Up on last week"
    return "Down on last week" if now < before / 1.1 else "Much as last week"
