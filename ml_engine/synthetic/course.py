"""The hidden course of an illness: a baseline with episodes on top. Severity runs from 0 (well) to 1."""

from dataclasses import dataclass, replace
from datetime import date, timedelta
from random import Random

from ml_engine.synthetic.banks import Table, bank, weighted
from ml_engine.synthetic.dates import HISTORY, days, working_day

ALERT_WINDOW = timedelta(days=15)  # the product's 14 days, and one to spare for time zones
RISK_LINGERS = timedelta(days=9)
RELAPSE_PRONE = 0.2
ONE_DAY = timedelta(days=1)
ADMISSION_SEVERITY = 0.78
ADMISSION_RISKS = ("plan", "attempt", "homicidal")


@dataclass(frozen=True)
class Episode:
    presentation: str
    onset: date
    noticed: date  # the day on which the team could first see the prodrome
    peak: date  # also the day of any admission or attempt
    discharge: date | None  # None when treated at home; may lie in the future
    remission: date
    height: float
    risk: str  # a key of data/risk.toml's `current`, or empty
    stressor: str

    def intensity(self, day: date) -> float:
        """How much of the episode's height is felt on a day."""
        if day <= self.peak:
            return ((day - self.onset) / (self.peak - self.onset)) ** 1.5
        turn, level = (self.discharge, 0.35) if self.discharge else (self.peak + timedelta(days=21), 0.7)
        if day <= turn:
            return 1 - (1 - level) * ((day - self.peak) / (turn - self.peak))
        return level * ((self.remission - day) / (self.remission - turn))

    def risk_on(self, day: date) -> str:
        if day == self.peak:
            return self.risk
        if abs(day - self.peak) <= RISK_LINGERS:
            return bank("risk")["around_peak"].get(self.risk, "")
        return ""


@dataclass(frozen=True)
class Course:
    start: date
    end: date  # today, or the day of death
    died: bool
    floor: float
    yearly_decline: float
    episodes: tuple[Episode, ...]

    def episode_on(self, day: date) -> Episode | None:
        return next((each for each in self.episodes if each.onset <= day <= each.remission), None)

    def baseline(self, day: date) -> float:
        return self.floor + self.yearly_decline * (day - self.start).days / 365

    def severity(self, day: date) -> float:
        baseline, episode = self.baseline(day), self.episode_on(day)
        if episode is None:
            return baseline
        return baseline + max(episode.height - baseline, 0.15) * episode.intensity(day)


def draw_course(rng: Random, condition: Table, today: date, current_risk: str) -> Course:
    """Only a patient given a `current_risk` has one in the alert window, which keeps alerts few."""
    start = today - HISTORY
    died = not current_risk and rng.random() < condition.get("death_rate", 0)
    end = today - days(rng, 20, 300) if died else today

    # As in life, a minority relapse again and again before they have fully recovered.
    relapse_prone = rng.random() < RELAPSE_PRONE
    episodes: list[Episode] = []
    peak = start + days(rng, 50, condition["days_well"][1] * (1 if relapse_prone else 2))
    while peak < today + timedelta(days=20):
        presentation = weighted(rng, condition["episodes"])
        risk = weighted(rng, bank("conditions")["presentations"][presentation]["risks"])
        episode = _draw_episode(rng, presentation, peak, "" if risk == "none" else risk)
        if (episode.discharge or peak) + RISK_LINGERS >= today - ALERT_WINDOW:
            episode = replace(episode, risk="")
        if episodes:
            episodes[-1] = replace(
                episodes[-1], remission=min(episodes[-1].remission, episode.onset - ONE_DAY)
            )
        episodes.append(episode)
        if relapse_prone:
            peak = (episode.discharge or peak) + days(rng, 75, 130)
        else:
            peak = episode.remission + 3 * days(rng, *condition["days_well"])

    if died:
        episodes = [each for each in episodes if each.remission < end]
    if current_risk:
        crisis = _draw_episode(rng, next(iter(condition["episodes"])), today - days(rng, 0, 8), current_risk)
        episodes = [*(each for each in episodes if each.remission < crisis.onset), crisis]
    floor = rng.uniform(*condition["baseline"])
    return Course(start, end, died, floor, condition.get("yearly_decline", 0), tuple(episodes))


def _draw_episode(rng: Random, presentation: str, peak: date, risk: str) -> Episode:
    table = bank("conditions")["presentations"][presentation]
    height = rng.uniform(*table["height"])
    if risk:
        height = max(height, rng.uniform(0.8, 0.92) if risk in ADMISSION_RISKS else 0.62)
    discharge = working_day(peak + days(rng, 16, 45)) if height >= ADMISSION_SEVERITY else None
    return Episode(
        presentation=presentation,
        onset=peak - days(rng, 30, 48),
        noticed=working_day(peak - days(rng, 8, 18)),
        peak=peak,
        discharge=discharge,
        remission=(discharge or peak) + days(rng, 75, 120),
        height=height,
        risk=risk,
        stressor=rng.choice(table["stressors"]),
    )
