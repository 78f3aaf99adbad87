"""What twenty lessons teach, what else they change, and what an update costs.

FOLDER holds reference.jsonl, as for benchmarks.accuracy. Only totals by category are shown.
"""

import argparse
import json
import resource
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

from benchmarks import lesson_sets
from benchmarks.lesson_sets import LessonSet, f1_of, labels_in, lesson_of, split_corpus
from benchmarks.local_style import Service
from ml_engine.codebook import FACTORS, Factor
from ml_engine.codebook.suicidality import LEVELS
from ml_engine.evaluation.notes import codes_in
from ml_engine.reader import SHIPPED_MODEL, Reader
from ml_engine.reader.labels import label_of, parts_of
from ml_engine.reader.passages import Passage
from ml_engine.teaching import Lesson, full, quick
from ml_engine.teaching.verdicts import with_implied

HELD_OUT = 3000
Pairs = list[tuple[set[str], set[str]]]


def read_sentences(reader: Reader, lessons: Sequence[Lesson]) -> Pairs:
    reads = reader.classifier.read([Passage(each.heading, each.text) for each in lessons])
    return [
        (
            with_implied(labels_in(lesson)),
            with_implied({label_of(f.code, f.assertion) for f in read.findings}),
        )
        for lesson, read in zip(lessons, reads, strict=True)
    ]


def read_notes(reader: Reader, notes: list[dict[str, Any]]) -> Pairs:
    analyses = reader.read([note["text"] for note in notes])
    return [(codes_in(note), codes_in(each.as_json())) for note, each in zip(notes, analyses, strict=True)]


def group_of(label: str) -> str:
    code = parts_of(label)[0]
    return FACTORS[code].category if code in FACTORS else code


def f1_by_group(pairs: Pairs) -> dict[str, float]:
    """For each category and each syndrome. The reference knows no site factors."""
    groups = defaultdict(set)
    for wanted, given in pairs:
        for label in wanted | given:
            groups[group_of(label)].add(label)
    return {group: f1_of(only(pairs, labels)) for group, labels in groups.items() if "site." not in group}


def only(pairs: Pairs, labels: set[str]) -> Pairs:
    return [(wanted & labels, given & labels) for wanted, given in pairs]


def changes(before: Pairs, after: Pairs) -> dict[str, Any]:
    earlier, later = f1_by_group(before), f1_by_group(after)
    shipped = {label for pair in before + after for label in pair[0] | pair[1] if "site." not in label}
    lost = [
        bool(was & LEVELS.keys()) and not now & LEVELS.keys()
        for (_, was), (_, now) in zip(before, after, strict=True)
    ]
    return {
        "micro_f1": [round(f1_of(only(pairs, shipped)), 4) for pairs in (before, after)],
        "falls": {g: round(f1 - later[g], 4) for g, f1 in earlier.items() if later.get(g, f1) < f1},
        "suicidality_lost": sum(lost),
        "site_factors_found": Counter(label for _, given in after for label in given - shipped),
    }


class Trial:
    def __init__(self, folder: Path, is_full: bool) -> None:
        self.update = full.full_fine_tune if is_full else quick.quick_update
        self.corpus, self.ordinary = split_corpus(2 * HELD_OUT)
        self.sentences = [lesson_of(example) for example in self.ordinary[:HELD_OUT]]
        self.notes = list(map(json.loads, (folder / "reference.jsonl").read_text("utf-8").splitlines()))
        self.shipped = Reader()
        self.before = self.measure(self.shipped)

    def measure(self, reader: Reader) -> tuple[Pairs, Pairs, float]:
        start = time.process_time()
        notes = read_notes(reader, self.notes)
        seconds = time.process_time() - start
        return read_sentences(reader, self.sentences), notes, seconds

    def run(self, lessons: list[Lesson], factors: list[Factor], tested: list[Lesson]) -> dict[str, Any]:
        start = time.process_time()
        with (
            TemporaryDirectory() as folder,
            patch.object(quick, "read_corpus", lambda: self.corpus),
            patch.object(full, "read_corpus", lambda: self.corpus),
        ):
            reader = Reader(self.update(SHIPPED_MODEL, lessons, factors, Path(folder)).folder)
        seconds = time.process_time() - start
        sentences, notes, reading_seconds = self.measure(reader)
        results = [read_sentences(each, tested) for each in (self.shipped, reader)]
        if factors and len(tested) < HELD_OUT / 10:
            results = [only(pairs, {factor.code for factor in factors}) for pairs in results]
        return {
            "lessons": len(set(lessons)),
            "cpu_seconds": round(seconds, 1),
            "tested": len(tested),
            "tested_right": [sum(wanted == given for wanted, given in pairs) for pairs in results],
            "tested_f1": [round(f1_of(pairs), 3) for pairs in results],
            "held_out_corpus": changes(self.before[0], sentences),
            "reference_notes": changes(self.before[1], notes),
            "reading_cpu_seconds": [round(self.before[2], 2), round(reading_seconds, 2)],
        }


def main() -> None:
    names = sorted(path.stem for path in lesson_sets.FOLDER.glob("*.txt"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("--full", action="store_true", help="fine-tune, on all the sets at once")
    parser.add_argument("--only", nargs="+", choices=[*names, "thousands"], default=[*names, "thousands"])
    options = parser.parse_args()
    trial, sets = Trial(options.folder, options.full), {name: LessonSet.named(name) for name in names}
    factors = [factor for each in sets.values() for factor in each.factors]
    together = [lesson for each in sets.values() for lesson in each.taught]
    service = Service(trial.ordinary[HELD_OUT:], seed=0)
    many, others = ([each for note in service.notes(count) for each in note] for count in (1500, 100))
    if options.full:
        tested = [lesson for each in sets.values() for lesson in each.tested]
        print(json.dumps(trial.run(together, factors, tested)))
    for name in [] if options.full else options.only:
        chosen = sets.get(name) or LessonSet(factors, together + many, others)
        print(json.dumps({"set": name} | trial.run(chosen.taught, chosen.factors, chosen.tested)), flush=True)
    print(json.dumps({"peak_megabytes": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024}))


if __name__ == "__main__":
    main()
