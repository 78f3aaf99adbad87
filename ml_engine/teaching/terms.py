"""Find the site's own terms for what the reader already knows, by trying wordings in their place."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from ml_engine.reader.labels import LABEL_INDEX, label_of
from ml_engine.reader.networks import Networks
from ml_engine.reader.passages import Passage
from ml_engine.reader.taught.glossary import Glossary, Term, spellings
from ml_engine.reader.tokens import WORD
from ml_engine.teaching.corpus import Corpus
from ml_engine.teaching.verdicts import Span, Verdict

LONGEST_TERM = 5
SENTENCES_TO_CHOOSE_BY, SENTENCES_TO_CHECK_BY = 4, 24
# Bounds the search, which tries the terms that would mend most first.
MOST_TOKENS_TRIED = 80_000
LEAST_SHARE_MENDED = 0.6


@dataclass(slots=True)
class Case:
    verdict: Verdict
    found: set[str]

    @property
    def missed(self) -> set[str]:
        return self.verdict.missed(self.found) & LABEL_INDEX.keys()

    def errors(self, found: set[str]) -> int:
        """Where the verdict is silent, any change from what was found before counts against the term."""
        verdict = self.verdict
        unasked = (found ^ self.found).difference(verdict.held, verdict.wrong(self.found))
        return 2 * len(verdict.missed(found)) + len(verdict.wrong(found) | unasked)


class TermSearch:
    def __init__(self, networks: Networks, corpus: Corpus, found: Sequence[tuple[Verdict, set[str]]]) -> None:
        self.networks, self.corpus = networks, corpus
        self.cases = [Case(*each) for each in found]
        self.glossary = Glossary({})
        self.tokens_tried = 0

    def run(self, report: Callable[[float], None]) -> Glossary:
        candidates = self.candidates()
        holding: dict[Term, list[Case]] = defaultdict(list)
        for case in self.cases:
            for term in {term for term, _ in terms_in(case.verdict.passage.text)} & candidates.keys():
                holding[term].append(case)
        for done, (term, least) in enumerate(candidates.items()):
            if self.tokens_tried > MOST_TOKENS_TRIED:
                break
            report(max(done / len(candidates), self.tokens_tried / MOST_TOKENS_TRIED))
            self.consider(term, holding[term], least)
        return self.glossary

    def candidates(self) -> dict[Term, int]:
        """Each term, with how many sentences it must mend. One is enough only if an expert marked it."""
        uses, marked = Counter[Term](), set()
        for case in self.cases:
            text, shown = case.verdict.passage.text, set()
            for label in sorted(case.missed):
                span = case.verdict.held[label]
                inside = [
                    term for term, at in terms_in(text) if is_within(at, span) and self.may_be_term(term)
                ]
                if not span:
                    names = {word.lower() for word in WORD.findall(text)[1:] if word.istitle()}
                    inside = [term for term in inside if names.isdisjoint(term)]
                shown.update(inside)
                longest = max(map(len, inside), default=0)
                if span and len(WORD.findall(text[slice(*span)])) <= LONGEST_TERM:
                    marked |= {term for term in inside if len(term) == longest}
            uses.update(shown)
        repeated = {term for term, count in uses.items() if count > 1}
        ranked = sorted(
            repeated | marked, key=lambda term: (-uses[term], -len(term), self.is_in_wrong_case(term), term)
        )
        return {term: 1 if term in marked else 2 for term in ranked}

    def may_be_term(self, term: Term) -> bool:
        """Grammar at either end is left in the sentence, where it may be a denial."""
        if len(term) == 3 and term[1] in "/-&" and term[0].isalpha() and term[2].isalpha():
            return True
        ends = term[0], term[-1]
        return not any(
            word.isdigit() or (self.corpus.is_common(word) and not is_capitals(word)) for word in ends
        )

    def is_in_wrong_case(self, term: Term) -> bool:
        """A term is matched in any case unless it spells an ordinary word. Then only capitals are safe."""
        return all(map(self.is_word, term)) != any(map(str.isupper, term))

    def is_word(self, word: str) -> bool:
        pieces = self.networks.pieces
        return word.lower() in pieces.speller.known or (len(word) > 2 and len(pieces.of_word(word)) == 1)

    def consider(self, term: Term, holding: list[Case], least: int) -> None:
        failing = [case for case in holding if case.missed]
        right = [case for case in holding if case.verdict.held and not case.missed]
        # A term that the corpus uses more than the lessons do has a meaning of its own.
        if (
            len(failing) < least
            or len(right) > 4 * len(failing)
            or self.corpus.uses_of(term) > len(failing) + 1
        ):
            return
        labels = Counter(label for case in failing for label in sorted(case.missed))
        wordings = dict.fromkeys(
            w for label, _ in labels.most_common(2) for w in self.corpus.wordings_of(label)
        )
        few = spread(failing, SENTENCES_TO_CHOOSE_BY)
        gains = {
            wording: sum(self.gains(self.glossary.with_term(term, wording), few)) for wording in wordings
        }
        best = max(gains, key=gains.__getitem__)
        if gains[best] <= 0:
            return
        glossary = self.glossary.with_term(term, best)
        mending = self.gains(glossary, spread(failing, SENTENCES_TO_CHECK_BY))
        others = self.gains(glossary, spread([c for c in holding if not c.missed], SENTENCES_TO_CHECK_BY))
        mended, harmed = sum(gain > 0 for gain in mending), sum(gain < 0 for gain in others)
        if mended >= max(least, LEAST_SHARE_MENDED * len(mending), 4 * harmed):
            self.glossary = glossary
            for case, found in zip(holding, self.reread(glossary, holding), strict=True):
                case.found = found

    def gains(self, glossary: Glossary, cases: list[Case]) -> list[int]:
        found = zip(cases, self.reread(glossary, cases), strict=True)
        return [case.errors(case.found) - case.errors(labels) for case, labels in found]

    def reread(self, glossary: Glossary, cases: list[Case]) -> list[set[str]]:
        passages = [reworded(case.verdict.passage, glossary) for case in cases]
        sights = self.networks.look(passages)
        self.tokens_tried += sum(len(sight.states) for sight in sights.values())
        return [{label_of(f.code, f.assertion) for f in sights[passage].findings} for passage in passages]


def reworded(passage: Passage, glossary: Glossary) -> Passage:
    return Passage(passage.heading, glossary.reword(passage.text).text)


def terms_in(text: str) -> Iterator[tuple[Term, Span]]:
    found = [word for word in WORD.finditer(text) if word[0] != "\n"]
    for form in dict.fromkeys(spellings([word[0] for word in found])):
        for first in range(len(found)):
            for last in range(first, min(first + LONGEST_TERM, len(found))):
                yield form[first : last + 1], (found[first].start(), found[last].end())


def is_capitals(word: str) -> bool:
    return len(word) > 1 and word.isupper()


def is_within(inner: Span, outer: Span | None) -> bool:
    return outer is None or (outer[0] <= inner[0] and inner[1] <= outer[1])


def spread(cases: list[Case], most: int) -> list[Case]:
    return cases[:: max(len(cases) // most, 1)][:most]
