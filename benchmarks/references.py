"""The reader beside the published methods, as Markdown tables and two figures.

FOLDER holds reference.jsonl and unlabelled.jsonl; docs/reader.md says where their texts are published.
RUN keeps the references' results, so a second call only scores them again, beside a fresh reading.
"""

import argparse
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain
from pathlib import Path
from statistics import fmean, median

import numpy as np

from benchmarks.accuracy import print_table, read_by_id, shown, total
from benchmarks.reference_plots import draw_attention, draw_aurocs
from benchmarks.reference_runs import SHOWN_SIGNS, Run
from ml_engine.codebook import CATEGORIES, FACTORS, SYNDROMES
from ml_engine.evaluation.notes import (
    NOT_SUICIDAL,
    SUICIDAL,
    Counts,
    Level,
    Note,
    Tally,
    codes_in,
    macro_f1,
    measurable,
    present_in,
    ratio,
    tally_of,
)
from ml_engine.evaluation.rankings import areas
from ml_engine.evaluation.reading import read_with_scores
from ml_engine.evaluation.resampling import bootstrap_intervals
from ml_engine.files import InputError
from ml_engine.reader import SHIPPED_MODEL, Reader
from ml_engine.reference import REFERENCES, Reference, installed
from ml_engine.reference.geriatric.novelty import out_of_vocabulary_rate, perplexity
from ml_engine.reference.mental.study import Basis

READER = "Reader"

Tallies = Mapping[str, Mapping[str, Tally]]  # By system, then by note.


def compared(tallies: Tallies, keys: Sequence[str], subjects: Sequence[str]) -> dict[str, list[str]]:
    """Each system's micro F1, and the reader's errors as a share of its own, over the same resamples."""
    counts = {
        name: np.array(
            [[getattr(Counts.of(own[key], subjects), f) for f in Counts.__slots__] for key in keys]
        )
        for name, own in tallies.items()
    }

    def measure(drawn: Sequence[int]) -> dict[str, float]:
        f1s = {name: Counts(*each[list(drawn)].sum(axis=0).tolist()).f1 for name, each in counts.items()}
        return f1s | {f"{name} errors": ratio(1 - f1s[READER], 1 - f1) for name, f1 in f1s.items()}

    values, intervals = measure(range(len(keys))), bootstrap_intervals(range(len(keys)), measure)
    cells = {name: shown(value, intervals[name]) for name, value in values.items()}
    return {name: [cells[name], "" if name == READER else cells[f"{name} errors"]] for name in tallies}


def print_comparison(title: str, tallies: Tallies, subjects: Sequence[str]) -> None:
    cells = compared(tallies, list(tallies[READER]), subjects)
    print_table(
        title,
        ["", "Micro F1", "Reader's errors over its", "Macro F1"],
        (
            [name, *cells[name], shown(macro_f1(total(own.values()), subjects))]
            for name, own in tallies.items()
        ),
    )


def note_aurocs(notes: Mapping[str, Note], analyses: Mapping[str, Note], codes: Sequence[str]) -> list[float]:
    return [
        areas(
            np.array([code in codes_in(note) for note in notes.values()]),
            np.array([analyses[key]["scores"].get(code, 0) for key in notes]),
        )["auroc"]
        for code in codes
    ]


def print_risk_and_ranking(tallies: Tallies, aurocs: Mapping[str, list[float]]) -> None:
    rows = []
    for name, own in tallies.items():
        suicidal, others = (Counts.of(total(own.values()), [each]) for each in (SUICIDAL, NOT_SUICIDAL))
        found, alarms = (
            f"{suicidal.hits} of {suicidal.wanted}",
            f"{others.wanted - others.hits} of {others.wanted}",
        )
        rows.append([name, shown(median(aurocs[name])), shown(fmean(aurocs[name])), found, alarms])
    header = ["", "Median AUROC", "Mean AUROC", "Suicidal notes found", "False alarms"]
    print_table(
        f"Ranking ({len(aurocs[READER])} factors in three notes or more) and suicidality", header, rows
    )


def print_signs(run: Run) -> dict[str, list[float]]:
    outcomes = {each.label: run.signs(each.name) for each in REFERENCES.values() if each.reads == "factors"}
    measures = ("accuracy", "precision", "recall", "f1")
    rows = []
    aurocs: dict[str, list[float]] = defaultdict(list)
    for basis in Basis:
        for name, by_category in outcomes.items():
            if own := [each for each in by_category.values() if each["basis"] == basis]:
                areas_ = [area for each in own for area in each["aurocs"].values()]
                means = (shown(fmean(each[measure] for each in own)) for measure in measures)
                rows.append([f"{basis} ({len(own)} categories)", name, *means, shown(median(areas_))])
                aurocs[name] += areas_ if basis is not Basis.TRAINING else []
    print_table("Signs", ["Judged by", "", "Accuracy", "Precision", "Recall", "F1", "Median AUROC"], rows)
    lstm = outcomes[REFERENCES["lstm"].label]
    print_table(
        "Signs: F1 by category",
        ["", "Signs", "Judged by", "Attention chosen", *outcomes],
        (
            [c, lstm[c]["signs"], lstm[c]["basis"], lstm[c]["settings"]["attention_output"]]
            + [shown(each[c]["f1"]) for each in outcomes.values()]
            for c in CATEGORIES
        ),
    )
    return aurocs


def print_ablation(run: Run) -> None:
    def p_value(p: float | None) -> str:
        return "" if p is None else "<0.001" if p < 0.001 else shown(p)

    print_table(
        "The CRF's features: overlapping phrases in held-out training sentences",
        ["", "Micro F1", "Macro F1", "McNemar's p", "Settings"],
        (
            [
                row["name"],
                shown(row["micro_f1"]),
                shown(row["macro_f1"]),
                p_value(row["p_value"]),
                row["settings"],
            ]
            for row in run.ablation()
        ),
    )


def print_novelty(run: Run, tallies: Tallies) -> None:
    rows, totals = [], [total(own.values()) for own in tallies.values()]
    for code, syndrome in SYNDROMES.items():
        parts = chain.from_iterable(example.parts for example in run.written)
        training = [part.text for part in parts if f"{code}:present" in part.labels]
        test = [
            note["text"][each["start"] : each["end"]]
            for note in run.notes.values()
            for each in present_in(note)
            if each["code"] == code
        ]
        novelty = shown(out_of_vocabulary_rate(training, test)), f"{perplexity(training, test):.1f}"
        f1s = (shown(Counts.of(each, Level.PARTIAL.subjects([code])).f1) for each in totals)
        rows.append([syndrome.label, len(test), *novelty, *f1s])
    header = ["", "Phrases", "Out of vocabulary", "Perplexity", *tallies]
    print_table("New wording, and the F1 of overlapping phrases", header, rows)


def print_notes(run: Run, reader: Reader, references: Sequence[Reference]) -> dict[str, list[float]]:
    analyses = {READER: {key: read_with_scores(reader, note["text"]) for key, note in run.notes.items()}}
    analyses |= {each.label: run.predictions(each.name) for each in references}
    of_factors, of_syndromes = (
        {
            name: {key: tally_of(note, analyses[name][key]) for key, note in run.notes.items()}
            for name in (READER, *(each.label for each in references if each.reads == part))
        }
        for part in ("factors", "syndromes")
    )
    common = measurable(total(of_factors[READER].values()), FACTORS)
    aurocs = {name: note_aurocs(run.notes, analyses[name], common) for name in of_factors}

    print(f"# Reader {reader.version} and the references, on {len(run.notes)} notes")
    print_comparison("Factors", of_factors, list(FACTORS))
    print_risk_and_ranking(of_factors, aurocs)
    for level in (Level.NOTE, Level.PARTIAL, Level.EXACT):
        print_comparison(f"Syndromes, {level} level", of_syndromes, level.subjects(SYNDROMES))
    print_novelty(run, of_syndromes)
    return aurocs


def report(run: Run, reader: Reader, only: Sequence[str], figures: Path) -> None:
    panels = {"Real notes": print_notes(run, reader, [REFERENCES[name] for name in only or REFERENCES])}
    if not only:
        print_ablation(run)
        panels["Held-out signs"] = print_signs(run)
        draw_attention(SHOWN_SIGNS, run.attention(), figures / "references-attention.png")
    draw_aurocs(panels, figures / "references-auroc.png")
    print(f"\nThe references took {run.cpu_seconds / 60:.1f} CPU-minutes.")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.references", description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("run", type=Path, metavar="RUN")
    parser.add_argument("--model", type=Path, default=SHIPPED_MODEL)
    parser.add_argument("--figures", type=Path, help="where the figures go (default: RUN)")
    parser.add_argument("--only", nargs="+", choices=REFERENCES, help="these on whole notes, and no more")
    parser.add_argument("--wide", action="store_true", help="search the wide grids, which takes hours")
    parser.add_argument("--word2vec", type=Path, help="the LSTM's word vectors (default: the reader's)")
    options = parser.parse_args()
    if len(installed()) < len(REFERENCES):
        parser.exit(1, "This needs the extra: pip install -e '.[reference]'\n")
    try:
        notes = read_by_id(options.folder / "reference.jsonl")
        run = Run(options.folder, options.run, notes, options.wide, options.word2vec)
        report(run, Reader(options.model), options.only, options.figures or options.run)
    except (InputError, OSError) as error:
        parser.exit(1, f"{error}\n")


if __name__ == "__main__":
    main()
