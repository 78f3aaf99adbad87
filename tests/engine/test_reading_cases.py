"""Short notes whose right reading is not in doubt. Each stands for its whole kind."""

import pytest

from ml_engine.evaluation.cases import faults, reading_cases

KNOWN_MISSES = {"unintended weight loss 3"}


@pytest.mark.parametrize("case", reading_cases(), ids=lambda case: case["id"])
def test_case_is_read_correctly(reader, case, request):
    request.applymarker(pytest.mark.xfail(case["id"] in KNOWN_MISSES, reason="a known miss", strict=True))
    (analysis,) = reader.read([case["text"]])
    assert faults(case, analysis.as_json()) == []
