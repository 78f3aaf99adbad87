"""Times `import_records` into the configured (empty) database, round after round as it fills.

    python -m benchmarks.importing [--notes N] [--rounds N] [--characters N] [--format csv|ndjson] [--dry-run]

Each round brings new patients with 20 visits each and a note a visit, in order of date. The texts are
the synthetic clinic's. Times include the command's start, and leave out the patients' and visits' own load.
"""

import argparse
import base64
import csv
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from datetime import date, timedelta
from itertools import cycle
from pathlib import Path
from typing import Any

from ml_engine.synthetic import generate_patients

MINDCHART = [sys.executable, "-m", "clinic_app"]
NOTES_A_PATIENT = 20
FIRST_DAY = date(2020, 1, 1)


def contacts(round_number: int, count: int) -> Iterator[tuple[str, str, str]]:
    patients = max(count // NOTES_A_PATIENT, 1)
    for n in range(count):
        yield (
            f"{round_number}-{n}",
            f"P{round_number}-{n % patients}",
            str(FIRST_DAY + timedelta(n // patients)),
        )


def texts_of(characters: int) -> Iterator[str]:
    patients = generate_patients(20, FIRST_DAY)
    prose = "\n".join(note.text for each in patients for visit in each.visits for note in visit.notes)
    return cycle([prose[start : start + characters] for start in range(0, len(prose) - characters, 997)])


def write_table(path: Path, header: str, rows: Iterable[Iterable[str]]) -> Path:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(header.split())
        writer.writerows(rows)
    return path


def write_documents(path: Path, notes: Iterable[tuple[str, ...]]) -> Path:
    with path.open("w") as file:
        for key, patient, day, visit, text in notes:
            resource = {
                "resourceType": "DocumentReference",
                "id": key,
                "subject": {"reference": f"Patient/{patient}"},
                "date": f"{day}T10:00:00Z",
                "context": {"encounter": [{"reference": f"Encounter/{visit}"}]},
                "content": [{"attachment": {"data": base64.b64encode(text.encode()).decode()}}],
            }
            print(json.dumps(resource), file=file)
    return path


def timed_import(path: Path, *options: str) -> dict[str, Any]:
    started = time.perf_counter()
    command = [*MINDCHART, "import_records", str(path), "--team=Benchmark", *options]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    report = json.load(process.stdout)  # type: ignore[arg-type]
    usage = os.wait4(process.pid, 0)[2]
    assert report["rejected"] == 0, report
    return {
        "seconds": round(time.perf_counter() - started, 2),
        "cpu_seconds": round(usage.ru_utime + usage.ru_stime, 2),
        "peak_mb": usage.ru_maxrss // 1024,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--notes", type=int, default=100_000)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--characters", type=int, default=1000)
    parser.add_argument("--format", choices=["csv", "ndjson"], default="csv")
    parser.add_argument("--dry-run", action="store_true")
    given = parser.parse_args()
    subprocess.run([*MINDCHART, "migrate", "--verbosity=0"], check=True)
    texts = texts_of(given.characters)
    for number in range(given.rounds):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            patients = sorted({(patient,) for _, patient, _ in contacts(number, given.notes)})
            write_table(folder / "patients.csv", "patient_id", patients)
            write_table(folder / "visits.csv", "visit_id patient_id start", contacts(number, given.notes))
            timed_import(folder)
            notes = ((*each, each[0], next(texts)) for each in contacts(number, given.notes))
            if given.format == "csv":
                path = write_table(folder / "notes.csv", "note_id patient_id date visit_id text", notes)
            else:
                path = write_documents(folder / "notes.ndjson", notes)
            result = timed_import(path, *["--dry-run"] * given.dry_run)
            result |= {"notes_a_second": round(given.notes / result["seconds"])}
            before = {"notes_before": number * given.notes, "file_mb": path.stat().st_size >> 20}
            print(json.dumps(before | result), flush=True)


if __name__ == "__main__":
    main()
