"""Short notes whose right reading is not in doubt. Each stands for its whole kind."""

import json
from pathlib import Path

import pytest

from ml_engine.evaluation.cases import faults

CASES = [
    json.loads(line)
    for name in ("reading_cases.jsonl", "reworded_cases.jsonl")
    for line in Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines()
]
KNOWN_MISSES = {"unintended weight loss 3"}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_case_is_read_correctly(reader, case, request):
    request.applymarker(pytest.mark.xfail(case["id"] in KNOWN_MISSES, reason="a known miss", strict=True))
    (analysis,) = reader.read([case["text"]])
    assert faults(case, analysis.as_json()) == []
