"""Read whole notes."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice, repeat
from pathlib import Path
from typing import TYPE_CHECKING

from ml_engine.codebook import SYNDROMES
from ml_engine.functioning.estimate import Cohort, Estimate, Heat
from ml_engine.functioning.masking import Masked, without_scores
from ml_engine.functioning.signs import signs_in
from ml_engine.functioning.weighing import Sign
from ml_engine.reader import rules
from ml_engine.reader.analysis import Analysis, Mention
from ml_engine.reader.classifier import Passage, Read, SentenceClassifier
from ml_engine.reader.forms import form_lines
from ml_engine.reader.gaf import stated_gaf
from ml_engine.reader.pack import SHIPPED_MODEL, open_pack
from ml_engine.text import Sentence, split_sentences
from ml_engine.text.markup import without_markup

if TYPE_CHECKING:
    from ml_engine.functioning.hierarchical import HierarchicalModel

# Raise this with any change that can alter a result while the pack stays the same: splitting,
# thresholds, rules or the day-one estimate of functioning. Stored analyses are compared by version.
RULES_REVISION = 6


@dataclass(frozen=True, slots=True)
class Parsed:
    """A text, what the model made of each sentence, and the findings that the note-level rules leave."""

    text: str
    sentences: list[Sentence]
    passages: list[Passage]
    reads: list[Read]
    factors: list[Mention]
    syndromes: list[Mention]

    def signs(self) -> list[Sign]:
        words = {each: passage.text for each, passage in zip(self.sentences, self.passages, strict=True)}
        return signs_in(words, [*self.factors, *self.syndromes])


class Reader:
    """Loads a model pack once and reads any number of notes. Use one in each thread.

    `functioning` takes the place of the day-one estimate, unless it was fitted to another reader's encoder.
    """

    def __init__(
        self,
        folder: Path | str = SHIPPED_MODEL,
        threads: int = 1,
        functioning: "HierarchicalModel | None" = None,
    ) -> None:
        self.pack = open_pack(Path(folder))
        self.functioning = functioning if functioning and functioning.suits(self.pack) else None
        self.version = f"{self.pack.digest[:12]}.r{RULES_REVISION}"
        if self.functioning:
            self.version += f"-f{self.functioning.digest[:8]}"
        condense = self.functioning.shared_pass if self.functioning else None
        self.classifier = SentenceClassifier(self.pack, threads, condense)

    def read(self, texts: Sequence[str], cohorts: Sequence[Cohort] = ()) -> list[Analysis]:
        """`cohorts` picks each note's functioning model, where a site has trained them."""
        return self.analyses(texts, cohorts, are_forms=False)

    def read_forms(self, texts: Sequence[str], cohorts: Sequence[Cohort] = ()) -> list[Analysis]:
        """Read `Category: sign` lines. Each stands alone, and no sign overrules another."""
        return self.analyses(texts, cohorts, are_forms=True)

    def analyses(self, texts: Sequence[str], cohorts: Sequence[Cohort], are_forms: bool) -> list[Analysis]:
        masks = [without_scores(text) for text in texts]
        # A note that states a score is parsed again without it. Only its changed sentences are new work.
        distinct = list(dict.fromkeys([*texts, *(mask.text for mask in masks)]))
        parsed = dict(zip(distinct, self.parse(distinct, are_forms), strict=True))
        return [
            Analysis(
                parsed[text].factors,
                parsed[text].syndromes,
                stated_gaf(text, parsed[text].sentences),
                self.estimate(mask, parsed[mask.text], cohort),
            )
            for text, mask, cohort in zip(texts, masks, cohorts or repeat(Cohort.GENERAL), strict=False)
        ]

    def estimate(self, mask: Masked, note: Parsed, cohort: Cohort) -> Estimate:
        signs = note.signs()
        learnt = self.functioning.estimate(self.classifier, note, signs, cohort) if self.functioning else None
        if mask.cuts:
            signs = [Sign(code, *mask.original(start, end), when) for code, start, end, when in signs]
            heat = [Heat(*mask.original(start, end), x) for start, end, x in (learnt.heat if learnt else [])]
            learnt = learnt and learnt._replace(heat=heat)
        return Estimate(signs, learnt)

    def parse(self, texts: Sequence[str], are_forms: bool = False) -> list[Parsed]:
        outlines = [form_lines(text) if are_forms else split_sentences(text) for text in texts]
        passages = [
            [Passage(each.heading, without_markup(text[each.start : each.end])) for each in sentences]
            for text, sentences in zip(texts, outlines, strict=True)
        ]
        results = iter(self.classifier.read([passage for note in passages for passage in note]))
        notes = []
        for text, sentences, its_passages in zip(texts, outlines, passages, strict=True):
            reads = list(islice(results, len(sentences)))
            factors, syndromes = mentions_in(sentences, reads)
            if are_forms:
                factors = rules.with_implied(factors)
            else:
                factors = rules.settle_factors(text, sentences, factors)
                syndromes = rules.settle_syndromes(text, sentences, syndromes)
            notes.append(Parsed(text, sentences, its_passages, reads, factors, syndromes))
        return notes


def mentions_in(sentences: list[Sentence], reads: list[Read]) -> tuple[list[Mention], list[Mention]]:
    """A note's factors and syndromes, in text order, before any rule."""
    found = rules.in_text_order(
        Mention(f.code, s.start + f.start, s.start + f.end, s.start, s.end, f.score, f.assertion)
        for s, read in zip(sentences, reads, strict=True)
        for f in read.findings
    )
    return [m for m in found if m.code not in SYNDROMES], [m for m in found if m.code in SYNDROMES]
