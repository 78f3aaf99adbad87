"""The histories that features.csv names, each drawn from the records when it is first asked for."""

from functools import cached_property

import polars as pl

from ml_engine.crisis.calendar import OPEN
from ml_engine.crisis.catalogue import ABNORMAL, MEDICATION, OWN
from ml_engine.crisis.episodes import as_known
from ml_engine.crisis.events import Events
from ml_engine.crisis.history import DAYS_BEFORE_EPOCH, History
from ml_engine.crisis.records import KNOWN, those

ALWAYS = pl.lit(-DAYS_BEFORE_EPOCH)
CORE = ["patient", "day", "known"]


class Histories:
    """`histories["missed"]`, or with an argument, `histories["diagnosis:F3"]`."""

    def __init__(self, events: Events) -> None:
        self.events, self.records = events, events.records
        self._drawn: dict[str, History] = {}

    def __getitem__(self, name: str) -> History:
        if name not in self._drawn:
            method, *argument = name.split(":", 1)
            self._drawn[name] = getattr(self, method)(*argument)
        return self._drawn[name]

    @cached_property
    def _replayed(self) -> tuple[pl.DataFrame, pl.DataFrame]:
        return as_known(self.events.crises)

    def crises(self) -> History:
        return History(self._replayed[0], self._everyone)

    def onsets(self) -> History:
        return History(self._replayed[1], self._everyone)

    @cached_property
    def _everyone(self) -> pl.DataFrame:
        return self.records.patients.with_columns(known=ALWAYS)

    def birth(self) -> History:
        return History(self._everyone.with_columns(day="birth").drop_nulls("day"))

    def sex(self) -> History:
        stated = self._everyone.filter(pl.col("sex").is_in(["female", "male"]))
        return History(stated.with_columns(day=ALWAYS, value=pl.col("sex") == "female"))

    def teams(self) -> History:
        return History(self.records.periods.with_columns(known="day"))

    def team_discharges(self) -> History:
        ended = self.records.periods.filter(ending="discharge").drop_nulls("end")
        return History(ended.with_columns(day="end", known="end"))

    @cached_property
    def _discharges(self) -> pl.DataFrame:
        ended = self.events.stays.filter(pl.col("end") < OPEN)
        return ended.with_columns(length=pl.col("end") - pl.col("day") + 1, day="end", known="end_known")

    def discharges(self) -> History:
        return History(self._discharges.select(*CORE, "visit"))

    def stays(self) -> History:
        psychiatric = those(self._discharges, self.events.definition.is_psychiatric, "service")
        return History(psychiatric.select(*CORE, "visit", value="length"))

    def contacts(self) -> History:
        return History(self.events.visits.filter(pl.col("kind") != "inpatient").select(*CORE, "visit"))

    def emergencies(self) -> History:
        return History(self.events.visits.filter(kind="emergency").select(*CORE, "visit"))

    def missed(self) -> History:
        return History(
            self.records.visits.filter(attended=False).select("patient", "day", "visit", known=KNOWN)
        )

    def referrals(self) -> History:
        return History(self.records.referrals.with_columns(known=KNOWN))

    def interventions(self) -> History:
        return History(self.records.interventions.with_columns(known=KNOWN))

    def suicide_interventions(self) -> History:
        return History(self.events.interventions, self["interventions"].events)

    def diagnosis(self, prefixes: str) -> History:
        return coded(self.events.diagnoses, prefixes)

    def primary(self, prefixes: str) -> History:
        return coded(self.events.diagnoses.filter(~pl.col("secondary").fill_null(False)), prefixes)

    def secondary(self, prefixes: str) -> History:
        return coded(self.events.diagnoses.filter("secondary"), prefixes)

    def dual_diagnosis(self) -> History:
        substance, other = (
            self[name].events.group_by("patient").agg(pl.min("known"))
            for name in ("diagnosis:F1", "diagnosis:F2|F3|F4|F5|F6")
        )
        both = pl.max_horizontal("known", "known_right")
        dual = substance.join(other, on="patient").select("patient", day=both, known=both)
        return History(dual, self.events.diagnoses)

    @cached_property
    def _notes(self) -> pl.DataFrame:
        return self.records.notes.drop_nulls("suicidality").with_columns(known=KNOWN)

    @cached_property
    def _findings(self) -> pl.DataFrame:
        distinct = self.records.findings.unique(maintain_order=True)
        return distinct.join(self._notes.select(*CORE, "note"), on="note", maintain_order="left")

    def notes(self) -> History:
        return History(self._notes.select(*CORE, "note"))

    def abnormal(self, categories: str) -> History:
        codes = [code for code in ABNORMAL if code.startswith(tuple(categories.split("|")))]
        return History(self._findings.filter(pl.col("code").is_in(codes)), self._notes)

    def syndrome(self, code: str) -> History:
        return History(self._findings.filter(code=code), self._notes)

    def suicidality(self) -> History:
        documented = self._notes.filter(pl.col("suicidality") > 0)
        return History(documented.select(*CORE, "note", value="suicidality"), self._notes)

    def gaf(self) -> History:
        rated = self._ratings("gaf")
        stated = self._notes.select(*CORE, "note", value="gaf").drop_nulls("value")
        return History(pl.concat([stated, rated], how="diagonal"))

    def cgi_s(self) -> History:
        return History(self._ratings("cgi_s"))

    def _ratings(self, scale: str) -> pl.DataFrame:
        """A stay's rating may be the one made at discharge, so it is not known before."""
        rated = self.events.visits.drop_nulls(scale)
        return rated.select("patient", "day", "visit", known="end_known", value=scale)

    @cached_property
    def mentions(self) -> pl.DataFrame:
        """Every concept, from `day` to `end`: findings, medication by its first word, and the site's own."""
        drug = pl.col("name").str.to_lowercase().str.extract(r"(\p{L}{4,40})")
        medication = self.records.medications.with_columns(
            known=KNOWN, code=MEDICATION + drug, end=pl.col("end").fill_null(OPEN)
        )
        own = self.records.concepts.with_columns(known=KNOWN, code=OWN + pl.col("code"), end="day")
        tables = [each.select(*CORE, "code", "end").drop_nulls("code") for each in (medication, own)]
        return pl.concat([self._findings.with_columns(end="day"), *tables], how="diagonal")

    def concept(self, code: str) -> History:
        return History(self.mentions.filter(code=code))


def coded(diagnoses: pl.DataFrame, prefixes: str) -> History:
    return History(diagnoses.filter(pl.col("icd10").str.contains(f"^(?:{prefixes})")).select(CORE), diagnoses)
