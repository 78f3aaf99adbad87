"""What stays the same about a patient from one note to the next."""

from dataclasses import dataclass
from datetime import date
from random import Random

from ml_engine.synthetic.banks import Table, bank, weighted
from ml_engine.synthetic.dates import HISTORY, age_on, days

OLD_AGE = 65


@dataclass(frozen=True)
class Symptom:
    domain: str
    name: str
    threshold: float  # the severity at which it shows


@dataclass(frozen=True)
class Person:
    given_name: str
    family_name: str
    birth_date: date
    sex: str
    ethnicity: str
    condition: Table
    diagnosis: Table
    comorbidities: list[Table]
    regimens: list[str]  # in the order in which they will be tried
    symptoms: dict[str, list[Symptom]]  # by presentation
    syndromes: dict[str, date]  # geriatric syndromes and their onsets
    attempt_year: int | None  # a suicide attempt from before the record begins
    words: dict[str, str]  # fills the slots in wordings


def draw_person(rng: Random, condition: Table, today: date) -> Person:
    people = bank("people")
    youngest, oldest = condition["ages"]
    birth_date = today - days(rng, youngest * 366, oldest * 365)
    age = age_on(today, birth_date)
    is_older = age >= OLD_AGE
    generation = people["older" if is_older else "adult"]
    sex = weighted(rng, generation["sexes"])
    ethnicity = weighted(rng, generation["ethnicities"])
    names = people["names"][ethnicity]
    given_names = names.get(f"older_{sex}") if is_older else None
    given_name = rng.choice(given_names or names.get(sex) or people["neutral_names"])
    family_name = rng.choice(names["family"])
    diagnosis = rng.choice(condition["diagnoses"])
    syndromes = _draw_syndromes(rng, age, today) if is_older else {}

    words = people["pronouns"][sex] | {slot: rng.choice(each) for slot, each in generation["words"].items()}
    words["name"] = f"{words['title']} {family_name}" if is_older else given_name
    words["diagnosis"] = diagnosis["phrase"]
    if "social_support_lack" in syndromes:
        del words["relative"]

    has_attempted = age >= 26 and rng.random() < condition["past_attempt_rate"]
    return Person(
        given_name=given_name,
        family_name=family_name,
        birth_date=birth_date,
        sex=sex,
        ethnicity=ethnicity,
        condition=condition,
        diagnosis=diagnosis,
        comorbidities=rng.sample(generation["comorbidities"], rng.randint(0, 2)),
        regimens=rng.choice(diagnosis.get("regimens") or condition["regimens"]),
        symptoms={
            name: _draw_symptoms(rng, name) for name in (condition["residual"], *condition["episodes"])
        },
        syndromes=syndromes,
        attempt_year=today.year - rng.randint(4, min(20, age - 18)) if has_attempted else None,
        words=words,
    )


def _draw_symptoms(rng: Random, presentation: str) -> list[Symptom]:
    """One symptom a domain, so that each relapse looks like the last and findings cannot conflict."""
    return [
        Symptom(domain, rng.choice(entry["one_of"]), entry["from"] * rng.uniform(0.85, 1.15))
        for domain, entry in bank("conditions")["presentations"][presentation]["symptoms"].items()
        if rng.random() < entry.get("share", 1)
    ]


def _draw_syndromes(rng: Random, age: int, today: date) -> dict[str, date]:
    # One frailty for all syndromes makes them cluster in the same people, as they do in life.
    frailty = rng.uniform(0.2, 1.8) * (age - 55) / 25
    onsets: dict[str, date] = {}
    for code, syndrome in bank("syndromes").items():
        cause = syndrome.get("follows")
        if (cause and cause not in onsets) or rng.random() >= syndrome["rate"] * frailty:
            continue
        if syndrome.get("longstanding"):
            onsets[code] = today - 2 * HISTORY
        else:
            onsets[code] = onsets[cause] + days(rng, 60, 240) if cause else today - days(rng, 30, 900)
    return onsets
