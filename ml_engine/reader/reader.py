"""Read whole notes."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from ml_engine.codebook import FACTORS
from ml_engine.reader import rules
from ml_engine.reader.analysis import Analysis, Mention
from ml_engine.reader.classifier import Passage, SentenceClassifier
from ml_engine.reader.forms import form_lines
from ml_engine.reader.gaf import stated_gaf
from ml_engine.reader.pack import SHIPPED_MODEL, open_pack
from ml_engine.text import Sentence, split_sentences
from ml_engine.text.markup import without_markup

# Raise this with any change that can alter a result while the pack stays the same: splitting,
# thresholds or rules. Stored analyses are compared by version.
RULES_REVISION = 3


class Reader:
    """Loads a model pack once and reads any number of notes. Use one in each thread."""

    def __init__(self, folder: Path | str = SHIPPED_MODEL, threads: int = 1) -> None:
        pack = open_pack(Path(folder))
        self.version = f"{pack.digest[:12]}.r{RULES_REVISION}"
        self.classifier = SentenceClassifier(pack, threads)

    def read(self, texts: Sequence[str]) -> list[Analysis]:
        outlines = [split_sentences(text) for text in texts]
        return [
            Analysis(
                rules.settle_factors(text, sentences, factors),
                rules.settle_syndromes(text, syndromes),
                stated_gaf(text, sentences),
            )
            for text, sentences, (factors, syndromes) in zip(
                texts, outlines, self.mentions(texts, outlines), strict=True
            )
        ]

    def read_forms(self, texts: Sequence[str]) -> list[Analysis]:
        """Read `Category: sign` lines. Each stands alone, and no sign overrules another."""
        outlines = [form_lines(text) for text in texts]
        return [
            Analysis(rules.with_implied(factors), syndromes, stated_gaf(text, lines))
            for text, lines, (factors, syndromes) in zip(
                texts, outlines, self.mentions(texts, outlines), strict=True
            )
        ]

    def mentions(
        self, texts: Sequence[str], outlines: list[list[Sentence]]
    ) -> list[tuple[list[Mention], list[Mention]]]:
        """Each note's factors and syndromes, in text order, before any rule."""
        passages = [
            Passage(sentence.heading, without_markup(text[sentence.start : sentence.end]))
            for text, sentences in zip(texts, outlines, strict=True)
            for sentence in sentences
        ]
        findings = (each.findings for each in self.classifier.read(passages))
        notes = []
        for sentences in outlines:
            found = rules.in_text_order(
                Mention(f.code, s.start + f.start, s.start + f.end, s.start, s.end, f.score, f.assertion)
                for s, each in zip(sentences, islice(findings, len(sentences)), strict=True)
                for f in each
            )
            notes.append(
                ([m for m in found if m.code in FACTORS], [m for m in found if m.code not in FACTORS])
            )
        return notes
