"""The slow part of benchmarks.references. Each result is kept as JSON, and is run only if it is missing."""

import json
import sys
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ml_engine.codebook import CATEGORIES, SYNDROMES
from ml_engine.evaluation.notes import Note
from ml_engine.reader.passages import Passage
from ml_engine.reader.training.examples import Example, read_corpus
from ml_engine.reader.training.real_notes import read_real_notes
from ml_engine.reference.mental.baselines import BASELINES, Baseline
from ml_engine.reference.mental.signs import Labelled, SignMaker
from ml_engine.reference.mental.study import study
from ml_engine.reference.mental.tuning import Method
from ml_engine.reference.notes import Model, read_notes
from ml_engine.reference.sentences import corpus_with_composed, held_out
from ml_engine.reference.training import train

if TYPE_CHECKING:
    from ml_engine.reference.mental.vectors import WordVectors

# Of the sentences that say nothing of any syndrome, the small ablation trains on one in this many.
SILENT_SENTENCES_PER_SAMPLE = 10
SHOWN_CATEGORY = "Abnormal or psychotic thoughts"
SHOWN_SIGNS = (
    "hears voices at night but denies paranoia",
    "no delusions or hallucinations were elicited",
    "believes the neighbours are poisoning her food",
    "sees small animals running along the wall",
)


@dataclass
class Run:
    data: Path
    folder: Path
    notes: dict[str, Note]
    is_wide: bool = False
    word2vec: Path | None = None

    def kept(self, name: str, work: Callable[[], Any]) -> Any:
        path = self.folder / f"{name}.json"
        if not path.exists():
            print(f"Running {name}", file=sys.stderr)
            started = time.process_time()
            result = {"result": work(), "cpu_seconds": time.process_time() - started}
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps(result), encoding="utf-8")
        return json.loads(path.read_bytes())["result"]

    @property
    def cpu_seconds(self) -> float:
        return sum(json.loads(path.read_bytes())["cpu_seconds"] for path in self.folder.rglob("*.json"))

    @cached_property
    def real(self) -> list[Example]:
        return list(read_real_notes(self.data / "unlabelled.jsonl"))

    @cached_property
    def written(self) -> list[Example]:
        """Without the composed sentences, whose near copies would flatter any held-out figure."""
        return [*read_corpus(), *self.real]

    @cached_property
    def examples(self) -> list[Example]:
        return corpus_with_composed() + self.real

    @cached_property
    def labelled(self) -> Labelled:
        return SignMaker(self.written).labelled(self.written)

    @cached_property
    def vectors(self) -> "WordVectors":
        from ml_engine.reference.mental.vectors import WordVectors

        return WordVectors(self.labelled.signs, self.word2vec)

    def method(self, name: str) -> Method:
        if name in BASELINES:
            return BASELINES[name]
        from ml_engine.reference.mental.unit import unit_method

        return unit_method(self.vectors, self.is_wide)

    def signs(self, name: str) -> dict[str, dict[str, Any]]:
        def of(category: str) -> dict[str, Any]:
            return self.kept(
                f"signs/{name}/{category.replace('/', ' and ')}",
                lambda: asdict(study(self.method(name), self.labelled.of_category(category))),
            )

        return {category: of(category) for category in CATEGORIES}

    def attention(self) -> dict[str, list[list[float]]]:
        def work() -> dict[str, list[list[float]]]:
            from ml_engine.reference.mental.unit import DEFAULTS, Unit

            signs = [SignMaker([])(Passage("mental", text)) for text in SHOWN_SIGNS]
            data = self.labelled.of_category(SHOWN_CATEGORY)
            units = {
                output: Unit(self.vectors, data, DEFAULTS | {"attention_output": output})
                for output in ("sigmoid", "softmax")
            }
            return {output: [paid.tolist() for paid in unit.read(signs)[1]] for output, unit in units.items()}

        return self.kept("attention", work)

    def ablation(self) -> list[dict[str, Any]]:
        def work() -> list[dict[str, Any]]:
            from ml_engine.reference.geriatric.ablation import SMALL_GRID, WIDE_GRID, ablation

            seen, held = held_out([example.text for example in self.written], one_in=5)
            step = 1 if self.is_wide else SILENT_SENTENCES_PER_SAMPLE
            training = [self.written[at] for at in seen if at % step == 0 or has_syndrome(self.written[at])]
            rows = ablation(
                training, [self.written[at] for at in held], WIDE_GRID if self.is_wide else SMALL_GRID
            )
            return [asdict(row) for row in rows]

        return self.kept("ablation", work)

    def model(self, name: str) -> Model:
        """Trained on everything. The LSTM and the CRF keep their defaults, except after a wide search."""
        if name in BASELINES:
            return Baseline(BASELINES[name], self.examples)
        if name == "crf" and self.is_wide:
            from ml_engine.reference.geriatric.crf import train_crf

            best = max(self.ablation(), key=lambda row: row["micro_f1"])
            return train_crf(self.examples, best["features"], best["settings"])
        if name == "lstm":
            from ml_engine.reference.mental.lstm import RoutedUnits

            settings = {
                category: {
                    key: tuple(v) if isinstance(v, list) else v for key, v in outcome["settings"].items()
                }
                for category, outcome in (self.signs(name) if self.is_wide else {}).items()
            }
            return RoutedUnits(self.examples, lambda share, step: None, (), settings, self.word2vec)
        return train(name, self.examples, lambda share, step: None)

    def predictions(self, name: str) -> dict[str, Note]:
        def work() -> dict[str, Any]:
            model = self.model(name)
            read = read_notes(model, [note["text"] for note in self.notes.values()])
            return {
                "sentences": len(self.examples),
                "settings": getattr(model, "settings", None),
                "notes": dict(zip(self.notes, read, strict=True)),
            }

        # Their time is counted once, under their own names.
        if name == "crf" and self.is_wide:
            self.ablation()
        elif name == "lstm" and self.is_wide:
            self.signs(name)
        return self.kept(f"predictions/{name}", work)["notes"]


def has_syndrome(example: Example) -> bool:
    return any(label.partition(":")[0] in SYNDROMES for label in example.labels)
