"""The day-one estimate of functioning on real notes that state a GAF, and what it costs the reader."""

import argparse
import json
import re
import time
from pathlib import Path
from statistics import median

import numpy as np

from ml_engine.evaluation.auroc_tests import clustered_intervals
from ml_engine.evaluation.rankings import areas, classification
from ml_engine.files.notes import read_notes
from ml_engine.functioning import is_severe
from ml_engine.functioning.estimate import Cohort
from ml_engine.functioning.hierarchical import HierarchicalModel
from ml_engine.functioning.masking import without_scores
from ml_engine.functioning.weighing import THRESHOLD
from ml_engine.reader import Reader
from ml_engine.reader.analysis import Analysis, StatedGaf

NOTES_A_TURN = 16


def accuracy(stating: list[tuple[StatedGaf, Analysis]]) -> dict[str, object]:
    """A note with no estimate counts as a coin's toss, so that declining cannot flatter."""
    given = [analysis.functioning.severe_probability for _, analysis in stating]
    severe = np.array([is_severe(gaf.value) for gaf, _ in stating])
    score = np.array([THRESHOLD if each is None else each for each in given])
    interval = clustered_intervals(severe, {"auc": score}, np.arange(len(score)), rounds=2000)["auc"]
    figures = classification(severe, score >= THRESHOLD)
    return {
        "notes_stating_a_gaf": len(severe),
        "severe": int(severe.sum()),
        "without_estimate": given.count(None),
        "auc": round(areas(severe, score)["auroc"], 3),
        "auc_interval": [round(each, 2) for each in interval],
        **{name: round(figures[name], 2) for name in ("sensitivity", "specificity")},
    }


def rewritten(text: str, gaf: StatedGaf) -> list[str]:
    """The note with its score changed, spelt out and removed, and with the score's whole line removed."""
    scores = ("5", "100", "61-70", "eighty-five", "")
    return [
        *(text[: gaf.start] + score + text[gaf.end :] for score in scores),
        re.sub(r"(?i)(?:axis v\b|gaf\b|global assessment)[^\n.]*\.?", "", text),
    ]


def cost(texts: list[str], rounds: int) -> float:
    """The estimate's share of the reader's CPU time, with the second parse of a note that states a score."""
    shares = []
    for _ in range(rounds):
        reader = Reader()
        started = time.process_time()
        notes = reader.parse(texts)
        parsed = time.process_time()
        for note in notes:
            mask = without_scores(note.text)
            reader.estimate(mask, reader.parse([mask.text])[0] if mask.cuts else note, Cohort.GENERAL)
        shares.append((time.process_time() - parsed) / (time.process_time() - started))
    return round(median(shares), 3)


def cost_of_model(texts: list[str], folder: Path) -> float:
    """The CPU time that a trained model adds, as a share of the reader's without it."""
    readers, seconds = [Reader(), Reader(functioning=HierarchicalModel(folder))], [0.0, 0.0]
    for first in range(0, len(texts), NOTES_A_TURN):
        for at, reader in enumerate(readers):
            started = time.process_time()
            reader.read(texts[first : first + NOTES_A_TURN])
            seconds[at] += time.process_time() - started
    return round(seconds[1] / seconds[0] - 1, 3)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.functioning", description=__doc__)
    parser.add_argument("folder", type=Path, help="holds reference.jsonl, and any other .jsonl of notes")
    parser.add_argument("--rounds", type=int, default=3, help="of timing; the median is reported")
    parser.add_argument("--model", type=Path, help="the folder of a trained model, to time as well")
    options = parser.parse_args()
    texts = dict.fromkeys(note.text for path in options.folder.glob("*.jsonl") for note in read_notes(path))
    named, reader = sorted(text for text in texts if without_scores(text).cuts), Reader()
    stating = {
        text: (each.stated_gaf, each)
        for text, each in zip(named, reader.read(named), strict=True)
        if each.stated_gaf
    }
    changed = [
        other.functioning.severe_probability != analysis.functioning.severe_probability
        for text, (gaf, analysis) in stating.items()
        for other in reader.read(rewritten(text, gaf))
    ]
    reference = [note.text for note in read_notes(options.folder / "reference.jsonl")]
    report = accuracy(list(stating.values())) | {
        "rewritings_of_the_score": len(changed),
        "rewritings_that_changed_the_estimate": sum(changed),
        "share_of_cpu_on_reference_notes": cost(reference, options.rounds),
        "share_of_cpu_on_notes_stating_a_gaf": cost(list(stating), options.rounds),
    }
    if options.model:
        report["cpu_added_by_the_model"] = cost_of_model(reference, options.model)
    print(json.dumps(report, indent=1))


if __name__ == "__main__":
    main()
