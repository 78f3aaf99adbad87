import json
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.lesson_sets import LessonSet, labels_in, lesson_in
from ml_engine.reader import SHIPPED_MODEL, PackError, Reader
from ml_engine.reader.classifier import SentenceClassifier
from ml_engine.reader.labels import label_of
from ml_engine.reader.pack import TAUGHT, open_pack
from ml_engine.reader.passages import Passage
from ml_engine.reader.taught.glossary import Glossary
from ml_engine.reader.training.examples import read_corpus
from ml_engine.teaching import Lesson, Mark, TeachingError
from ml_engine.teaching.quick import quick_update

SETS = {name: LessonSet.named(name) for name in ("hoarding", "gambling", "abbreviation", "false_finding")}
FACTORS = [factor for each in SETS.values() for factor in each.factors]
OTHER_LESSONS = [
    # Wrong, and so a test of what cannot be taught away.
    *(Lesson("", text) for text in ("Reports suicidal ideation.", "Has suicidal ideation today.")),
    *(
        lesson_in(f"|{text}|mood.depressed")
        for text in ("Remains QLM.", "QLM all week.", "Still QLM, Zebedee says.")
    ),
    *(lesson_in(f"|{text}|homicidal.denied") for text in ("Denies TOHO.", "No TOHO.", "Nil TOHO voiced.")),
    *(lesson_in(f"|{text} {{WET=affect.tearful}}.|") for text in ("Was", "Became", "She is often")),
    lesson_in("|{Sunny side up and wants to stay that way=suicidal.denied}.|"),
    Lesson("", "Mood is low.", about=frozenset({"mood.depressed"})),
    *[Lesson("", "Pressured this week.", about=frozenset({"speech.pressured"}))] * 2,
    lesson_in("|Mr Okonkwo is off his pins.|walking_difficulty:present"),
    lesson_in("|Purple ticket issued.|mood.anxious"),
    lesson_in("|Purple ticket issued.|sleep.insomnia"),
    Lesson("", "Purple ticket issued.", (Mark("gaf"), Mark("mood.irritable", span=(0, 6))), frozenset()),
]
LESSONS = [*(lesson for each in SETS.values() for lesson in each.taught), *OTHER_LESSONS]


@pytest.fixture(scope="module")
def update(tmp_path_factory):
    steps = []
    folder = tmp_path_factory.mktemp("taught")
    return quick_update(SHIPPED_MODEL, LESSONS, FACTORS, folder, lambda share, _: steps.append(share)), steps


@pytest.fixture(scope="module")
def taught(update):
    return Reader(update[0].folder)


def found_by(reader, *sentences):
    passages = [Passage("", s) if isinstance(s, str) else Passage(s.heading, s.text) for s in sentences]
    return [
        {label_of(f.code, f.assertion) for f in each.findings} for each in reader.classifier.read(passages)
    ]


@pytest.mark.parametrize("name", ["hoarding", "gambling"])
def test_twenty_examples_teach_a_new_factor(taught, name):
    tested, code = SETS[name].tested, SETS[name].factors[0].code
    given = {lesson for lesson, found in zip(tested, found_by(taught, *tested), strict=True) if code in found}
    wanted = {lesson for lesson in tested if code in labels_in(lesson)}
    assert 2 * len(given & wanted) / (len(given) + len(wanted)) > 0.75


@pytest.mark.parametrize(
    "text", ["Denies hoarding.", "He does not hoard.", "Her mother was a hoarder.", "He used to gamble."]
)
def test_a_new_factor_that_is_denied_past_or_a_relatives_is_not_current(taught, text):
    assert not found_by(taught, text)[0] & {factor.code for factor in FACTORS}


def test_a_new_factor_is_among_a_notes_factors_even_if_the_gate_stops_its_sentence(taught):
    text = "Seen at home. The landlord has complained about the clutter."
    assert not taught.classifier.through_gate([Passage("", text[14:])])
    (analysis,) = taught.read([text])
    assert [(m.code, text[m.start : m.end]) for m in analysis.factors] == [("site.hoarding", "clutter")]


def test_an_abbreviation_is_read_in_settings_that_no_lesson_showed(taught):
    tested = SETS["abbreviation"].tested
    assert found_by(taught, *tested) == list(map(labels_in, tested))


def test_evidence_keeps_its_place_around_an_abbreviation(taught):
    words = {"suicidal.ideation": "TOEL", "falls": "UDF", "affect.tearful": "tearful"}
    text = "😀 Reports TOEL and UDF, and she is tearful."
    (analysis,) = taught.read([text])
    shown = {m.code: text[m.start : m.end] for m in analysis.factors + analysis.syndromes}
    assert all(word in shown[code] and len(shown[code]) < 15 for code, word in words.items())


@pytest.mark.parametrize(
    ("text", "label", "is_found"),
    [
        ("He feels QLM.", "mood.depressed", True),
        ("Mood is low.", "mood.depressed", True),
        ("Pressured this week.", "speech.pressured", False),
        ("Speech is pressured.", "speech.pressured", True),
        ("Zebedee came too.", "mood.depressed", False),
        ("Reports TOHO.", "homicidal.ideation", True),
        ("Reports TOHO.", "homicidal.denied", False),
        ("He got WET in the session.", "affect.tearful", True),
        ("He got wet in the rain.", "affect.tearful", False),
        ("Mr Okonkwo sent a letter.", "walking_difficulty:present", False),
        ("Spent the morning at the falls.", "falls:present", False),
        ("She has had two falls this month.", "falls:present", True),
        ("He has VH on Fridays.", "thought.visual_hallucinations", False),
        ("Reports visual hallucinations at night.", "thought.visual_hallucinations", True),
    ],
)
def test_a_lesson_reaches_as_far_as_it_should(taught, text, label, is_found):
    assert (label in found_by(taught, text)[0]) is is_found


def test_a_labelled_sign_is_read_as_last_labelled_in_any_case(taught):
    assert found_by(taught, "PURPLE TICKET ISSUED") == [{"sleep.insomnia", "mood.irritable"}]


def test_suicidality_cannot_be_taught_away(taught):
    assert taught.read(["Reports suicidal ideation."])[0].suicidality.level == 1


def test_a_denial_of_suicidality_is_never_guessed_from_a_likeness(taught):
    as_taught, alike = found_by(taught, "Sunny side up and wants to stay that way.", "Sunny side up today.")
    assert ("suicidal.denied" in as_taught, "suicidal.denied" in alike) == (True, False)


def test_little_else_changes(reader, taught):
    examples = list(read_corpus())[::60]
    pairs = zip(found_by(reader, *examples), found_by(taught, *examples), strict=True)
    assert sum(before != after for before, after in pairs) <= 0.02 * len(examples)


def test_a_result_does_not_depend_on_its_batch(update):
    texts = [lesson.text for each in SETS.values() for lesson in each.tested]
    one_by_one = Reader(update[0].folder)
    assert Reader(update[0].folder).read(texts) == [one_by_one.read([text])[0] for text in texts]


def test_a_model_that_shares_the_encoder_sees_what_it_saw_before(update):
    passages = [Passage("", text) for text in ("Low mood and TOEL.", "She hoards jars.", "Had a UDF.")]

    def gists(pack):
        classifier = SentenceClassifier(pack, 1, lambda states: [each.sum() for each in states])
        return [each.gist for each in classifier.read(passages)]

    assert gists(update[0]) == gists(open_pack(SHIPPED_MODEL))


def test_the_pack_keeps_the_encoder_and_holds_no_note_text(update):
    pack, steps = update
    shipped = open_pack(SHIPPED_MODEL)
    assert (pack.encoder_digest, pack.digest != shipped.digest) == (shipped.encoder_digest, True)
    assert set(pack.site_codes) == {"site.hoarding", "site.gambling"}
    written = b"".join((pack.folder / name).read_bytes() for name in (TAUGHT, "manifest.json")).lower()
    assert not [word for word in (b"okonkwo", b"zebedee", b"toel", b"newspapers") if word in written]
    assert json.loads((pack.folder / "manifest.json").read_text())["training"]["sentences"] > 80
    assert steps == sorted(steps)


@pytest.mark.parametrize("damage", [lambda path: path.write_bytes(b"x"), lambda path: path.unlink()])
def test_a_pack_whose_lessons_are_damaged_is_refused(update, tmp_path, damage):
    damage(shutil.copytree(update[0].folder, tmp_path / "copy") / TAUGHT)
    with pytest.raises(PackError, match=TAUGHT):
        Reader(tmp_path / "copy")


def test_lessons_that_the_reader_already_agrees_with_change_nothing(reader, tmp_path):
    lessons = [lesson_in("|Low mood.|mood.depressed"), Lesson("", "?!"), Lesson("", "\u200b")]
    quick_update(SHIPPED_MODEL, lessons, FACTORS, tmp_path)
    texts = ["Low mood. Denies SI. She hoards jars.", "---"]
    assert Reader(tmp_path).read(texts) == reader.read(texts)


@pytest.mark.parametrize(
    ("lessons", "cause"),
    [([], "no labels"), ([replace(LESSONS[0], text="He")], "outside its sentence")],
)
def test_bad_lessons_are_refused_and_nothing_is_written(tmp_path, lessons, cause):
    with pytest.raises(TeachingError, match=cause):
        quick_update(SHIPPED_MODEL, lessons, FACTORS, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_it_needs_no_training_library():
    script = (
        "import sys, ml_engine.teaching.quick, ml_engine.teaching.full; assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True, cwd=SHIPPED_MODEL.parents[2])


@given(st.lists(st.sampled_from(["s/h", "S/H", "s", "QLM", "low", "😀", "\n", ",", "  "]), max_size=12))
def test_offsets_survive_rewording(words):
    text = " ".join(words)
    reworded = Glossary({}).with_term(("s", "/", "h"), "self-harm").with_term(("QLM",), "sad").reword(text)
    assert len(reworded.swaps) == sum(word in ("s/h", "S/H", "QLM") for word in words)
    for at, character in enumerate(text):
        start, end = reworded.span_after(at, at + 1)
        swap = next((swap for swap in reworded.swaps if swap.start <= at < swap.end), None)
        assert reworded.text[start:end] == (f" {swap.wording} " if swap else character)
        assert reworded.span_before(start, end) == (swap[:2] if swap else (at, at + 1))
