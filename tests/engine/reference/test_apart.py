import subprocess
import sys

import pytest

from ml_engine.codebook import Factor, Kind
from ml_engine.reference import ReferenceFailed, catalogue, installed, train_and_read
from ml_engine.reference.sentences import examples_from
from ml_engine.teaching import Lesson, Mark


def test_learns_a_sites_own_factor_from_its_lessons():
    factor = Factor(242, "site.sundowning", "Sensorium", "Sundowning", Kind.ABNORMAL, "")
    marks = (Mark(factor.code, span=(0, 4)),)
    lessons = [Lesson("", f"SDWN seen on day {day}", marks, frozenset()) for day in range(20)]
    reports = []
    taught, plain = train_and_read(
        "svm",
        ["SDWN seen again 😟", "Takes aspirin."],
        lessons,
        site_factors=[factor],
        quick=True,
        progress=lambda share, step: reports.append(share),
    )
    assert factor.code in {each["code"] for each in taught["factors"]}
    assert taught["scores"][factor.code] > plain["scores"][factor.code]
    assert reports == sorted(reports) != []


def test_a_partial_lesson_changes_only_what_it_speaks_of():
    text = "Mood is depressed and anxious."
    (partial,) = examples_from([Lesson("mental", text, (), frozenset({"mood.anxious"}))])
    (whole,) = examples_from([Lesson("mental", text, (Mark("mood.anxious", span=(22, 29)),))])
    assert (partial.text, partial.labels) == (text, {"mood.depressed"})
    assert [(part.text, part.labels) for part in whole.parts if part.labels] == [
        ("anxious", {"mood.anxious"})
    ]


def test_raising_from_progress_ends_the_child(monkeypatch):
    children, start = [], subprocess.Popen
    monkeypatch.setattr(subprocess, "Popen", lambda *a, **k: children.append(start(*a, **k)) or children[0])

    def cancel(share, step):
        raise InterruptedError

    with pytest.raises(InterruptedError):
        train_and_read("svm", ["Low mood."], progress=cancel)
    assert children[0].returncode < 0


def test_a_failure_is_one_line_without_the_notes_words():
    with pytest.raises(
        ReferenceFailed, match=r"^Diagnosis codes only failed: \w+Error in \w+\.py, line \d+\.$"
    ):
        train_and_read("codes", [["Mrs Y"]], quick=True)


def test_says_what_to_install(monkeypatch):
    monkeypatch.setattr(catalogue, "find_spec", lambda name: None)
    assert [each.name for each in installed()] == ["svm", "knn", "naive_bayes", "codes"]
    with pytest.raises(ReferenceFailed, match=r"mindchart\[reference\]"):
        train_and_read("lstm", [])
    with pytest.raises(ReferenceFailed, match="no reference named"):
        train_and_read("bert", [])


def test_the_caller_loads_no_heavy_library():
    code = "import sys, ml_engine.reference as r; r.installed(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert {"tensorflow", "keras", "sklearn", "scipy", "nltk"}.isdisjoint(loaded.split())
