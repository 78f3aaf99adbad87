"""From a site's labelled notes to a model in a folder, and its figures."""

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sklearn.model_selection import StratifiedGroupKFold

from ml_engine.evaluation.rankings import areas
from ml_engine.functioning.encoders import ExportedEncoder, ReaderEncoder
from ml_engine.functioning.estimate import Cohort
from ml_engine.functioning.examples import FEWEST_OF_EACH_CLASS, FOLDS, Example, Options, TrainingError
from ml_engine.functioning.hierarchical import SETTINGS, WORDS, HierarchicalModel
from ml_engine.functioning.masking import without_scores
from ml_engine.functioning.measuring import figures_on, thresholds_for
from ml_engine.functioning.pieces import READER, Design, mark_passing
from ml_engine.functioning.training.corpus import Corpus, corpus_of, token_ids, token_vectors
from ml_engine.functioning.training.export import export
from ml_engine.functioning.training.fitting import Fitting, Lessons
from ml_engine.functioning.training.network import HIDDEN
from ml_engine.functioning.training.pretrained import Pretrained
from ml_engine.functioning.weighing import says_enough
from ml_engine.reader import SHIPPED_MODEL, Reader
from ml_engine.reader.reader import Parsed

# The paper's rate suits a pretrained encoder. Layers that start from nothing may need far more.
FASTER = 40
NOTES_PER_STEP = 100
FEWEST_PATIENTS = 2 * FOLDS

Progress = Callable[[str, float], None]


@dataclass
class Trial:
    """One setting, cross-validated."""

    design: Design
    corpus: Corpus
    learning_rate: float
    out_of_fold: np.ndarray  # NaN for a note with nothing to read.
    aucs: list[float]

    @property
    def error(self) -> float:
        """The Brier score. A model that has barely learnt can have a fine AUC and useless probabilities."""
        severe = np.array([each.is_severe for each in self.corpus.examples])
        return float(np.nanmean((self.out_of_fold - severe) ** 2))

    def as_json(self) -> dict[str, Any]:
        setting = {"preprocess": self.design.preprocess, "learning_rate": self.learning_rate}
        return setting | {
            "error": self.error,
            "auc": float(np.mean(self.aucs)),
            "auc_deviation": float(np.std(self.aucs)),
        }


class Study:
    def __init__(
        self,
        options: Options,
        folder: Path,
        reader_folder: Path = SHIPPED_MODEL,
        progress: Progress = lambda step, share: None,
    ) -> None:
        self.options, self.folder, self.progress = options, folder, progress
        self.reader = Reader(reader_folder)
        self.reader.classifier.condense = mark_passing
        self.pretrained = None if options.encoder == READER else Pretrained(options.encoder)
        self.to_tune = self.pretrained if options.fine_tune else None
        if self.pretrained:
            self.pretrained.save(folder)
        settings = 2 + options.try_preprocessing
        self.steps_done, self.steps = -1, 3 + options.try_preprocessing + FOLDS * settings + 1

    def run(self, examples: Sequence[Example], rival: HierarchicalModel | None = None) -> dict[str, Any]:
        """`rival` is a model in use, to be measured on the same notes."""
        test = [each for each in examples if each.is_test]
        require_both_classes(test, "the test set", FEWEST_OF_EACH_CLASS // 2)
        self.examples, self.parsed = self.telling([each for each in examples if not each.is_test])
        require_both_classes(self.examples, "training", FEWEST_OF_EACH_CLASS)
        self.lessons, from_all_notes = lessons_in(self.examples)

        trials = self.trials()
        best = min(trials, key=lambda trial: trial.error)
        self.save(
            self.fit(best.corpus, best.learning_rate, range(len(self.examples)), "Fitting the model"), best
        )
        report = self.next_step("Measuring on the test set")
        models = {"model": HierarchicalModel(self.folder)} | ({"rival": rival} if rival else {})
        taught = {at for notes in self.lessons.values() for at in notes}
        return {
            "options": asdict(self.options),
            "trials": [trial.as_json() | {"is_chosen": trial is best} for trial in trials],
            "training_notes": {cohort: len(notes) for cohort, notes in self.lessons.items()},
            "notes_taught": len(taught),
            "training_patients": len({self.examples[at].patient for at in taught}),
            "general_from_all_notes": from_all_notes,
            "encoder_digest": models["model"].encoder_digest,
            "test": figures_on(test, self.reader.pack.folder, models, report),
        }

    def next_step(self, words: str) -> Callable[[float], None]:
        self.steps_done += 1
        return lambda share: self.progress(words, (self.steps_done + share) / self.steps)

    def telling(self, examples: list[Example]) -> tuple[list[Example], list[Parsed]]:
        """Those that would be given an estimate, read without their scores."""
        report = self.next_step("Reading the notes")
        kept: list[tuple[Example, Parsed]] = []
        for are_forms in (False, True):
            alike = [each for each in examples if each.is_form == are_forms]
            for first in range(0, len(alike), NOTES_PER_STEP):
                report(max(first, len(kept)) / len(examples))
                step = alike[first : first + NOTES_PER_STEP]
                notes = self.reader.parse([without_scores(each.text).text for each in step], are_forms)
                kept += [
                    (each, note) for each, note in zip(step, notes, strict=True) if says_enough(note.signs())
                ]
        return [each for each, _ in kept], [note for _, note in kept]

    def trials(self) -> list[Trial]:
        design = Design(self.options.encoder, every_sentence=self.options.every_sentence)
        corpus, rate = self.encode(design), self.options.learning_rate
        trials = [self.cross_validate(design, corpus, each) for each in (rate, rate * FASTER)]
        if self.options.try_preprocessing:
            design, rate = (
                replace(design, preprocess=True),
                min(trials, key=lambda each: each.error).learning_rate,
            )
            trials.append(self.cross_validate(design, self.encode(design), rate))
        return trials

    def encode(self, design: Design) -> Corpus:
        report = self.next_step("Encoding the sentences")
        if self.to_tune:
            inputs_of = partial(token_ids, ExportedEncoder(self.folder))
        else:
            encoder = (
                ExportedEncoder(self.folder) if self.pretrained else ReaderEncoder(self.reader.classifier)
            )
            inputs_of = partial(token_vectors, encoder, report)
        return corpus_of(self.examples, self.parsed, design, inputs_of)

    def cross_validate(self, design: Design, corpus: Corpus, rate: float) -> Trial:
        severe = np.array([each.is_severe for each in self.examples])
        folds = StratifiedGroupKFold(FOLDS, shuffle=True, random_state=0)
        out_of_fold, aucs = np.full(len(severe), np.nan), []
        for training, held in folds.split(severe, severe, [each.patient for each in self.examples]):
            held = [at for at in held.tolist() if corpus.notes[at]]
            out_of_fold[held] = self.fit(corpus, rate, training.tolist(), "Cross-validating").probabilities(
                held
            )
            aucs.append(areas(severe[held], out_of_fold[held])["auroc"])
        if np.isnan(aucs).any():
            raise TrainingError(
                "The severe notes, or the others, come from too few patients to cross-validate."
            )
        return Trial(design, corpus, rate, out_of_fold, aucs)

    def fit(self, corpus: Corpus, rate: float, notes: Sequence[int], step: str) -> Fitting:
        usable = {at for at in notes if corpus.notes[at]}
        lessons = {cohort: [at for at in each if at in usable] for cohort, each in self.lessons.items()}
        return Fitting(corpus, self.options, rate, self.to_tune).fit(lessons, self.next_step(step))

    def save(self, fitting: Fitting, trial: Trial) -> None:
        if fitting.encoder:
            fitting.encoder.save(self.folder)
        export(
            fitting.words, "rows", torch.zeros(3, fitting.words.onwards.input_size), 0, self.folder / WORDS
        )
        for cohort, head in fitting.heads.items():
            export(head, "rows", torch.zeros(3, 2 * HIDDEN), 0, self.folder / f"{cohort}.onnx")
        settings = {
            "design": asdict(trial.design),
            "criteria": asdict(self.options.criteria),
            "encoder_digest": None if self.pretrained else self.reader.pack.encoder_digest,
            "thresholds": thresholds_for(self.examples, trial.out_of_fold, list(fitting.heads), self.options),
            "sha256": {
                path.name: hashlib.sha256(path.read_bytes()).hexdigest()
                for path in sorted(self.folder.iterdir())
            },
        }
        (self.folder / SETTINGS).write_text(json.dumps(settings, indent=1), encoding="utf-8")


def rarer_class(examples: Sequence[Example]) -> int:
    counts = Counter(each.is_severe for each in examples)
    return min(counts[True], counts[False])


def require_both_classes(examples: Sequence[Example], purpose: str, fewest: int) -> None:
    patients, severe = len({each.patient for each in examples}), sum(each.is_severe for each in examples)
    if rarer_class(examples) < fewest or patients < FEWEST_PATIENTS:
        raise TrainingError(
            f"There are too few rated notes for {purpose}: {severe} with a GAF of 50 or below and"
            f" {len(examples) - severe} above it, from {patients} patients. It takes {fewest} of each,"
            f" from {FEWEST_PATIENTS} patients or more."
        )


def lessons_in(examples: Sequence[Example]) -> tuple[Lessons, bool]:
    """A cohort with too few notes gives them to the general model, which takes all if it still lacks some."""

    def notes_of(*cohorts: Cohort) -> list[int]:
        return [at for at, each in enumerate(examples) if each.teaches in cohorts]

    def are_enough(notes: list[int]) -> bool:
        return rarer_class([examples[at] for at in notes]) >= FEWEST_OF_EACH_CLASS

    diseases = {
        each: notes_of(each) for each in Cohort if each != Cohort.GENERAL and are_enough(notes_of(each))
    }
    general = notes_of(*(each for each in Cohort if each not in diseases))
    takes_all = not are_enough(general)
    return {Cohort.GENERAL: list(range(len(examples))) if takes_all else general} | diseases, takes_all
