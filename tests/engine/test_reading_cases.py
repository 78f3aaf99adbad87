"""Short notes whose right reading is not in doubt. Each stands for its whole kind."""

import json
from pathlib import Path

import pytest

from ml_engine.evaluation.cases import faults, reading_cases

STORIES = list(map(json.loads, Path(__file__).with_name("stories.jsonl").read_text("utf-8").splitlines()))
KNOWN_FALSE_ALARMS = {"narrated illness before presentation"}


@pytest.mark.parametrize("case", reading_cases(), ids=lambda case: case["id"])
def test_case_is_read_correctly(reader, case):
    (analysis,) = reader.read([case["text"]])
    assert faults(case, analysis.as_json()) == []


@pytest.mark.parametrize("story", STORIES, ids=lambda story: story["id"])
def test_a_history_is_suicidal_only_if_it_still_is_at_its_end(reader, story, request):
    request.applymarker(pytest.mark.xfail(story["id"] in KNOWN_FALSE_ALARMS, reason="a known false alarm"))
    (analysis,) = reader.read([story["text"]])
    assert (analysis.suicidality.level > 0) == story["is_suicidal"]
