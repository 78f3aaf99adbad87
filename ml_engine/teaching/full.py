"""The full fine-tune, which retrains the encoder itself and needs the `train` extra."""

import shutil
from collections.abc import Iterable, Sequence
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from ml_engine.codebook import Factor
from ml_engine.reader.pack import FILES, UPPER, Pack, open_pack, seal_pack
from ml_engine.reader.training.examples import read_corpus
from ml_engine.teaching.corpus import Corpus
from ml_engine.teaching.lessons import Lesson, Progress, TeachingError, between, part_of, unreported
from ml_engine.teaching.quick import write_pack
from ml_engine.teaching.teacher import Teacher

# Unless told, it takes a step for every few lessons, within these bounds.
LEAST_STEPS, MOST_STEPS, LESSONS_A_STEP = 150, 1500, 3


def is_available() -> bool:
    return all(map(find_spec, ("torch", "transformers")))


def full_fine_tune(
    base_folder: Path,
    lessons: Iterable[Lesson],
    site_factors: Sequence[Factor],
    out_folder: Path,
    progress: Progress = unreported,
    steps: int | None = None,
) -> Pack:
    """Local terms are found first, the encoder is tuned with them in place, and a quick update ends it."""
    if not is_available():
        raise TeachingError("A full fine-tune needs the train extra: pip install 'mindchart[train]'.")
    from ml_engine.teaching.tuning.fitting import tune

    base, corpus = open_pack(base_folder), Corpus(read_corpus())
    teacher = Teacher(base, corpus)
    verdicts = teacher.verdicts(lessons, site_factors)
    glossary = teacher.glossary_for(verdicts, between(progress, 0, 0.05))
    sheets = teacher.sheets(verdicts, glossary, part_of(progress, 0.05, 0.06, "Reading with the local terms"))
    steps = steps or min(max(len(verdicts) // LESSONS_A_STEP, LEAST_STEPS), MOST_STEPS)
    report = part_of(progress, 0.06, 0.92, "Fine-tuning the transformer")
    upper = tune(base.folder, sheets, corpus, teacher.networks.pieces, steps, report)

    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for name in FILES:
            shutil.copyfile(base.folder / name, folder / name)
        (folder / UPPER).write_bytes(upper)
        seal_pack(folder, {})
        tuned = open_pack(folder)
        taught = Teacher(tuned, corpus).teach(verdicts, site_factors, glossary, between(progress, 0.92, 1))
        return write_pack(tuned, taught, verdicts, out_folder, method="full fine-tune", steps=steps)
