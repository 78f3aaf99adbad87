"""What the head is to do about each label that the networks still get wrong: add it, or drop it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import chain, zip_longest
from typing import NamedTuple

import numpy as np

from ml_engine.codebook import SYNDROMES, Assertion, Factor, Kind
from ml_engine.codebook.relations import RESOLUTIONS
from ml_engine.reader.labels import LABEL_INDEX, parts_of
from ml_engine.reader.networks import Networks
from ml_engine.reader.passages import Passage
from ml_engine.reader.taught.glossary import Reworded
from ml_engine.reader.taught.revising import PROTECTED
from ml_engine.reader.taught.settings import Setting, settings_of
from ml_engine.reader.taught.words import STEM_LETTERS, WordReader, Words, checksum, pair_key, stem_key
from ml_engine.reader.training.examples import Example
from ml_engine.teaching.corpus import Corpus
from ml_engine.teaching.key_words import key_words, rarity_of
from ml_engine.teaching.margins import Column
from ml_engine.teaching.verdicts import WEIGHT_TO_DROP, Verdict, with_implied

MOST_ERRORS_A_LABEL, FEW_LESSONS = 200, 8
NEIGHBOURS_A_WORD, NEIGHBOURS_A_LABEL = 25, 80
# A label holds in the settings that this share of its lessons have, of the few that are looked at.
LEAST_SHARE_OF_SETTINGS, LESSONS_FOR_SETTINGS = 0.25, 20

# These can end a protected finding made earlier in the note, so they are never added on a likeness alone.
DENIALS_OF_RISK = {code for risk in PROTECTED for each in RESOLUTIONS.get(risk, ()) for code in each.by}

# Each label that the networks give a sentence, with the places of its words.
Found = Mapping[str, list[int]]


@dataclass(frozen=True, slots=True, eq=False)
class Sheet:
    """A sentence as it is read once the glossary has been applied."""

    verdict: Verdict
    wording: Reworded
    passage: Passage
    words: Words
    found: Found

    def places_marked(self, label: str) -> list[int]:
        """Without a mark, any word may show the label, except one that looks like a name."""
        if span := self.verdict.held[label]:
            return self.words.within(*self.wording.span_after(*span))
        spans = self.words.spans
        return [
            at for at, span in enumerate(spans) if not at or not self.passage.text[slice(*span)].istitle()
        ]


class KeyWord(NamedTuple):
    sheet: Sheet
    place: int
    is_sure: bool

    @property
    def text(self) -> str:
        return self.sheet.words.texts[self.place]

    def wakers(self, corpus: Corpus) -> list[int]:
        """Its stem, itself or its pairs: the widest that will not send many sentences to the encoder."""
        if not corpus.is_common_stem(self.text):
            return [stem_key(self.text)]
        around = self.sheet.words.texts[max(self.place - 1, 0) : self.place + 2]
        if self.is_sure or len(around) == 1 or not corpus.is_common(self.text):
            return [checksum(self.text)]
        return list(map(pair_key, around, around[1:]))


@dataclass(frozen=True, slots=True)
class Aim:
    label: str
    adds: bool
    words: list[KeyWord]
    usual_settings: list[Setting]

    def neighbours(self, corpus: Corpus) -> Iterator[Example | None]:
        """The corpus sentences that it is most likely to get wrong."""
        lists = [corpus.with_word.get(text, []) for text in dict.fromkeys(word.text for word in self.words)]
        if not self.adds:
            lists = [[example for example in each if self.label in example.labels] for each in lists]
        lists = [each[:NEIGHBOURS_A_WORD] for each in lists]
        if not self.adds:
            lists.append(corpus.with_label[self.label][:NEIGHBOURS_A_LABEL])
        return chain.from_iterable(zip_longest(*lists))

    def settings(self, networks: Networks) -> list[str]:
        few = self.words[:LESSONS_FOR_SETTINGS]
        places = [(sheet.passage, *sheet.words.spans[place]) for sheet, place, _ in few]
        counts = Counter(settings_of(places, networks))
        taught = {setting for setting, count in counts.items() if count >= LEAST_SHARE_OF_SETTINGS * len(few)}
        return sorted({*self.usual_settings, *taught})


def aims_of(
    sheets: list[Sheet], factors: Mapping[str, Factor], corpus: Corpus, reader: WordReader
) -> list[Aim]:
    """Those that add come first."""
    errors: dict[tuple[bool, str], list[tuple[Sheet, list[int]]]] = defaultdict(list)
    with_word: dict[str, list[Sheet]] = defaultdict(list)
    for sheet in sheets:
        for label in sheet.verdict.missed(sheet.found) - DENIALS_OF_RISK:
            if places := sheet.places_marked(label):
                errors[True, label].append((sheet, places))
        for label in sheet.verdict.wrong(sheet.found) - PROTECTED:
            if places := sheet.found[label]:
                errors[False, label].append((sheet, places))
        for word in set(sheet.words.texts):
            with_word[word].append(sheet)

    def rarity(label: str, word: str) -> float:
        """A word is also common if most of the site's sentences with it lack the label."""
        uses = with_word.get(word, [])[:50]
        against = sum(sheet.verdict.denies(label) for sheet in uses)
        return rarity_of(
            corpus.frequency_of(word) + 20 * max(2 * against - len(uses), 0) + 300 * word.isdigit()
        )

    aims = []
    for adds, label in sorted(errors, reverse=True):
        cases, code = errors[adds, label][:MOST_ERRORS_A_LABEL], parts_of(label)[0]
        concept = factors.get(code) or SYNDROMES[code]
        definition = reader.texts_in(f"{concept.label} {concept.definition}") if adds else []
        bags = [[sheet.words.texts[place] for place in places] for sheet, places in cases]
        are_marked = [bool(sheet.verdict.held.get(label)) for sheet, _ in cases]
        weigh = partial(rarity, label) if adds else lambda word: rarity_of(corpus.frequency_of(word))
        chosen = zip(cases, key_words(bags, are_marked, definition, cache(weigh), reader), strict=True)
        words = [KeyWord(sheet, places[at], adds and is_sure) for (sheet, places), (at, is_sure) in chosen]
        if words := words if adds else seconded(words):
            aims.append(Aim(label, adds, words, usual_settings(label, factors)))
    return aims


def seconded(words: list[KeyWord]) -> list[KeyWord]:
    weights = Counter[str]()
    for word in words:
        weights[word.text] += word.sheet.verdict.weight
    return [word for word in words if weights[word.text] >= WEIGHT_TO_DROP]


def usual_settings(label: str, factors: Mapping[str, Factor]) -> list[Setting]:
    code, assertion = parts_of(label)
    if code in factors:
        return {Kind.ABNORMAL: [Setting.CURRENT], Kind.HISTORY: [Setting.PAST]}.get(factors[code].kind, [])
    return {
        Assertion.PRESENT: [Setting.CURRENT, Setting.PAST],
        Assertion.NEGATED: [Setting.DENIED],
        Assertion.HYPOTHETICAL: [Setting.POSSIBLE],
        Assertion.OTHER_PERSON: [Setting.OTHER_PERSON],
    }[assertion]


def columns_for(aims: list[Aim], sheets: Sequence[Sheet], lessons: int, starts: np.ndarray) -> list[Column]:
    """The first `lessons` sheets are the site's, and the rest are from the corpus."""
    start_of = dict(zip(sheets, starts.tolist(), strict=False))
    finding: dict[str, list[Sheet]] = defaultdict(list)
    holding: dict[str, list[int]] = defaultdict(list)
    for at, sheet in enumerate(sheets):
        for label in sheet.found:
            finding[label].append(sheet)
        for label in with_implied({*sheet.verdict.held, *sheet.found}) - sheet.verdict.wrong(sheet.found):
            holding[label].append(at)

    def must_not_add(aim: Aim) -> np.ndarray:
        """Silence counts too, unless the sentence has a word that shows the label.

        The corpus knows nothing of a site's factors, and a correction speaks of one finding only.
        """
        stems = Counter(word.text[:STEM_LETTERS] for word in aim.words if word.is_sure)
        is_unwanted = np.ones(len(sheets), bool)
        is_unwanted[holding[aim.label]] = False
        for stem, uses in stems.items():
            # A word in one lesson of many may well mean something else in the corpus.
            is_stray = uses == 1 and len(aim.words) > FEW_LESSONS
            for at in with_stem[stem]:
                is_known = at < lessons or aim.label in LABEL_INDEX or is_stray
                is_unwanted[at] &= is_known and sheets[at].verdict.denies(aim.label)
        return np.repeat(is_unwanted, np.diff(starts))

    def must_not_drop(aim: Aim) -> np.ndarray:
        mask = np.zeros(starts[-1], bool)
        for sheet in set(finding[aim.label]) - {word.sheet for word in aim.words}:
            mask[[start_of[sheet] + place for place in sheet.found[aim.label]]] = True
        return mask

    with_stem: dict[str, list[int]] = defaultdict(list)
    for at, sheet in enumerate(sheets):
        for stem in {word[:STEM_LETTERS] for word in sheet.words.texts}:
            with_stem[stem].append(at)
    return [
        Column(
            [start_of[word.sheet] + word.place for word in aim.words],
            [word.is_sure for word in aim.words],
            partial(must_not_add if aim.adds else must_not_drop, aim),
        )
        for aim in aims
    ]
