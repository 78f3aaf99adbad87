"""The reader's speed on one thread, beside medspaCy's on the same notes in the same run."""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from ml_engine.files.notes import read_notes
from ml_engine.reader import Reader
from ml_engine.reader.batch import analyze_files, process_reader

BASELINE = Path(__file__).with_name("medspacy_baseline.py")
LOAD_READER = "from ml_engine.reader import Reader; Reader().read(['Low mood.'])"


def reader_seconds(notes: Path) -> float:
    """CPU time from file to JSON, with a new reader, so that nothing is cached from an earlier round."""
    process_reader.cache_clear()
    process_reader()
    started = time.process_time()
    for result in analyze_files([notes]):
        json.dumps(result)
    return time.process_time() - started


def medspacy_rate(python: Path, notes: Path) -> float:
    run = subprocess.run([python, BASELINE, notes], capture_output=True, text=True, check=True)
    return float(run.stderr.splitlines()[-1].split()[0])


def start_up_seconds() -> float:
    started = time.perf_counter()
    subprocess.run([sys.executable, "-c", LOAD_READER], check=True)
    return time.perf_counter() - started


def seconds_for_long_note(text: str, characters: int) -> float:
    reader = Reader()
    started = time.process_time()
    reader.read([text[:characters]])
    return time.process_time() - started


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument("notes", type=Path, nargs="+", help="files of notes; repeated texts count once")
    parser.add_argument("--medspacy", type=Path, help="the Python of an environment that has medspaCy")
    parser.add_argument("--rounds", type=int, default=3, help="the two take turns; medians are reported")
    options = parser.parse_args()
    texts = list(dict.fromkeys(note.text for path in options.notes for note in read_notes(path)))
    words = sum(len(text.split()) for text in texts)

    ours, theirs = [], []
    with tempfile.TemporaryDirectory() as folder:
        distinct = Path(folder, "distinct.jsonl")
        distinct.write_text(
            "".join(json.dumps({"id": n, "text": text}) + "\n" for n, text in enumerate(texts))
        )
        for _ in range(options.rounds):
            ours.append(words / reader_seconds(distinct))
            if options.medspacy:
                theirs.append(medspacy_rate(options.medspacy, distinct))

    report: dict[str, float] = {
        "notes": len(texts),
        "words": words,
        "words_per_cpu_second": round(median(ours)),
    }
    if theirs:
        report["medspacy_words_per_cpu_second"] = round(median(theirs))
        report["ratio"] = round(median(ours) / median(theirs), 1)
    report["start_up_seconds"] = round(start_up_seconds(), 2)
    whole = "\n\n".join(texts)
    for size in (len(whole) // 4, len(whole)):
        report[f"cpu_seconds_for_one_note_of_{size}_characters"] = round(
            seconds_for_long_note(whole, size), 2
        )
    report["peak_megabytes"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    print(json.dumps(report, indent=1))


if __name__ == "__main__":
    main()
