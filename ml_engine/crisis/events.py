"""Stays, diagnoses and crisis events, each with the day on which it became known."""

from functools import cached_property

import polars as pl

from ml_engine.crisis.calendar import OPEN, WEEK
from ml_engine.crisis.definition import Definition
from ml_engine.crisis.records import ID, KNOWN, Records, those

# A cause of death is coded near the death, or after it.
FATAL_WITHIN = 2 * WEEK
EVENT_COLUMNS = ["patient", "day", "end", "known", "end_known", "visit"]


class Events:
    def __init__(self, records: Records, definition: Definition) -> None:
        self.records, self.definition = records, definition

    @cached_property
    def visits(self) -> pl.DataFrame:
        """Those that took place. Only an admission stays open."""
        end = pl.col("end").fill_null(pl.when(kind="inpatient").then(OPEN).otherwise("day"))
        held = self.records.visits.filter(pl.col("attended").fill_null(True))
        return held.with_columns(known=KNOWN, end=end, end_known=pl.max_horizontal(end, "recorded"))

    @cached_property
    def stays(self) -> pl.DataFrame:
        return self.visits.filter(kind="inpatient")

    @cached_property
    def diagnoses_in_stays(self) -> pl.DataFrame:
        """Each diagnosis beside the stay that it names or, naming none, the stays that it falls in."""
        falls_in = pl.col("day").is_between("day_stay", "end")
        pairs = self.records.diagnoses.with_row_index().join(self.stays, on="patient", suffix="_stay")
        return pairs.filter((pl.col("visit") == pl.col("visit_stay")).fill_null(falls_in))

    @cached_property
    def diagnoses(self) -> pl.DataFrame:
        """A stay's diagnoses are coded at discharge, whatever date they bear, unless the source says when."""
        # A stay entered afterwards must not take back a diagnosis that was known without it.
        belongs = pl.col("visit").is_not_null() | pl.col("recorded_stay").is_null()
        coded = self.diagnoses_in_stays.filter(belongs).group_by("index").agg(pl.max("end_known"))
        diagnoses = self.records.diagnoses.with_row_index().join(coded, on="index", how="left")
        return diagnoses.with_columns(known=pl.max_horizontal("day", pl.coalesce("recorded", "end_known")))

    @cached_property
    def interventions(self) -> pl.DataFrame:
        """Those related to suicide."""
        related = those(self.records.interventions, self.definition.counts_intervention, "name")
        return related.with_columns(known=KNOWN)

    @cached_property
    def crises(self) -> pl.DataFrame:
        momentary = pl.concat(
            each.select("patient", "day", "known") for each in (self.interventions, self._suicides())
        )
        tables = [
            those(self.visits, self.definition.counts_visit, "kind", "service"),
            self._acute_diagnoses(),
            momentary.with_columns(end="day", end_known="known", visit=pl.lit(None, ID)),
        ]
        return pl.concat((each.select(EVENT_COLUMNS) for each in tables), how="vertical_relaxed")

    def _acute_diagnoses(self) -> pl.DataFrame:
        """Such a crisis lasts until discharge."""
        acute = those(self.diagnoses_in_stays, self.definition.is_acute, "code")
        dated = acute.join(self.diagnoses.select("index", coded="known"), on="index")
        return dated.with_columns(
            day=pl.col("day").clip("day_stay", "end"),
            known=pl.max_horizontal("known", "coded"),
            end_known=pl.max_horizontal("end_known", "coded"),
            visit="visit_stay",
        )

    def _suicides(self) -> pl.DataFrame:
        causes = those(self.records.diagnoses, self.definition.suggests_suicide, "code")
        fatal = causes.join(self.records.patients, on="patient").filter(
            pl.col("day") >= pl.col("death") - FATAL_WITHIN
        )
        return fatal.select("patient", day="death", known=pl.max_horizontal("death", KNOWN))
