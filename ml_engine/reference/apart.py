"""Train and run a reference in a process of its own, which keeps TensorFlow out of the caller's.

Notes and lessons travel over pipes, as JSON. `__main__.py` is the other end.
"""

import json
import os
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ml_engine.codebook import Factor
from ml_engine.reference.catalogue import REFERENCES, installed
from ml_engine.teaching import Lesson, Progress

# The networks are too small to gain from more, and the note worker needs the other processors.
ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "TF_NUM_INTRAOP_THREADS", "TF_NUM_INTEROP_THREADS"), "1"
)


class ReferenceFailed(Exception):
    """The message is one line for the user, and holds no note text."""


def train_and_read(
    name: str,
    texts: Sequence[str],
    lessons: Sequence[Lesson] = (),
    *,
    site_factors: Sequence[Factor] = (),
    quick: bool = False,
    progress: Progress = lambda share, step: None,
) -> list[dict[str, Any]]:
    """Each text in the form that `analyze` prints, with `scores` by factor. `quick` samples the corpus."""
    if name not in REFERENCES:
        raise ReferenceFailed(f"There is no reference named {name!r}.")
    if (reference := REFERENCES[name]) not in installed():
        raise ReferenceFailed(f"{reference.label} needs the extra: pip install 'mindchart[reference]'.")
    request = {
        "name": name,
        "texts": list(texts),
        "lessons": [asdict(lesson) for lesson in lessons],
        "site_factors": [asdict(factor) for factor in site_factors],
        "quick": quick,
    }
    with subprocess.Popen(
        [sys.executable, "-m", __package__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        cwd=Path(__file__).parents[2],
        env=os.environ | ONE_THREAD,
    ) as child:
        assert child.stdin
        assert child.stdout
        try:
            with suppress(BrokenPipeError), child.stdin:
                child.stdin.write(json.dumps(request, default=sorted).encode())
            for message in (json.loads(line) for line in child.stdout if line.endswith(b"\n")):
                if "notes" in message:
                    return message["notes"]
                if "failure" in message:
                    raise ReferenceFailed(f"{reference.label} failed: {message['failure']}.")
                progress(*message["progress"])
        finally:
            child.kill()
    raise ReferenceFailed(f"{reference.label} stopped before it finished. It may have run out of memory.")
