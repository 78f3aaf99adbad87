"""The mental-status reference on whole notes: the router, then a unit for each category."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from ml_engine.codebook import Assertion, Factor
from ml_engine.reader.evidence import Finding
from ml_engine.reader.passages import Passage
from ml_engine.reader.training.examples import Example
from ml_engine.reference.mental.router import Router
from ml_engine.reference.mental.signs import SignMaker, word_bounds
from ml_engine.reference.mental.tuning import Settings
from ml_engine.reference.mental.unit import CUT, DEFAULTS, Unit
from ml_engine.reference.mental.vectors import WordVectors
from ml_engine.reference.notes import Verdict
from ml_engine.teaching import Progress

# Less like a category than this, a sentence is not shown to its unit, and scores 0.
FAINTEST_LIKENESS = 0.005
# A unit that had seen only its own signs would find a factor in whatever the router sent by mistake.
STRAYS_PER_SIGN = 0.5


class RoutedUnits:
    def __init__(
        self,
        examples: Sequence[Example],
        progress: Progress,
        site_factors: Sequence[Factor] = (),
        settings: Mapping[str, Settings] | None = None,
        word2vec: Path | None = None,
    ) -> None:
        """`settings` are by category."""
        self.sign_of = SignMaker(examples)
        data = self.sign_of.labelled(examples, site_factors)
        categories = list(dict.fromkeys(factor.category for factor in data.factors))
        members = np.column_stack([data.columns_of(name).targets.any(axis=1) for name in categories])
        progress(0.05, "Training the sentence router")
        vectors = WordVectors(data.signs, word2vec)
        self.router = Router(vectors, data.signs, members)
        likeness, _ = self.router.route(data.signs)
        self.units = []
        for at, name in enumerate(categories):
            progress(0.3 + 0.65 * at / len(categories), f"Training the unit for {name}")
            own, others = np.flatnonzero(members[:, at]), np.flatnonzero(~members[:, at])
            strays = others[np.argsort(-likeness[others, at])[: round(len(own) * STRAYS_PER_SIGN)]]
            signs = data.columns_of(name).rows([*own, *strays])
            self.units.append(Unit(vectors, signs, (settings or {}).get(name, DEFAULTS)))

    def __call__(self, passages: Sequence[Passage]) -> list[Verdict]:
        signs = list(map(self.sign_of, passages))
        likeness, is_sent = self.router.route(signs)
        verdicts = [Verdict() for _ in passages]
        for at, unit in enumerate(self.units):
            places = np.flatnonzero(is_sent[:, at] | (likeness[:, at] >= FAINTEST_LIKENESS)).tolist()
            for place, row, paid in zip(places, *unit.read([signs[place] for place in places]), strict=True):
                verdict, text = verdicts[place], passages[place].text
                for code, score in zip(unit.codes, row.tolist(), strict=True):
                    verdict.scores[code] = score * float(likeness[place, at])
                    if is_sent[place, at] and score >= CUT:
                        verdict.findings.append(
                            Finding(code, Assertion.PRESENT, 0, len(text), round(score, 3))
                        )
                        verdict.attention[code] = [
                            (*bounds, round(weight, 3))
                            for bounds, weight in zip(word_bounds(text), paid.tolist(), strict=True)
                        ]
        return verdicts
