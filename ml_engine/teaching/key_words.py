"""Choose the word in each lesson that shows its label."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ml_engine.reader.taught.words import STEM_LETTERS, WordReader

# Words less alike than this say nothing for each other.
LEAST_LIKENESS = 0.3
# A word shows the label by itself if it is in this share of the lessons, or is rare and either stands alone
# or is backed by the definition. Where no mark says that its phrase is needed, other lessons can back it.
USUAL_SHARE, SURE_RARITY, SURE_SUPPORT = 0.35, 0.75, 0.5
MOST_PEERS = 4


class Choice(NamedTuple):
    place: int
    # Whether the word alone shows the label. If not, only its phrase and its context are learnt.
    is_sure: bool


def key_words(
    bags: Sequence[list[str]],
    are_marked: Sequence[bool],
    definition: list[str],
    rarity: Callable[[str], float],
    reader: WordReader,
) -> list[Choice]:
    """From each bag, the word that is rare elsewhere, and like the definition's and the other bags' words."""
    everything = [*bags, [word for word in definition if rarity(word) > 0.5] or [""]]
    words = [word for bag in everything for word in bag]
    starts = np.cumsum([0, *map(len, everything)])
    meanings = np.array([reader.meaning_of(word) for word in words])
    stems = np.unique([word[:STEM_LETTERS] for word in words], return_inverse=True)[1]
    rarities = np.array([rarity(word) for word in words])
    places, sure = [], set()
    for index in range(len(bags)):
        own = slice(starts[index], starts[index + 1])
        likeness = np.maximum(meanings[own] @ meanings.T, stems[own, None] == stems)
        by_bag = np.maximum.reduceat(np.where(likeness >= LEAST_LIKENESS, likeness, 0), starts[:-1], axis=1)
        by_bag[:, index] = 0
        support = np.sort(by_bag[:, :-1], axis=1)[:, -MOST_PEERS:].sum(axis=1) / 2 + by_bag[:, -1]
        place = int(((0.5 + np.sqrt(support)) * rarities[own] ** 3).argmax())
        is_rare, is_alone = rarities[own][place] >= SURE_RARITY, sum(rarities[own] > 0.5) <= 1
        is_usual = len(bags) > MOST_PEERS and (by_bag[place, :-1] > 0.99).mean() >= USUAL_SHARE
        is_backed = (by_bag[place, -1] if are_marked[index] else support[place]) >= SURE_SUPPORT
        is_marked_alone = len(bags[index]) == 1 and (is_rare or support[place] >= SURE_SUPPORT)
        if is_marked_alone or is_usual or (is_rare and (is_alone or is_backed)):
            sure.add(bags[index][place])
        places.append(place)
    return [Choice(place, bag[place] in sure) for bag, place in zip(bags, places, strict=True)]


def rarity_of(frequency: float) -> float:
    """From 1 for a word that is used nowhere else, through a half at a frequency of about 50, towards 0."""
    return max(1 - math.log1p(frequency / 3) / 6, 0.01)
