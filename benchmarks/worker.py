"""Times reading through real workers into the configured (empty) database, beside `analyze` in the same run.

    python -m benchmarks.worker NOTES.jsonl

Start-up is left out on both sides. Each run has fresh processes, so no sentence is known beforehand.
Each note is read in several editions, since a second worker takes up to a second to join in.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from datetime import date
from pathlib import Path

from django.core.management import call_command

from clinic_app.config.cli import set_up_django
from ml_engine.files.notes import read_notes

MINDCHART = [sys.executable, "-m", "clinic_app"]
START_UP_SECONDS = 6
NOTES_A_PATIENT = 10
# Each edition adds its word to sentences that end in mid-line. The others repeat, and come from the cache.
EDITIONS = ("", " also", " too", " overall")


def seconds_to_analyze(path: Path, copies: int = 1) -> float:
    """With two copies at once, this shows what a second core is worth on this machine."""

    def timed(file: Path | str) -> float:
        started = time.perf_counter()
        command = [*MINDCHART, "analyze", str(file)]
        runs = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for _ in range(copies)]
        if any(run.wait() for run in runs):
            sys.exit("analyze failed.")
        return time.perf_counter() - started

    with tempfile.NamedTemporaryFile("w", suffix=".txt") as one_line:
        one_line.write("Low mood.")
        one_line.flush()
        return timed(path) - timed(one_line.name)


def through_workers(texts: list[str], count: int) -> tuple[float, int]:
    """Seconds until the queue is empty, and the largest worker's peak memory in MB."""
    from clinic_app.jobs.models import Job
    from clinic_app.records.models import Note, Patient
    from clinic_app.records.notes import add_notes

    patients = Patient.objects.bulk_create(
        Patient(number=f"{count}-{n}", synthetic=True) for n in range(len(texts) // NOTES_A_PATIENT + 1)
    )
    drafts = [
        (Note(patient=patients[n // NOTES_A_PATIENT], date=date(2020, 1, 1)), text)
        for n, text in enumerate(texts)
    ]
    workers = [subprocess.Popen([*MINDCHART, "worker"]) for _ in range(count)]
    try:
        time.sleep(START_UP_SECONDS)
        add_notes(actor=None, drafts=drafts)
        started = time.perf_counter()
        while Job.objects.filter(failed=False).exists():
            time.sleep(0.1)
        seconds = time.perf_counter() - started
    finally:
        for worker in workers:
            worker.terminate()
    return seconds, max(os.wait4(worker.pid, 0)[2].ru_maxrss for worker in workers) // 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("notes", type=Path)
    path = parser.parse_args().notes
    set_up_django()
    from clinic_app.records.models import Patient

    call_command("migrate", verbosity=0)
    if Patient.objects.exists():
        sys.exit("The database must be empty.")
    texts = [note.text.replace(". ", f"{word}. ") for word in EDITIONS for note in read_notes(path)]
    with tempfile.NamedTemporaryFile("w", suffix=".jsonl") as file:
        file.writelines(json.dumps({"id": n, "text": text}) + "\n" for n, text in enumerate(texts))
        file.flush()
        command, side_by_side = (seconds_to_analyze(Path(file.name), copies) for copies in (1, 2))
    (one, memory), (two, _) = through_workers(texts, 1), through_workers(texts, 2)
    figures = {
        "analyze_words_per_second": round(sum(len(text.split()) for text in texts) / command),
        "worker_against_analyze": round(command / one, 2),
        "two_workers_against_one": round(one / two, 2),
        "two_commands_against_one": round(2 * command / side_by_side, 2),
        "worker_peak_mb": memory,
    }
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
