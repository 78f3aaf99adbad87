"""One person's questionnaire: what to ask next, and what may be said at the end.

Everything follows from the answers, so a repeated or changed answer cannot leave it inconsistent. Answers
that a change has left off the path are kept: they are not asked again, and they still count as reported.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum, auto
from math import log

from ml_engine.screener.bank import SAFETY, Answers, Bank, Item
from ml_engine.screener.formset import Audience, FormSet, Method, Stage
from ml_engine.screener.sequential import FEWEST_ANSWERS, logistic
from ml_engine.screener.walk import MAX_ITEMS_A_STAGE, Walk

MOST_SKIPPED = 1 / 3
SUREST = 0.99
Z_95 = 1.96


class Verdict(StrEnum):
    ESTIMATE = auto()
    INCOMPLETE = auto()
    NO_PSYCHOSIS = auto()
    UNCONFIRMED = auto()
    MARKED_MOOD = auto()
    AT_CHANCE = auto()
    NOT_VALIDATED = auto()
    NOT_REACHED = auto()
    NO_FORMS = auto()


@dataclass(frozen=True)
class Finding:
    """One stage's result. Only an estimate carries numbers."""

    verdict: Verdict
    probability: float | None = None
    low: float | None = None
    high: float | None = None


class Unanswered(Exception):
    """Ends the interview's run at the first item that still has to be asked."""


class Interview:
    def __init__(
        self,
        bank: Bank,
        forms: FormSet | None,
        answers: Answers,
        *,
        audience: Audience = Audience.CLINICIAN,
        draw: int = 0,
        whole_bank: bool = False,
    ) -> None:
        self.bank, self.forms, self.answers = bank, forms, answers
        self.audience, self.draw, self.whole_bank = audience, draw, whole_bank
        self.path: list[str] = []
        self.pending: str | None = None
        self.stage1, self.stage2 = Finding(Verdict.INCOMPLETE), Finding(Verdict.NOT_REACHED)
        try:
            self._ask([SAFETY, *(bank.spans if whole_bank else ())])
            self._conclude()
        except Unanswered as stop:
            self.pending = stop.args[0]
            self.stage1 = Finding(Verdict.INCOMPLETE)

    def _conclude(self) -> None:
        if self.forms is None:
            self.stage1 = Finding(Verdict.NO_FORMS)
            return
        stages = self.forms.stages[self.audience]
        # A tree gives no probability part of the way down, so only the default form can be cut short.
        first, limited = stages["stage1"], self.forms.card.method == Method.SEQUENTIAL and not self.whole_bank
        # The checks count towards the limit: the form leaves room for them, then takes what they left.
        walk = self._follow(first, limited=limited, leaving=[item.id for item in self._checks()])
        if not (objection := self._check_psychosis() or self._check_mood(self.forms)) and walk.pending:
            walk = self._follow(first, limited=limited)
        self.stage1 = self._finding(first, walk)
        if self.stage1.verdict == Verdict.INCOMPLETE:
            return
        if objection:
            self.stage1 = Finding(objection)
        elif (self.stage1.probability or 0) >= 0.5:
            second = stages.get("stage2")
            # Nobody is asked items for a stage that could give no result.
            if second and second.can_distinguish:
                self.stage2 = self._finding(second, self._follow(second, limited=False))
            else:
                self.stage2 = undecidable(second)

    def _ask(self, items: Iterable[str]) -> None:
        for item in items:
            if item not in self.answers:
                raise Unanswered(item)
            if item not in self.path:
                self.path.append(item)

    def _follow(self, stage: Stage, *, limited: bool, leaving: Sequence[str] = ()) -> Walk:
        """Asks the form's items. The walk still has one pending only if it was cut short."""
        form = stage.drawn(self.draw)
        walk = form.walk(self.answers)
        for count, item in enumerate([*walk.asked, walk.pending] if walk.pending else walk.asked):
            length = len({*self.path, *leaving, item} - {SAFETY})
            if limited and count >= FEWEST_ANSWERS and item not in self.path and length > MAX_ITEMS_A_STAGE:
                return form.walk({each: self.answers[each] for each in walk.asked[:count]})
            self._ask([item])
        return walk

    def _finding(self, stage: Stage, walk: Walk) -> Finding:
        if sum(self.answers[item] is None for item in walk.asked) > MOST_SKIPPED * len(walk.asked):
            return Finding(Verdict.INCOMPLETE)
        if stage.validation is None or not stage.can_distinguish:
            return undecidable(stage)
        probability = min(max(walk.probability, 1 - SUREST), SUREST)
        log_odds, margin = log(probability / (1 - probability)), Z_95 * stage.validation.spread
        figures = (probability, logistic(log_odds - margin), logistic(log_odds + margin))
        return Finding(Verdict.ESTIMATE, *(round(each, 4) for each in figures))

    def _check_psychosis(self) -> Verdict | None:
        checks = [item.id for item in self._checks() if item.psychotic_from is not None]
        self._ask(item for item in checks if item in self.answers or not self._psychotic)
        if self._psychotic:
            return None
        return self._if_skipped(checks) or Verdict.NO_PSYCHOSIS

    def _check_mood(self, forms: FormSet) -> Verdict | None:
        """Forms that never saw psychotic mania or depression would take either for schizophrenia."""
        if forms.card.comparison_is_psychotic:
            return None
        checks = [item.id for item in self._checks() if item.marked_mood_from is not None]
        self._ask(item for item in checks if item in self.answers or not self._marked_mood)
        return Verdict.MARKED_MOOD if self._marked_mood else self._if_skipped(checks)

    def _checks(self) -> list[Item]:
        items = self.bank.items.values()
        return [item for item in items if item.check and (item.question or self.audience != Audience.PATIENT)]

    def _if_skipped(self, items: list[str]) -> Verdict | None:
        return Verdict.INCOMPLETE if any(self.answers[item] is None for item in items) else None

    @property
    def _psychotic(self) -> bool:
        return self.bank.shows_psychosis(self.answers)

    @property
    def _marked_mood(self) -> bool:
        return self.bank.shows_marked_mood(self.answers)

    def findings(self, *, rated_by_clinician: bool) -> tuple[Finding, Finding]:
        """The forms were fitted to clinicians' ratings, so a person's own answers give no estimate."""
        if rated_by_clinician or self.stage1.verdict in (Verdict.INCOMPLETE, Verdict.NO_PSYCHOSIS):
            return self.stage1, self.stage2
        return Finding(Verdict.UNCONFIRMED), Finding(Verdict.NOT_REACHED)


def undecidable(stage: Stage | None) -> Finding:
    return Finding(Verdict.AT_CHANCE if stage and stage.validation else Verdict.NOT_VALIDATED)
