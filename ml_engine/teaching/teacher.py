"""Learn a glossary and a head from the lessons that the networks get wrong."""

from collections.abc import Iterable, Sequence
from itertools import chain, islice, zip_longest

import numpy as np

from ml_engine.codebook import FACTORS, SYNDROMES, Factor
from ml_engine.reader.labels import label_of
from ml_engine.reader.networks import Networks
from ml_engine.reader.pack import LOWER, Pack
from ml_engine.reader.passages import Passage
from ml_engine.reader.taught.glossary import Glossary
from ml_engine.reader.taught.head import Head
from ml_engine.reader.taught.revising import Taught
from ml_engine.reader.taught.signs import sign_key
from ml_engine.reader.taught.words import WordReader, Words
from ml_engine.teaching.aims import Aim, Found, Sheet, aims_of, columns_for
from ml_engine.teaching.corpus import Corpus
from ml_engine.teaching.lessons import Lesson, Progress, Report, part_of
from ml_engine.teaching.margins import WordTable
from ml_engine.teaching.terms import TermSearch
from ml_engine.teaching.verdicts import Verdict, verdicts_of

# Corpus sentences that hold the head in check: some at random, then those most like what is being taught.
AT_RANDOM, MOST_ALIKE = 800, 2_500
SENTENCES_AT_ONCE = 500


class Teacher:
    """It remembers what the networks made of each sentence, so a second round of lessons is quicker."""

    def __init__(self, pack: Pack, corpus: Corpus) -> None:
        self.networks, self.corpus = Networks(pack), corpus
        self.reader = WordReader(self.networks.pieces, pack.folder / LOWER)
        self.seen: dict[Passage, tuple[Words, Found, bool]] = {}

    def verdicts(self, lessons: Iterable[Lesson], site_factors: Sequence[Factor]) -> list[Verdict]:
        codes = {*FACTORS, *SYNDROMES, *(factor.code for factor in site_factors)}
        return verdicts_of(lessons, codes, self.networks.pieces)

    def glossary_for(self, verdicts: list[Verdict], progress: Progress) -> Glossary:
        sheets = self.sheets(
            verdicts, Glossary({}), part_of(progress, 0, 0.6, "Reading the labelled sentences")
        )
        found = [(verdict, set(sheet.found)) for verdict, sheet in zip(verdicts, sheets, strict=True)]
        search = TermSearch(self.networks, self.corpus, found)
        return search.run(part_of(progress, 0.6, 1, "Looking for local terms"))

    def teach(
        self, verdicts: list[Verdict], site_factors: Sequence[Factor], glossary: Glossary, progress: Progress
    ) -> Taught:
        sheets = self.sheets(verdicts, glossary, part_of(progress, 0, 0.2, "Reading with the local terms"))
        aims = aims_of(sheets, FACTORS | {f.code: f for f in site_factors}, self.corpus, self.reader)
        report = part_of(progress, 0.2, 0.5, "Reading what must not change")
        checks = self.sheets(self.checks_on(aims, {v.passage for v in verdicts}), Glossary({}), report)
        sheets = [*sheets, *checks]
        table = WordTable([sheet.words for sheet in sheets], self.reader)
        columns = columns_for(aims, sheets, len(verdicts), table.starts)
        wakers = {key for aim in aims if aim.adds for word in aim.words for key in word.wakers(self.corpus)}
        weights = table.fit(
            columns,
            np.array(sorted(wakers), np.uint32),
            part_of(progress, 0.5, 0.9, "Learning from the errors"),
        )
        progress(0.9, "Learning where each finding holds")
        added = {aim.label: aim.settings(self.networks) for aim in aims if aim.adds}
        dropped = [aim.label for aim in aims if not aim.adds]
        signs = {sign_key(v.passage): v.held for v in reversed(verdicts) if v.about is None}
        return Taught(glossary, Head(weights, len(added), self.reader), added, dropped, signs)

    def checks_on(self, aims: list[Aim], taught: set[Passage]) -> list[Verdict]:
        """Each aim takes its nearest sentence in turn, so that they share the allowance fairly."""
        in_turn = chain.from_iterable(zip_longest(*(aim.neighbours(self.corpus) for aim in aims)))
        alike = islice(dict.fromkeys(filter(None, in_turn)), MOST_ALIKE)
        examples = {Passage(e.heading, e.text): e for e in [*self.corpus.examples[:AT_RANDOM], *alike]}
        return [
            Verdict(passage, dict.fromkeys(example.labels), about=None)
            for passage, example in examples.items()
            if passage not in taught
        ]

    def sheets(self, verdicts: list[Verdict], glossary: Glossary, report: Report) -> list[Sheet]:
        wordings = [glossary.reword(verdict.passage.text) for verdict in verdicts]
        passages = [Passage(v.passage.heading, w.text) for v, w in zip(verdicts, wordings, strict=True)]
        unseen = [passage for passage in dict.fromkeys(passages) if passage not in self.seen]
        for first in range(0, len(unseen), SENTENCES_AT_ONCE):
            report(first / len(unseen))
            self.see(unseen[first : first + SENTENCES_AT_ONCE])
        sheets = []
        for verdict, wording, passage in zip(verdicts, wordings, passages, strict=True):
            words, found, passes_gate = self.seen[passage]
            sheets.append(
                Sheet(verdict, wording, passage, words, found if passes_gate or wording.swaps else {})
            )
        return sheets

    def see(self, passages: list[Passage]) -> None:
        passed = self.networks.sift(passages)
        stopped = self.networks.look([passage for passage in passages if passage not in passed])
        for passage, (findings, states) in (passed | stopped).items():
            words = self.reader.words_in(passage.text, states)
            found = {label_of(f.code, f.assertion): words.within(f.start, f.end) for f in findings}
            self.seen[passage] = (
                words._replace(states=words.states.astype("float16")),
                found,
                passage in passed,
            )
