"""How a patient was on one day: the facts that a note and its ratings must agree on."""

from dataclasses import dataclass
from datetime import date
from random import Random

from ml_engine.synthetic.banks import bank
from ml_engine.synthetic.course import Course, Episode
from ml_engine.synthetic.people import Person


@dataclass(frozen=True)
class State:
    day: date
    episode: Episode | None
    phase: str  # stable, prodrome, acute or recovering
    findings: dict[str, str]  # the symptom in each abnormal domain
    risk: str
    earlier_risks: dict[str, date]  # each kind of risk that has passed, and when it last peaked
    syndromes: list[str]
    cgi_s: int
    gaf: int


def observe(rng: Random, person: Person, course: Course, day: date) -> State:
    episode = course.episode_on(day)
    severity = course.severity(day) + rng.gauss(0, 0.025)
    findings = _showing(person, person.condition["residual"], course.baseline(day) + rng.gauss(0, 0.025))
    if episode:
        findings |= _showing(person, episode.presentation, severity)
    phase = _phase(episode, day)
    if episode is None or (phase == "recovering" and episode.intensity(day) < 0.5):
        findings = {domain: _eased(domain, name) for domain, name in findings.items()}
    return State(
        day=day,
        episode=episode,
        phase=phase,
        findings=findings,
        risk=episode.risk_on(day) if episode else "",
        earlier_risks={each.risk: each.peak for each in course.episodes if each.risk and each.peak < day},
        syndromes=[code for code, onset in person.syndromes.items() if onset <= day],
        cgi_s=min(7, max(1, round(1 + 6 * severity + rng.gauss(0, 0.25)))),
        gaf=min(95, max(10, round(86 - 68 * severity + rng.gauss(0, 2.5)))),
    )


def _showing(person: Person, presentation: str, severity: float) -> dict[str, str]:
    return {each.domain: each.name for each in person.symptoms[presentation] if severity >= each.threshold}


def _eased(domain: str, name: str) -> str:
    return bank("findings")[domain].get("eases", {}).get(name, name)


def _phase(episode: Episode | None, day: date) -> str:
    if episode is None:
        return "stable"
    if day < episode.peak:
        return "prodrome"
    return "acute" if episode.intensity(day) > 0.72 else "recovering"
