"""What a note says. `styles` lays it out."""

from collections.abc import Sequence
from datetime import date
from random import Random

from ml_engine.synthetic.banks import Table, bank, weighted
from ml_engine.synthetic.course import Episode
from ml_engine.synthetic.dates import age_on
from ml_engine.synthetic.people import Person
from ml_engine.synthetic.records import Medication, Note
from ml_engine.synthetic.state import State
from ml_engine.synthetic.styles import Draft, Line, lay_out

MOST_WORDS = 165  # leaves room under 200 for headings, labels and a signature


class Author:
    """Writes one patient's notes in date order, remembering the prescription and the last note."""

    def __init__(self, rng: Random, person: Person) -> None:
        self.rng = rng
        self.person = person
        self.regimens = iter(person.regimens)
        self.words = person.words | {"medication": next(self.regimens)}
        self.changes: dict[date, str] = {}  # each later regimen, by the day on which it was prescribed
        self.treated: Episode | None = None  # the last episode for which treatment was stepped up
        self.copyable: tuple[object, list[Line]] = (None, [])

    def write(self, state: State, purpose: Table, setting: Table, gaf: int | None = None) -> Note:
        style = bank("contacts")["styles"][weighted(self.rng, setting["styles"])]
        role = self.rng.choice(setting["authors"])
        self._update_words(state)
        wordings = bank("narrative")
        draft: Draft = {
            "opening": [self._line("Contact", setting["opening"]), self._line("Reason", purpose["reason"])],
            "background": self._background(state, purpose),
            "history": self._history(state, setting, style["history"]),
            "health": self._health(state),
            "exam": self._findings(state, setting, "exam", style["exam"]),
            "risk": self._risk(state, purpose, style["history"]),
            "impression": [self._line("Impression", wordings["impression"][state.phase])],
            "plan": [self._medication(state, setting), self._line("Plan", purpose["plan"])],
        }
        if gaf is not None and self.rng.random() < 0.45:
            self.words["gaf"] = str(gaf)
            draft["impression"].append(self._line("", wordings["gaf"]))
        if state.risk and setting["kind"] not in ("inpatient", "emergency"):
            draft["plan"].append(self._line("Safety", wordings["safety_plan"]))
        elif purpose.get("advice") and self.rng.random() < 0.3:
            draft["plan"].append(self._line("Advice", wordings["advice"], optional=True))
        self._trim(draft)
        return Note(state.day, role, lay_out(self.rng, draft, style["layout"], role))

    def write_missed(self, state: State) -> Note:
        missed = bank("narrative")["missed"]
        text = " ".join(self._line("", wordings).text for wordings in missed["parts"])
        return Note(state.day, missed["author"], text)

    def prescriptions(self, referred: date) -> list[Medication]:
        """What the notes so far say was prescribed, one drug a row."""
        regimens = {referred: self.person.regimens[0]} | self.changes
        return [
            Medication(drug, start, end)
            for (start, regimen), end in zip(regimens.items(), [*list(regimens)[1:], None], strict=True)
            for drug in regimen.split(" with ")
        ]

    def _update_words(self, state: State) -> None:
        self.words["age"] = str(age_on(state.day, self.person.birth_date))
        if episode := state.episode:
            self.words["episode"] = bank("conditions")["presentations"][episode.presentation]["phrase"]
            self.words["stressor"] = episode.stressor
            self.words["stay"] = str((state.day - episode.peak).days)
        if attempt := state.earlier_risks.get("attempt"):
            self.words["attempted"] = f"{attempt:%B %Y}"
        elif self.person.attempt_year:
            self.words["attempted"] = str(self.person.attempt_year)

    def _line(self, label: str, wordings: Sequence[str], optional: bool = False) -> Line:
        if "relative" not in self.words:
            wordings = [each for each in wordings if "{relative}" not in each]
        return Line(label, self.rng.choice(wordings).format_map(self.words), optional)

    def _background(self, state: State, purpose: Table) -> list[Line]:
        wordings = bank("narrative")
        lines = [self._line("Background", wordings["background"])]
        if self.person.comorbidities and self.rng.random() < 0.25:
            self.words["comorbidity"] = " and ".join(each["phrase"] for each in self.person.comorbidities)
            lines.append(self._line("Other problems", wordings["comorbidity"], optional=True))
        if purpose.get("thorough"):
            lines.append(self._line("Family history", wordings["family_history"], optional=True))
        if state.episode and purpose.get("stressor"):
            lines.append(self._line("Context", wordings["stressor"], optional=True))
        return lines

    def _history(self, state: State, setting: Table, register: str) -> list[Line]:
        # Only a paragraph that is still true is copied forward.
        facts = (state.phase, state.findings, register, setting["kind"] == "inpatient")
        if facts == self.copyable[0] and self.rng.random() < 0.3:
            return list(self.copyable[1])
        lines = self._findings(state, setting, "history", register)
        if setting["kind"] != "inpatient":
            level = state.phase if state.episode else self.person.condition.get("daily_life", "stable")
            lines.append(self._line("Function", bank("narrative")["daily_life"][level], optional=True))
        self.copyable = (facts, lines)
        return list(lines)

    def _findings(self, state: State, setting: Table, section: str, register: str) -> list[Line]:
        lines = []
        for name, domain in bank("findings").items():
            if domain["section"] != section or (domain.get("seen") and setting["kind"] == "phone"):
                continue
            finding = state.findings.get(name, "normal")
            is_normal = finding == "normal"
            # Clinicians record most of what is wrong and only some of what is not.
            if domain.get("core") and not is_normal:
                lines.append(self._line(domain["label"], domain[finding][register]))
            elif self.rng.random() < (domain["mentioned"] if is_normal else 0.8):
                lines.append(self._line(domain["label"], domain[finding][register], optional=True))
        return lines

    def _health(self, state: State) -> list[Line]:
        if not self.person.condition.get("geriatric"):
            return []
        lines = []
        for code, syndrome in bank("syndromes").items():
            if code in state.syndromes:
                if self.rng.random() < 0.45:
                    lines.append(self._line(syndrome["label"], syndrome["present"]))
            elif code not in self.person.syndromes and self.rng.random() < syndrome["absence_noted"]:
                lines.append(self._line(syndrome["label"], syndrome["absent"], optional=True))
        return lines

    def _risk(self, state: State, purpose: Table, register: str) -> list[Line]:
        risk = bank("risk")
        if state.risk == "ideation" and "relative" in self.words and self.rng.random() < 0.25:
            wordings = risk["current"]["disputed"]
        elif state.risk:
            wordings = risk["current"][state.risk]
        elif purpose.get("asks_risk"):
            wordings = risk["denied"]
        elif (answer := weighted(self.rng, risk["asked"])) != "silent":
            wordings = risk[answer]
        else:
            return []
        lines = [self._line("Risk", wordings[register])]
        if history := self._risk_history(state, purpose):
            lines.append(self._line("Risk history", history))
        return lines

    def _risk_history(self, state: State, purpose: Table) -> list[str]:
        risk = bank("risk")
        if state.episode and state.episode.risk == "attempt" and purpose.get("in_stay"):
            return risk["led_to_stay"]
        if "attempted" in self.words and (purpose.get("asks_risk") or self.rng.random() < 0.5):
            return risk["history"]["attempt"]
        if state.earlier_risks and not state.risk and self.rng.random() < 0.3:
            return risk["history"][self.rng.choice(list(state.earlier_risks))]
        return []

    def _medication(self, state: State, setting: Table) -> Line:
        wordings = bank("narrative")["medication"]
        is_due = state.episode is not self.treated and state.phase in ("acute", "recovering")
        if is_due and setting.get("prescribes") and (regimen := next(self.regimens, None)):
            self.treated, self.changes[state.day] = state.episode, regimen
            self.words |= {"previous": self.words["medication"], "medication": regimen}
            return self._line("Medication", wordings["changed"])
        return self._line("Medication", wordings["unchanged"])

    def _trim(self, draft: Draft) -> None:
        excess = sum(line.length for lines in draft.values() for line in lines) - MOST_WORDS
        spare = [(lines, line) for lines in draft.values() for line in lines if line.optional]
        while excess > 0 and spare:
            lines, line = spare.pop(self.rng.randrange(len(spare)))
            lines.remove(line)
            excess -= line.length
