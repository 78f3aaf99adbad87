"""The shipped corpus as a reference: how common a word is, how a label is worded, what must not change."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

from ml_engine.codebook import FACTORS, SYNDROMES
from ml_engine.reader.labels import parts_of
from ml_engine.reader.taught.glossary import Term, spellings
from ml_engine.reader.taught.words import STEM_LETTERS
from ml_engine.reader.tokens import WORD
from ml_engine.reader.training.composing import Composer, Entry
from ml_engine.reader.training.examples import Example

# A word in more than this share of the sentences is grammar or everyday clinical prose.
COMMON_SHARE = 0.004
WORDINGS_OF_EACH_SOURCE = 2


class Corpus:
    def __init__(self, examples: Iterable[Example]) -> None:
        self.examples = list(examples)
        # In no order, so that the first few of any list are a fair sample.
        random.Random(0).shuffle(self.examples)
        self.with_word: dict[str, list[Example]] = defaultdict(list)
        self.with_label: dict[str, list[Example]] = defaultdict(list)
        for example in self.examples:
            for word in set(WORD.findall(example.text.lower())):
                self.with_word[word].append(example)
            for label in example.labels:
                self.with_label[label].append(example)

    def uses_of_word(self, word: str) -> int:
        return len(self.with_word.get(word.lower(), ()))

    def frequency_of(self, word: str) -> float:
        """Uses in every 20,000 sentences, so that a word seems no commoner as the corpus grows."""
        return self.uses_of_word(word) * 20_000 / len(self.examples)

    def is_common(self, word: str) -> bool:
        return not word.isalnum() or self.uses_of_word(word) > COMMON_SHARE * len(self.examples)

    def is_common_stem(self, word: str) -> bool:
        return self.uses_of_stems[word[:STEM_LETTERS]] > COMMON_SHARE * len(self.examples)

    @cached_property
    def uses_of_stems(self) -> Counter[str]:
        return Counter(word[:STEM_LETTERS] for word, examples in self.with_word.items() for _ in examples)

    def uses_of(self, term: Term) -> int:
        return sum(
            any(holds(form, term) for form in spellings(WORD.findall(example.text)))
            for example in self.with_word.get(min(term, key=self.uses_of_word).lower(), ())
        )

    def wordings_of(self, label: str) -> list[str]:
        """The bare name of a finding comes first, since the sentence around it may deny it or not."""
        code = parts_of(label)[0]
        named = [
            entry.wordings[0]
            for entry in self.entries
            if code in entry.syndromes or code in " ".join(entry.factors.values()).split()
        ]
        marked = Counter(
            part.text.lower()
            for each in self.with_label[label]
            for part in each.parts
            if label in part.labels
        )
        wordings = [
            *[wording for wording in named if "<" not in wording][:WORDINGS_OF_EACH_SOURCE],
            *(wording for wording, _ in marked.most_common(WORDINGS_OF_EACH_SOURCE)),
            (FACTORS.get(code) or SYNDROMES[code]).label.lower(),
        ]
        return list(dict.fromkeys(wordings))

    @cached_property
    def entries(self) -> list[Entry]:
        return [entry for group in Composer(random.Random(0)).groups.values() for entry in group]


def holds(words: Sequence[str], term: Term) -> bool:
    return any(words[first : first + len(term)] == term for first in range(len(words)))
