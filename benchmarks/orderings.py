"""F1 against the number of labels for each ordering of the sign queue, with a simulated labeller.

The notes are synthetic (benchmarks/local_style.py). The labeller is always right and marks no evidence.
"""

import argparse
import json
import os
import shutil
import sys
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from benchmarks.lesson_sets import f1_of, labels_in, split_corpus
from benchmarks.local_style import Service
from ml_engine.reader.classifier import SentenceClassifier
from ml_engine.reader.graphs import Encoded, Encoder
from ml_engine.reader.labels import label_of
from ml_engine.reader.pack import SHIPPED_MODEL, open_pack
from ml_engine.reader.passages import Passage
from ml_engine.reader.tokens import Tokens
from ml_engine.teaching import Lesson
from ml_engine.teaching.corpus import Corpus
from ml_engine.teaching.lessons import unreported
from ml_engine.teaching.orderings import DEFAULT_ORDERING, Ordering, Sign, in_order
from ml_engine.teaching.teacher import Teacher
from ml_engine.teaching.verdicts import with_implied

BUDGETS = (10, 20, 40, 80, 160, 320, 640)
QUEUED_NOTES, TESTED_NOTES, ORDINARY_SENTENCES = 400, 100, 2000
PLOTLY = Path(__file__).parents[1] / "static" / "vendor"


class RememberingEncoder(Encoder):
    """Each of the hundreds of updates reads much the same sentences."""

    def __init__(self, encoder: Encoder) -> None:
        vars(self).update(vars(encoder))
        self.known: dict[tuple[tuple[int, ...], tuple[int, ...], bool], Encoded | None] = {}

    def encode_promising(self, sentences: Sequence[Tokens], must_read: Sequence[bool]) -> dict[int, Encoded]:
        keys = [(s.heading, tuple(s.body), must) for s, must in zip(sentences, must_read, strict=True)]
        new = {key: each for key, each in zip(keys, sentences, strict=True) if key not in self.known}
        found = super().encode_promising(list(new.values()), [must for *_, must in new])
        self.known |= {key: found.get(index) for index, key in enumerate(new)}
        return {index: encoded for index, key in enumerate(keys) if (encoded := self.known[key])}


class Simulation:
    def __init__(self) -> None:
        pack, (corpus, self.ordinary) = open_pack(SHIPPED_MODEL), split_corpus(ORDINARY_SENTENCES)
        self.teacher, self.classifier = Teacher(pack, Corpus(corpus)), SentenceClassifier(pack, threads=1)
        self.classifier.encoder = self.teacher.networks.encoder = RememberingEncoder(self.classifier.encoder)

    def curves(self, seed: int) -> dict[Ordering, list[float]]:
        service = Service(self.ordinary, seed)
        queue = Counter(sentence for note in service.notes(QUEUED_NOTES) for sentence in note)
        tested, lessons = service.notes(TESTED_NOTES), list(queue)
        doubts = self.classifier.doubts([Passage(each.heading, each.text) for each in lessons])
        signs = [Sign(each.text, queue[each], doubt) for each, doubt in zip(lessons, doubts, strict=True)]
        untaught, curves = self.f1_after([], tested), {}
        for ordering in Ordering:
            ordered = [lessons[place] for place in in_order(ordering, signs, seed)]
            curves[ordering] = [untaught, *(self.f1_after(ordered[:budget], tested) for budget in BUDGETS)]
            print(seed, ordering, np.round(curves[ordering], 3), file=sys.stderr)
        return curves

    def f1_after(self, lessons: list[Lesson], notes: list[list[Lesson]]) -> float:
        """Micro F1, with each label counted once in each note."""
        self.classifier.taught = None
        if lessons:
            verdicts = self.teacher.verdicts(lessons, [])
            glossary = self.teacher.glossary_for(verdicts, unreported)
            self.classifier.taught = self.teacher.teach(verdicts, [], glossary, unreported)
        reads = self.classifier.classify(list({Passage(s.heading, s.text) for note in notes for s in note}))
        pairs = []
        for note in notes:
            findings = [f for each in note for f in reads[Passage(each.heading, each.text)].findings]
            given = with_implied({label_of(each.code, each.assertion) for each in findings})
            wanted = with_implied({label for each in note for label in labels_in(each)})
            pairs.append((wanted, given))
        return f1_of(pairs)


def curves_of(seed: int) -> dict[Ordering, list[float]]:
    return Simulation().curves(seed)


def labels_needed(curve: np.ndarray, f1: float) -> int | None:
    """Where the curve first reaches this F1, between the budgets that were measured."""
    if f1 > curve.max():
        return None
    return round(float(np.interp(f1, np.maximum.accumulate(curve), (0, *BUDGETS))))


def draw(curves: dict[Ordering, np.ndarray], path: Path) -> None:
    from playwright.sync_api import sync_playwright

    traces = [
        {
            "name": f"{ordering} (default)" if ordering is DEFAULT_ORDERING else ordering,
            "x": [0, *BUDGETS],
            "y": runs.mean(axis=0).tolist(),
            "marker": {"symbol": symbol, "size": 8},
            "error_y": {"array": runs.std(axis=0, ddof=1).tolist(), "thickness": 1},
        }
        for (ordering, runs), symbol in zip(curves.items(), ("circle", "square", "diamond", "x"), strict=True)
    ]
    seeds = len(curves[DEFAULT_ORDERING])
    layout = {
        "title": {"text": f"Synthetic notes, simulated labeller: mean and SD of {seeds} seeds"},
        "xaxis": {"title": {"text": "Signs labelled"}, "tickvals": [0, *BUDGETS[1:]]},
        "yaxis": {"title": {"text": "Micro F1 on other notes"}},
        "legend": {"x": 0.72, "y": 0.06},
        "margin": {"t": 60, "r": 20},
    }
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_content('<div id="plot" style="width: 860px; height: 500px"></div>')
        page.add_script_tag(path=next(PLOTLY.rglob("plotly*.js")))
        page.evaluate("([traces, layout]) => Plotly.newPlot('plot', traces, layout)", [traces, layout])
        page.locator("#plot").screenshot(path=path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=4)
    parser.add_argument("--first-seed", type=int, default=7, help="earlier seeds guided the design")
    parser.add_argument("--processes", type=int, default=1)
    parser.add_argument("--picture", type=Path, help="a PNG to write; needs the test extra and Chromium")
    options = parser.parse_args()
    with ProcessPoolExecutor(options.processes) as pool:
        runs = list(pool.map(curves_of, range(options.first_seed, options.first_seed + options.seeds)))
    curves = {ordering: np.array([run[ordering] for run in runs]) for ordering in Ordering}
    means = {ordering: each.mean(axis=0) for ordering, each in curves.items()}
    at_random = dict(zip(BUDGETS, means[Ordering.RANDOM][1:], strict=True))
    result = {
        "data": "synthetic",
        "labels": [0, *BUDGETS],
        "f1": {ordering: mean.round(3).tolist() for ordering, mean in means.items()},
        "labels_for_the_gain_of_random": {
            ordering: {budget: labels_needed(mean, f1) for budget, f1 in at_random.items()}
            for ordering, mean in means.items()
        },
        "cpu_seconds": round(os.times().children_user),
    }
    print(json.dumps(result))
    if options.picture:
        draw(curves, options.picture)


if __name__ == "__main__":
    main()
