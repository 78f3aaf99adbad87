"""Whether a phrase is affirmed, denied, past, a relative's or only possible.

Twenty examples cannot teach that. So the phrase is swapped for findings that the networks know in all those
settings, and they are asked.
"""

from collections.abc import Sequence
from enum import StrEnum

from ml_engine.reader.labels import LABEL_INDEX
from ml_engine.reader.networks import Networks
from ml_engine.reader.passages import Passage
from ml_engine.reader.taught.glossary import Reworded, Swap


class Setting(StrEnum):
    CURRENT = "current"
    DENIED = "denied"
    PAST = "past"
    OTHER_PERSON = "other_person"
    POSSIBLE = "possible"


Place = tuple[Passage, int, int]
# Each stand-in, and the label that it earns in each setting. Where the first earns none, the next is asked.
STAND_INS = {
    "hallucinations": {
        "thought.hallucinations_unspecified": Setting.CURRENT,
        "thought.auditory_hallucinations": Setting.CURRENT,
        "thought.visual_hallucinations": Setting.CURRENT,
        "thought.hallucinations_denied": Setting.DENIED,
        "thought.history_hallucinations": Setting.PAST,
    },
    "dementia": {
        "dementia:present": Setting.CURRENT,
        "dementia:negated": Setting.DENIED,
        "dementia:hypothetical": Setting.POSSIBLE,
        "dementia:other_person": Setting.OTHER_PERSON,
    },
}
# A stand-in seldom suits its sentence, so a faint answer is none.
FAINTEST_ANSWERS = {"hallucinations": -1.0, "dementia": 3.0}


def settings_of(places: Sequence[Place], networks: Networks) -> list[Setting]:
    settings: dict[Place, Setting] = {}
    for stand_in, answers in STAND_INS.items():
        asked = [place for place in dict.fromkeys(places) if place not in settings]
        swapped = [Reworded(passage.text, [Swap(start, end, stand_in)]) for passage, start, end in asked]
        passages = [Passage(place[0].heading, each.text) for place, each in zip(asked, swapped, strict=True)]
        for place, passage, (logits, _) in zip(asked, passages, networks.encode(passages), strict=True):
            first = len(networks.pieces.of_text(passage.text[: place[1] + 1]))
            own = logits[first : first + len(networks.pieces.of_text(stand_in))]
            strengths = {label: own[:, LABEL_INDEX[label]].max() for label in answers}
            if strengths[best := max(strengths, key=strengths.__getitem__)] >= FAINTEST_ANSWERS[stand_in]:
                settings[place] = answers[best]
    return [settings.get(place, Setting.CURRENT) for place in places]
