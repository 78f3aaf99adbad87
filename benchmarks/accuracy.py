"""The reader's accuracy on labelled notes, as Markdown tables.

FOLDER holds reference.jsonl and reference_cases.jsonl, and may hold unlabelled.jsonl, some of whose notes are
labelled in held_out/. docs/reader.md says where their texts are published.
"""

import argparse
import json
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from math import isnan
from pathlib import Path

from ml_engine.codebook import CATEGORIES, FACTORS, SYNDROMES
from ml_engine.evaluation.notes import (
    NOT_SUICIDAL,
    SUICIDAL,
    Counts,
    Note,
    Tally,
    figures,
    measurable,
    tally_of,
)
from ml_engine.evaluation.resampling import bootstrap_intervals
from ml_engine.reader import SHIPPED_MODEL, Reader
from ml_engine.reader.labels import parts_of
from ml_engine.reader.training.real_notes import labelled_notes

HELD_OUT_LABELS = Path(__file__).with_name("held_out")


def read_by_id(path: Path) -> dict[str, Note]:
    with path.open(encoding="utf-8") as lines:
        return {note["id"]: note for note in map(json.loads, lines)}


def read_held_out(path: Path) -> dict[str, Note]:
    notes: dict[str, Note] = {}
    for note, spans in labelled_notes(path, HELD_OUT_LABELS):
        mentions = [
            {"code": code, "assertion": assertion, "start": start, "end": end}
            for start, end, label in spans
            for code, assertion in [parts_of(label)]
        ]
        notes[note.id] = {
            "text": note.text,
            "factors": [each for each in mentions if each["code"] in FACTORS],
            "syndromes": [each for each in mentions if each["code"] in SYNDROMES],
        }
    return notes


def total(tallies: Iterable[Tally]) -> Tally:
    summed: Tally = Counter()
    for tally in tallies:
        summed.update(tally)
    return summed


def shown(value: float, interval: tuple[float, float] | None = None) -> str:
    if isnan(value):
        return "n/a"
    return f"{value:.3f} ({interval[0]:.2f}-{interval[1]:.2f})" if interval else f"{value:.3f}"


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n## {title}\n")
    for row in [header, ["---"] * len(header), *rows]:
        print("|", " | ".join(map(str, row)), "|")


def summary(tallies: list[Tally]) -> dict[str, str]:
    summed = total(tallies)
    intervals = bootstrap_intervals(tallies, lambda sample: figures(total(sample)))
    suicidal, others = Counts.of(summed, [SUICIDAL]), Counts.of(summed, [NOT_SUICIDAL])
    return {
        "notes": str(len(tallies)),
        **{name: shown(value, intervals[name]) for name, value in figures(summed).items()},
        "suicidal notes found": f"{suicidal.hits} of {suicidal.wanted}",
        "false alarms": f"{others.wanted - others.hits} of {others.wanted}",
    }


def print_summary(title: str, sets: Mapping[str, list[Tally]]) -> None:
    columns = [summary(tallies) for tallies in sets.values()]
    print_table(title, ["", *sets], ([name, *(column[name] for column in columns)] for name in columns[0]))


def print_groups(title: str, tallies: list[Tally], groups: Mapping[str, Collection[str]]) -> None:
    def f1s(sample: Sequence[Tally]) -> dict[str, float]:
        summed = total(sample)
        return {name: Counts.of(summed, codes).f1 for name, codes in groups.items()}

    intervals, summed = bootstrap_intervals(tallies, f1s), total(tallies)
    counts = {name: Counts.of(summed, codes) for name, codes in groups.items()}
    print_table(
        title,
        ["", "In reference", "Given", "Right", "Precision", "Recall", "F1 (95% interval)"],
        (
            [
                name,
                c.wanted,
                c.given,
                c.hits,
                shown(c.precision),
                shown(c.recall),
                shown(c.f1, intervals[name]),
            ]
            for name, c in counts.items()
        ),
    )


def print_unmeasured(tallies: list[Tally]) -> None:
    rare = FACTORS.keys() - measurable(total(tallies), FACTORS)
    names = {
        c: [code.partition(".")[2] for code in codes if code in rare] for c, codes in by_category().items()
    }
    rows = ([category, ", ".join(each)] for category, each in names.items() if each)
    print_table(f"The {len(rare)} factors in fewer than three notes", ["Category", "Factors"], rows)


def by_category() -> dict[str, list[str]]:
    return {
        name: [code for code, factor in FACTORS.items() if factor.category == name] for name in CATEGORIES
    }


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.accuracy", description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("--model", type=Path, default=SHIPPED_MODEL)
    parser.add_argument("--analyses", type=Path, help="score this file, such as medspaCy's output, instead")
    options = parser.parse_args()
    notes, cases = (read_by_id(options.folder / f"{name}.jsonl") for name in ("reference", "reference_cases"))
    unlabelled = options.folder / "unlabelled.jsonl"
    held_out = read_held_out(unlabelled) if unlabelled.exists() else {}
    references = notes | cases | held_out
    if options.analyses:
        analyses = read_by_id(options.analyses)
    else:
        reader = Reader(options.model)
        print(f"# Reader {reader.version}")
        read = reader.read([note["text"] for note in references.values()])
        analyses = {key: analysis.as_json() for key, analysis in zip(references, read, strict=True)}
    tallies = {key: tally_of(note, analyses.get(key, {})) for key, note in references.items()}

    sets = {"Notes": notes, "Case reports": cases, "Those together": notes | cases, "Held out": held_out}
    print_summary("All", {name: [tallies[key] for key in keys] for name, keys in sets.items() if keys})
    of_notes = [tallies[key] for key in notes]
    print_groups("Notes, by category", of_notes, by_category())
    print_groups(
        "Notes, by syndrome", of_notes, {syndrome.label: [code] for code, syndrome in SYNDROMES.items()}
    )
    print_unmeasured(of_notes)


if __name__ == "__main__":
    main()
