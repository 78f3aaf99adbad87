"""One patient's symptom scores, RDoC domains and resemblance, by day."""

from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from typing import Any

from django.core.paginator import Paginator
from django.urls import reverse
from django.utils import timezone

from clinic_app.cohorts import profiles
from clinic_app.cohorts.loading import by_day, notes_of, vectors_of
from clinic_app.records.groups import diagnosis_groups
from clinic_app.records.models import Patient
from clinic_app.registry.files import DamagedModel
from clinic_app.registry.models import ModelVersion
from ml_engine.cohorts.rdoc import DOMAINS, abnormal_by_domain
from ml_engine.cohorts.resemblance import Profile
from ml_engine.cohorts.scores import SCORES, Score
from ml_engine.cohorts.vectors import Vector, has_symptoms

DAYS_A_PAGE = 60
PROMPT_LASTS = timedelta(days=90)


@dataclass
class Day:
    date: date
    vector: Vector
    profile: Profile | None
    url: str

    @cached_property
    def scores(self) -> dict[str, int | None]:
        return {name: score.of(self.vector) for name, score in SCORES.items()}

    @cached_property
    def resemblance(self) -> dict[str, float]:
        """The model never saw a day without symptoms, and would still divide 100% between three illnesses."""
        return self.profile.of(self.vector) if self.profile and has_symptoms(self.vector) else {}

    @property
    def percentages(self) -> dict[str, str]:
        return {name: percentage(each) for name, each in self.resemblance.items()}

    @cached_property
    def rdoc(self) -> dict[str, int]:
        return abnormal_by_domain(self.vector)

    @property
    def domains(self) -> list[int | None]:
        return [self.rdoc.get(domain) for domain in DOMAINS]


def percentage(probability: float) -> str:
    return "under 1%" if probability < 0.01 else "over 99%" if probability > 0.99 else f"{probability:.0%}"


@dataclass(frozen=True)
class Prompt:
    score: Score
    day: Day

    @property
    def items(self) -> list[str]:
        found = self.score.items_in(self.day.vector)
        return [item.lower() for item in self.score.items if item in found]


class Course:
    scores, domains = SCORES, DOMAINS

    def __init__(self, patient: Patient, page: str | int | None = None) -> None:
        self.patient = patient
        notes = by_day(notes_of([patient.pk]))
        self.page = Paginator(sorted({day for _, day in notes.values()}, reverse=True), DAYS_A_PAGE).get_page(
            page
        )
        self.model_is_damaged = False
        self.version: ModelVersion | None = None
        self.profile: Profile | None = None
        try:
            if in_use := profiles.in_use(patient.synthetic):
                self.version, self.profile = in_use
        except DamagedModel:
            self.model_is_damaged = True
        shown, address = set(self.page.object_list), reverse("symptoms", args=[patient.pk])
        vectors = vectors_of({note: day for note, day in notes.items() if day[1] in shown})
        self.days = [
            Day(day, vector, self.profile, f"{address}?page={self.page.number}&day={day}#day")
            for (_, day), vector in reversed(vectors.items())
        ]

    @cached_property
    def prompts(self) -> list[Prompt]:
        """Each score is judged on the latest day that documents it, so a prompt ends when the symptoms do."""
        if self.page.number > 1 or self.patient.death_date:
            return []
        recent = [day for day in self.days if day.date >= timezone.localdate() - PROMPT_LASTS]
        latest = {name: day for day in reversed(recent) for name in SCORES if day.scores[name] is not None}
        codes = self.diagnosis_codes() if latest else []
        return [
            Prompt(SCORES[name], day)
            for name, day in latest.items()
            if codes and SCORES[name].departs_from(codes, day.vector)
        ]

    @property
    def suggested_assessments(self) -> list[str]:
        return [prompt.score.assessment for prompt in self.prompts]

    def diagnosis_codes(self) -> list[str]:
        """Each psychiatric diagnosis as it was coded, and as its ICD-10 group."""
        groups = diagnosis_groups(self.patient.synthetic)
        recorded = self.patient.diagnoses.filter(in_error=False).values_list("system", "code")
        grouped = [(code, group) for system, code in recorded if (group := groups.of(system, code))]
        return [each for code, group in grouped for each in (code, group.icd10)]

    @property
    def for_plot(self) -> dict[str, Any]:
        return {
            "scores": {
                name: {"label": score.label, "most": len(score.items)} for name, score in SCORES.items()
            },
            "days": [
                {
                    "date": day.date,
                    "url": day.url,
                    "scores": day.scores,
                    "resemblance": day.resemblance,
                    "words": day.percentages,
                }
                for day in reversed(self.days)
            ],
        }
