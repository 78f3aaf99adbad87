"""Everything in a note that bears on functioning: the reader's findings, and statements of daily life."""

from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING

from ml_engine.codebook import Assertion
from ml_engine.functioning.statements import statements_in
from ml_engine.functioning.weighing import WEIGHTS, Sign
from ml_engine.functioning.wordings import cue
from ml_engine.text import Sentence

if TYPE_CHECKING:
    from ml_engine.reader.analysis import Mention

NOT_THE_PRESENT = {"family", "past psychiatric", "medications", "allergies", "differential"}
STAY_SECTIONS = {"course", "discharge"}
# These say how the patient lives, which a stay in hospital does not change.
LASTING_AREAS = {"work", "relationships", "cognition"}


def signs_in(sentences: Mapping[Sentence, str], mentions: Iterable["Mention"]) -> list[Sign]:
    """Each sentence comes with its words, less any markup."""
    signs = [
        Sign(mention.code, mention.start, mention.end)
        for mention in mentions
        if mention.code in WEIGHTS and mention.assertion == Assertion.PRESENT
    ]
    for sentence, words in sentences.items():
        if sentence.section not in NOT_THE_PRESENT:
            signs += statements_in(words, sentence.start)
    if signs and any(sentence.section in STAY_SECTIONS for sentence in sentences):
        return list(as_of_discharge(sentences, signs))
    return signs


def as_of_discharge(sentences: Mapping[Sentence, str], signs: list[Sign]) -> Iterator[Sign]:
    """A discharge summary is rated for the day of leaving, though most of it is about the illness before."""
    leaving = [
        each
        for each, words in sentences.items()
        if each.section == "discharge"
        or (each.section in ("course", "plan") and cue("at_discharge").search(words.lower()))
    ]
    if not leaving:
        yield from signs
        return
    yield Sign("care.discharged", leaving[0].start, leaving[0].end)
    for sign in signs:
        weight = WEIGHTS[sign.code]
        is_earlier = weight.weight > 0 and weight.area not in LASTING_AREAS and sign.start < leaving[0].start
        yield sign._replace(is_earlier=is_earlier)
