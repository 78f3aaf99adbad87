"""The process that `train_and_read` starts: a request on standard input, and JSON lines in reply."""

import json
import os
import sys
import traceback
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any

from ml_engine.codebook import Assertion, Factor
from ml_engine.reference.notes import read_notes
from ml_engine.reference.sentences import corpus_with_composed, examples_from
from ml_engine.reference.training import train
from ml_engine.teaching import Lesson, Mark, Progress

SECONDS_BETWEEN_REPORTS = 1


def lesson_from(heading: str, text: str, marks: list[dict[str, Any]], about: list[str] | None) -> Lesson:
    made = (Mark(m["code"], Assertion(m["assertion"]), m["span"] and tuple(m["span"])) for m in marks)
    return Lesson(heading, text, tuple(made), None if about is None else frozenset(about))


def answer(request: dict[str, Any], progress: Progress) -> list[dict[str, Any]]:
    taught = examples_from([lesson_from(**lesson) for lesson in request["lessons"]])
    site_factors = [Factor(**factor) for factor in request["site_factors"]]
    model = train(request["name"], corpus_with_composed(request["quick"]) + taught, progress, site_factors)
    progress(0.95, "Reading the notes")
    return read_notes(model, request["texts"])


def send(**message: object) -> None:
    try:
        print(json.dumps(message), flush=True)
    except BrokenPipeError:
        # The caller is gone, and an ordinary exit would wait for the training.
        os._exit(1)


def main() -> None:
    reports = [(0.0, "Training")]
    work = ThreadPoolExecutor(1).submit(answer, json.load(sys.stdin), lambda *report: reports.append(report))
    while not work.done():
        send(progress=reports[-1])
        wait([work], SECONDS_BETWEEN_REPORTS)
    if error := work.exception():
        # Its message could quote a note.
        place = traceback.extract_tb(error.__traceback__)[-1]
        send(failure=f"{type(error).__name__} in {Path(place.filename).name}, line {place.lineno}")
    else:
        send(notes=work.result())


if __name__ == "__main__":
    main()
