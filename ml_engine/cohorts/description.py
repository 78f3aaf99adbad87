"""Who is in a cohort, and how they were at their latest note."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from statistics import fmean

from ml_engine.cohorts.ages import UNKNOWN, AgeBands
from ml_engine.cohorts.rdoc import DOMAINS, abnormal_by_domain
from ml_engine.cohorts.report import Cell, Heading, Report, Table
from ml_engine.cohorts.rows import Person
from ml_engine.cohorts.scores import SCORES
from ml_engine.cohorts.suppression import SUPPRESSED, parts_of, percent, share_of
from ml_engine.cohorts.vectors import Vector

BANDS = AgeBands([18, 35, 50, 65, 80])
SHARE = [Heading("patients", "Patients", "count"), Heading("percent", "%", "percent")]
DOCUMENTED = Heading("patients", "Documented for", "count")


def analyse(people: Sequence[Person], diagnoses: Iterable[str]) -> Report:
    size = len(people)
    ages = Counter(BANDS.of(each.age) for each in people)
    sexes = Counter(each.sex.capitalize() or UNKNOWN for each in people)
    diagnosed = Counter(name for each in people for name in each.diagnoses)
    counts = {name: share_of(diagnosed[name], size) for name in diagnoses}
    vectors = [each.vector for each in people if each.vector]
    tables = [
        Table.of(
            "ages",
            "Age",
            "Age today, or at death.",
            [Heading("group", "Age"), *SHARE],
            split(ages, BANDS.names),
        ),
        Table.of(
            "sexes", "Sex", "As recorded.", [Heading("group", "Sex"), *SHARE], split(sexes, sorted(sexes))
        ),
        Table.of(
            "diagnoses",
            "Diagnoses",
            "Ever recorded, at any rank. A patient can have several.",
            [Heading("group", "Diagnosis"), *SHARE],
            ([name, count, percent(count, size)] for name, count in counts.items()),
        ),
        Table.of(
            "scores",
            "Symptom scores at the latest note",
            "The number of each score's symptoms in it. A note that says nothing either way is left out.",
            [Heading("group", "Score"), DOCUMENTED, Heading("mean", "Mean", "decimal")],
            mean_scores(vectors, size),
        ),
        Table.of(
            "rdoc",
            "RDoC domains at the latest note",
            "Of those whose latest note has any mental-state finding, who has an abnormal one in the domain.",
            [Heading("group", "Domain"), SHARE[0], Heading("abnormal", "Abnormal", "count"), SHARE[1]],
            domains(vectors, size),
        ),
    ]
    return Report(f"The cohort has {size:,} patients.", tables)


def split(counts: Counter[str], names: Iterable[str]) -> Iterator[list[Cell]]:
    groups = [name for name in names if counts[name]]
    for name, count in zip(groups, parts_of([counts[name] for name in groups]), strict=True):
        yield [name, count, percent(count, counts.total())]


def mean_scores(vectors: list[Vector], size: int) -> Iterator[list[Cell]]:
    for score in SCORES.values():
        values = [value for vector in vectors if (value := score.of(vector)) is not None]
        count = share_of(len(values), size)
        yield [
            f"{score.label} (0 to {len(score.items)})",
            count,
            count if count == SUPPRESSED else fmean(values),
        ]


def domains(vectors: list[Vector], size: int) -> Iterator[list[Cell]]:
    examined = share_of(len(vectors), size)
    notes = [abnormal_by_domain(vector) for vector in vectors]
    for domain in DOMAINS:
        count = sum(bool(each.get(domain)) for each in notes)
        abnormal = examined if examined == SUPPRESSED else share_of(count, len(notes))
        yield [domain, examined, abnormal, percent(abnormal, examined)]
