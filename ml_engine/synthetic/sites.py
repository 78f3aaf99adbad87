"""Whole sites in bulk, as tables with findings already in place, for testing and timing crisis prediction.

Each patient has a lasting vulnerability and a strain that drifts from week to week. Both raise the chance
of a crisis, as does a recent one; strain also shows in notes, ratings and missed appointments.
"""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.special import expit

from ml_engine.crisis.calendar import WEEK
from ml_engine.crisis.catalogue import ABNORMAL
from ml_engine.crisis.records import Records

WARNING_SIGNS = [code for code in ABNORMAL if code.startswith(("sleep", "mood", "thought"))]
DIAGNOSES = {"F20.0": 0.5, "F31.9": 0.4, "F33.1": 0.0, "F41.1": -0.5, "F60.3": 0.6, "F03": -0.3}
DRUGS = ["Sertraline 100 mg", "Olanzapine 10 mg", "Lithium carbonate 800 mg", "Quetiapine 300 mg"]
PATIENTS_A_TEAM = 500


@dataclass(frozen=True)
class Profile:
    contact_rate: float  # A week. With none, the site has inpatient records only.
    base_log_odds: float
    stay_days: int
    mean_age: int
    strain_weight: float = 1


COMMUNITY = Profile(contact_rate=0.18, base_log_odds=-6.3, stay_days=25, mean_age=42)
HOSPITAL = Profile(contact_rate=0, base_log_odds=-5.8, stay_days=9, mean_age=51)
# Warning signs so plain that a few hundred patients are enough for a model to beat the baseline.
TELLING = Profile(contact_rate=0.7, base_log_odds=-6.2, stay_days=10, mean_age=42, strain_weight=2)


def generate_site(profile: Profile, patients: int, weeks: int, today: int, seed: int = 0) -> Records:
    """Patients are numbered from 1, and their records run for so many weeks up to `today`."""
    chance = np.random.default_rng(seed)
    ids, start = np.arange(1, patients + 1), today - weeks * WEEK
    illness = chance.integers(len(DIAGNOSES), size=patients)
    misuses = chance.random(patients) < 0.2
    vulnerability = chance.normal(0, 0.7, patients) + np.array([*DIAGNOSES.values()])[illness] + 0.6 * misuses
    visits = draw_visits(chance, profile, vulnerability, start, weeks).with_row_index("visit", 1)
    visits = visits.with_columns(end=pl.when(pl.col("end") <= today).then("end"))
    people = pl.DataFrame(
        {
            "patient": ids,
            "birth": today - (chance.normal(profile.mean_age, 14, patients).clip(19, 95) * 365).astype(int),
            "sex": chance.choice(["female", "male"], patients),
            "ethnicity": chance.choice(
                ["White", "Black", "Asian", "Mixed", ""], patients, p=[0.6, *[0.1] * 4]
            ),
            "code": np.array([*DIAGNOSES])[illness],
            "name": chance.choice(DRUGS, patients),
            "team": 1 + (ids - 1) // PATIENTS_A_TEAM,
            "day": start,
        }
    )
    substance = people.filter(misuses).with_columns(code=pl.lit("F10.2"), secondary=True)
    diagnoses = pl.concat([people.with_columns(secondary=False), substance]).with_columns(icd10="code")
    written = visits.filter("attended").with_columns(note="visit")
    suicidality = (written["strain"].to_numpy() + chance.normal(0, 1, len(written)) - 2).clip(0, 4).round()
    return Records.of(
        patients=people,
        periods=people,
        visits=visits,
        diagnoses=diagnoses,
        medications=people,
        referrals=visits.filter(kind="crisis"),
        notes=written.with_columns(suicidality=suicidality, gaf=None),
        findings=draw_findings(chance, written),
    )


def draw_visits(
    chance: np.random.Generator, profile: Profile, vulnerability: np.ndarray, start: int, weeks: int
) -> pl.DataFrame:
    count = len(vulnerability)
    strain, free_from = chance.normal(size=count), np.full(count, start - 200 * WEEK)
    drawn: dict[str, list[np.ndarray]] = defaultdict(list)
    for week in range(weeks):
        day = start + week * WEEK + chance.integers(1, WEEK + 1, count)
        strain = 0.95 * strain + chance.normal(0, 0.31, count)
        aftermath = 1.2 * np.exp(-(day - free_from).clip(0) / 90)
        is_free = day > free_from
        crisis = is_free & (
            chance.random(count)
            < expit(profile.base_log_odds + vulnerability + profile.strain_weight * strain + aftermath)
        )
        admitted = crisis & (chance.random(count) < (0.5 if profile.contact_rate else 1))
        contact = is_free & (chance.random(count) < profile.contact_rate)
        end = day + admitted * chance.geometric(1 / profile.stay_days, count)
        free_from = np.where(crisis, end, free_from)
        columns = {
            "patient": np.arange(1, count + 1),
            "day": day,
            "end": end,
            "kind": crisis.astype(int) + admitted,
            "attended": crisis | (chance.random(count) > expit(strain - 2.2)),
            "strain": strain,
            "cgi_s": (3.5 + strain + chance.normal(0, 1, count)).clip(1, 7).round(),
        }
        for name, column in columns.items():
            drawn[name].append(column[crisis | contact])
    return pl.DataFrame({name: np.concatenate(parts) for name, parts in drawn.items()}).with_columns(
        kind=pl.col("kind").replace_strict({0: "outpatient", 1: "crisis", 2: "inpatient"}),
        service=pl.lit("Psychiatry"),
        cgi_s=pl.when("attended").then("cgi_s"),
    )


def draw_findings(chance: np.random.Generator, notes: pl.DataFrame) -> pl.DataFrame:
    rates = [(WARNING_SIGNS, np.exp(0.7 * notes["strain"].to_numpy())), (ABNORMAL, np.ones(len(notes)))]
    tables = []
    for codes, rate in rates:
        note = notes["note"].to_numpy().repeat(chance.poisson(rate))
        tables.append(
            pl.DataFrame(
                {"note": note, "code": pl.Series(codes)[chance.integers(len(codes), size=len(note))]}
            )
        )
    return pl.concat(tables)
