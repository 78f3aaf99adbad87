"""The rules of docs/safety.md that can be checked by reading the project's own files."""

import re
from pathlib import Path

ROOT = Path(__file__).parent.parent
WORDED = {".py", ".html", ".js", ".toml", ".csv", ".txt", ".md"}
# A few telling words of the GAF's anchors, of the C-SSRS's questions, and of the SAPS, SANS and SADS.
RESTRICTED = [
    "superior functioning in a wide",
    "transient and expectable",
    "flat affect and circumstantial",
    "severe obsessional rituals",
    "major impairment in several areas",
    "considerably influenced by delusions",
    "persistent danger of severely",
    "actually had any thoughts of killing",
    "could go to sleep and not wake up?",
    "thinking about how you might do this",
    "had some intention of acting on them",
    "worked out the details of how to kill",
    "the patient reports voices, noises",
    "the patient's face appears wooden",
    "global rating of affective flattening",
    "subjective feelings of depression based on",
]


def text_of(path):
    return path.read_text(encoding="utf-8")


def shipped_text():
    for folder in ("clinic_app", "ml_engine", "templates", "static"):
        for path in (ROOT / folder).rglob("*"):
            if path.suffix in WORDED and "vendor" not in path.parts:
                yield path.relative_to(ROOT), text_of(path).lower()


def test_nothing_is_green():
    for path in [*ROOT.glob("static/*.css"), *ROOT.glob("static/js/**/*.js")]:
        text = text_of(path)
        for colour in re.findall(r"#([0-9a-f]{6})\b", text, re.IGNORECASE):
            red, green, blue = bytes.fromhex(colour)
            assert green <= max(red, blue), (path.name, colour)
        assert not re.search(r"""(: *|["'])\w*(green|lime)\b""", text), path.name


def test_nobody_is_called_low_risk():
    """The engine's data is left out: it quotes notes, whose authors do say so."""
    ours = ((path, text) for path, text in shipped_text() if path.parts[0] != "ml_engine")
    assert [path for path, text in ours if re.search(r"\b(low|minimal|no)[ -]risk\b", text)] == []


def test_no_restricted_wording_ships():
    assert [(path, each) for path, text in shipped_text() for each in RESTRICTED if each in text] == []


def test_every_test_that_the_safety_page_names_exists():
    rules = re.findall(r"^\| \d+ \|.*", text_of(ROOT / "docs/safety.md"), re.MULTILINE)
    assert len(rules) == 12
    for rule in rules:
        named = re.findall(r"\[(\w+)\]\(\.\./(tests/[\w/]+\.py)\)", rule)
        assert 0 < len(named) == rule.count("]("), rule
        for name, file in named:
            assert f"\ndef test_{name}(" in text_of(ROOT / file), (file, name)
