"""Check an analysis against a short case whose right reading is not in doubt."""

import json
from pathlib import Path

from ml_engine.evaluation.notes import Note, gaf_of


def reading_cases() -> list[Note]:
    paths = sorted(Path(__file__).with_name("data").glob("*_cases.jsonl"))
    return [json.loads(line) for path in paths for line in path.read_text(encoding="utf-8").splitlines()]


def faults(case: Note, analysis: Note) -> list[str]:
    """A case has `text`, `must` and `must_not`, and may have `evidence` by code and `stated_gaf`."""
    found = {factor["code"] for factor in analysis["factors"]}
    found |= {f"{mention['code']}:{mention['assertion']}" for mention in analysis["syndromes"]}
    wrong = [f"missed {label}" for label in case["must"] if label not in found]
    wrong += [f"wrongly gave {label}" for label in case["must_not"] if label in found]
    for code, words in case.get("evidence", {}).items():
        quotes = [case["text"][f["start"] : f["end"]] for f in analysis["factors"] if f["code"] == code]
        if words not in quotes:
            wrong.append(f"evidence for {code} is {quotes}, not {words!r}")
    if "stated_gaf" in case and gaf_of(analysis) != case["stated_gaf"]:
        wrong.append(f"stated GAF {gaf_of(analysis)}, not {case['stated_gaf']}")
    return wrong
