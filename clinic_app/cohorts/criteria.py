"""One line of a cohort's definition, and how it reads."""

from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import Any

from django.db.models import TextChoices
from django.utils import timezone

from clinic_app.cohorts.code_sets import OFFERED
from clinic_app.records.models import spelled
from clinic_app.vocabulary.selectors import factor_named
from ml_engine.codebook import SYNDROMES

# A criterion as it is stored and as the API takes it: the fields below that differ from their defaults.
Stored = dict[str, Any]


class About(TextChoices):
    DIAGNOSIS = "diagnosis"
    AGE = "age"
    SEX = "sex"
    MEDICATION = "medication"
    ADMISSIONS = "admissions"
    CGI_S = "cgi_s", "CGI-S"
    GAF = "gaf", "GAF"
    FACTOR = "factor", "Mental-state finding"
    SUICIDALITY = "suicidality"
    SYNDROME = "syndrome", "Geriatric syndrome"
    CARE = "care", "Alive and with a team now"


class Source(TextChoices):
    WRITTEN = "written", "written in a note"
    CODED = "coded", "coded as a diagnosis"
    EITHER = "either", "written or coded"


@dataclass(frozen=True)
class Criterion:
    about: str
    exclude: bool = False
    ready_set: str = ""
    codes: list[str] = field(default_factory=list)
    primary_only: bool = False
    minimum: int | None = None
    maximum: int | None = None
    sex: str = ""
    names: list[str] = field(default_factory=list)
    factors: list[str] = field(default_factory=list)
    syndrome: str = ""
    found: str = Source.WRITTEN
    last_days: int | None = None
    since: str = ""
    until: str = ""

    @property
    def window(self) -> tuple[date, date]:
        """Its first and last day. What is only booked has not happened, so it ends today at the latest."""
        today = timezone.localdate()
        if self.last_days:
            return today - timedelta(self.last_days), today
        return date.fromisoformat(self.since or "0001-01-01"), date.fromisoformat(self.until or str(today))

    def __str__(self) -> str:
        return f"{'Exclude' if self.exclude else 'Include'}: {self.subject}{self.period}"

    @property
    def subject(self) -> str:
        match self.about:
            case About.DIAGNOSIS:
                named = [OFFERED[self.ready_set].label.lower()] if self.ready_set else []
                return f"{'primary ' * self.primary_only}diagnosis of {' or '.join(named + self.codes)}"
            case About.SEX:
                return f"sex {self.sex}"
            case About.MEDICATION:
                return f"prescribed {' or '.join(self.names)}"
            case About.FACTOR:
                return " or ".join(f"“{factor_named(code).label}”" for code in self.factors)
            case About.SYNDROME:
                return f"{SYNDROMES[self.syndrome].label.lower()}, {Source(self.found).label}"
            case About.CARE:
                return About.CARE.label.lower()
            case About.CGI_S | About.GAF:
                return f"{About(self.about).label} rated {self.span}"
            case About.SUICIDALITY:
                return f"suicidality documented at level {self.span}"
        return f"{self.about} {self.span}"

    @property
    def span(self) -> str:
        if self.maximum is None:
            return f"{self.minimum} or more"
        if self.minimum is None:
            return f"{self.maximum} or less"
        return str(self.minimum) if self.minimum == self.maximum else f"{self.minimum} to {self.maximum}"

    @property
    def period(self) -> str:
        if self.last_days:
            return f", in the last {self.last_days} days"
        ends = (("from", self.since), ("until", self.until))
        words = " ".join(f"{word} {spelled(date.fromisoformat(day))}" for word, day in ends if day)
        return words and f", {words}"
