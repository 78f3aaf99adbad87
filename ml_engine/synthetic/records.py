"""What the generator hands out."""

from dataclasses import dataclass
from datetime import date


@dataclass(frozen=True)
class Period:
    team: str
    start: date
    end: date | None = None
    end_reason: str = ""  # transfer, discharge or death; empty while open


@dataclass(frozen=True)
class Note:
    date: date
    author: str  # a role, such as "Consultant psychiatrist"
    text: str


@dataclass(frozen=True)
class Visit:
    kind: str  # outpatient, inpatient, emergency, phone, home or crisis
    start: date
    end: date | None  # only a finished inpatient stay has one
    service: str
    attended: bool
    cgi_s: int | None
    gaf: int | None
    notes: tuple[Note, ...]


@dataclass(frozen=True)
class Diagnosis:
    date: date
    code: str
    system: str  # icd10 or icd9
    rank: str  # primary or secondary
    description: str


@dataclass(frozen=True)
class Medication:
    name: str
    start: date
    end: date | None


@dataclass(frozen=True)
class SyntheticPatient:
    number: str
    given_name: str
    family_name: str
    birth_date: date
    sex: str  # female, male or other
    ethnicity: str
    death_date: date | None
    research_opt_out: bool
    periods: tuple[Period, ...]
    visits: tuple[Visit, ...]
    diagnoses: tuple[Diagnosis, ...]
    medications: tuple[Medication, ...]
