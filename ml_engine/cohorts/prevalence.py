"""Geriatric syndromes across a cohort: written in the notes, against coded in the diagnoses."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from ml_engine.codebook import SYNDROMES
from ml_engine.cohorts.ages import AgeBands
from ml_engine.cohorts.report import Cell, Heading, Report, Table, TooFew
from ml_engine.cohorts.rows import Frailty
from ml_engine.cohorts.suppression import SMALLEST, SUPPRESSED, alone, is_few, parts_of, percent, share_of

BANDS = AgeBands([65, 75, 85])
COUNTS = [
    Heading("syndrome", "Syndrome"),
    Heading("patients", "Patients", "count"),
    Heading("written", "Written", "count"),
    Heading("written_percent", "%", "percent"),
    Heading("coded", "Coded", "count"),
    Heading("coded_percent", "%", "percent"),
]


def analyse(people: Sequence[Frailty]) -> Report:
    if len(people) < SMALLEST:
        raise TooFew(f"Fewer than {SMALLEST} of these patients have a note that has been read.")
    method = (
        "Written: a note ever says that the patient has it; denials, risks and other people do not count."
        " Coded: any diagnosis in the syndrome's list of codes. Patients with no note read are left out."
    )
    headings = [*COUNTS, Heading("written_only", "Written, not coded", "count")]
    teams = sorted({each.team for each in people})
    tables = [
        Table.of("prevalence", "Written against coded", method, headings, overall(people)),
        Table.of(
            "by_age",
            "By age",
            "The same, by age today or at death.",
            [Heading("group", "Age"), *COUNTS],
            by_group(people, lambda person: BANDS.of(person.age), BANDS.names),
        ),
        Table.of(
            "by_team",
            "By team",
            "The same, by the team that has or last had the patient. Shared care counts for the later team.",
            [Heading("group", "Team"), *COUNTS],
            by_group(people, lambda person: person.team, teams),
        ),
    ]
    return Report(f"Ten syndromes in the records of {len(people):,} patients.", tables)


def overall(people: Sequence[Frailty]) -> Iterator[list[Cell]]:
    size = len(people)
    for code, syndrome in SYNDROMES.items():
        cells = Counter((code in each.written, code in each.coded) for each in people)
        written = share_of(cells[True, True] + cells[True, False], size)
        coded = share_of(cells[True, True] + cells[False, True], size)
        # With both margins shown, any one cell of the two-by-two table gives the other three.
        only = SUPPRESSED if any(map(is_few, cells.values())) else alone(cells[True, False])
        yield [syndrome.label, size, written, percent(written, size), coded, percent(coded, size), only]


def by_group(
    people: Sequence[Frailty], group_of: Callable[[Frailty], str], names: list[str]
) -> Iterator[list[Cell]]:
    members = Counter(map(group_of, people))
    written = Counter((group_of(each), code) for each in people for code in each.written)
    coded = Counter((group_of(each), code) for each in people for code in each.coded)
    groups = [name for name in names if members[name]]
    sizes = [members[name] for name in groups]
    for code, syndrome in SYNDROMES.items():
        shown = [parts_of([source[name, code] for name in groups], sizes) for source in (written, coded)]
        for name, size, in_text, in_codes in zip(groups, parts_of(sizes), *shown, strict=True):
            yield [
                name,
                syndrome.label,
                size,
                in_text,
                percent(in_text, size),
                in_codes,
                percent(in_codes, size),
            ]
