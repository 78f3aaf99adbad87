"""The quick update, which leaves the networks as they are and needs no training library."""

import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path

from ml_engine.codebook import Factor
from ml_engine.reader.labels import LABEL_INDEX
from ml_engine.reader.pack import FILES, Pack, open_pack, seal_pack
from ml_engine.reader.taught.revising import Taught
from ml_engine.reader.training.examples import read_corpus
from ml_engine.teaching.corpus import Corpus
from ml_engine.teaching.lessons import Lesson, Progress, between, unreported
from ml_engine.teaching.teacher import Teacher
from ml_engine.teaching.verdicts import Verdict


def quick_update(
    base_folder: Path,
    lessons: Iterable[Lesson],
    site_factors: Sequence[Factor],
    out_folder: Path,
    progress: Progress = unreported,
) -> Pack:
    """Give every lesson, oldest first: whatever an earlier update taught the base is replaced."""
    base = open_pack(base_folder)
    teacher = Teacher(base, Corpus(read_corpus()))
    verdicts = teacher.verdicts(lessons, site_factors)
    glossary = teacher.glossary_for(verdicts, between(progress, 0, 0.55))
    taught = teacher.teach(verdicts, site_factors, glossary, between(progress, 0.55, 1))
    return write_pack(base, taught, verdicts, out_folder, method="quick update")


def write_pack(base: Pack, taught: Taught, verdicts: list[Verdict], folder: Path, **training: object) -> Pack:
    folder.mkdir(parents=True, exist_ok=True)
    for name in FILES:
        shutil.copyfile(base.folder / name, folder / name)
    taught.save(folder)
    training |= {
        "sentences": len(verdicts),
        "local_terms": sum(map(bool, taught.glossary.wordings.values())),
        "labels_widened": len(taught.added),
        "labels_narrowed": len(taught.dropped),
    }
    seal_pack(folder, training, [label for label in taught.added if label not in LABEL_INDEX])
    return open_pack(folder)
