"""The paper's experiment: which features earn their place, on sentences that are held out for choosing."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

from ml_engine.codebook import SYNDROMES
from ml_engine.evaluation.mcnemar import mcnemar
from ml_engine.evaluation.notes import Counts, Level, Note, Tally, codes_in, macro_f1, tally_of
from ml_engine.reader.labels import parts_of
from ml_engine.reader.passages import Passage
from ml_engine.reader.training.examples import Example
from ml_engine.reference.geriatric.codes import codes_only
from ml_engine.reference.geriatric.crf import ALL_FEATURES, DEFAULTS, Settings, Trainer
from ml_engine.reference.geriatric.features import Feature
from ml_engine.reference.notes import Model

ENHANCED = {Feature.IS_CODE, Feature.IS_UNIT, Feature.ATTRIBUTES, Feature.STEM}
FEATURE_SETS = {
    "Basic": set[Feature](),
    **{f"+ {feature}": {feature} for feature in Feature},
    "+ all enhanced": ENHANCED,
    "+ all but section": ALL_FEATURES - {Feature.SECTION},
    "+ all": ALL_FEATURES,
}
SMALL_GRID = [DEFAULTS, DEFAULTS | {"c2": 0.2}]
WIDE_GRID = [
    *({"algorithm": "l2sgd", "c2": c2, "max_iterations": n} for c2 in (0.02, 0.2, 1) for n in (20, 100)),
    *({"algorithm": "lbfgs", "c1": c1, "c2": 0.02, "max_iterations": 100} for c1 in (0, 0.05)),
]


@dataclass(frozen=True, slots=True)
class Row:
    name: str
    features: list[Feature]
    settings: Settings
    micro_f1: float
    macro_f1: float
    is_right: list[bool]  # For each sentence, whether exactly its syndromes were found.
    p_value: float | None = None  # Against the basic features.


def ablation(
    training: Sequence[Example], validation: Sequence[Example], grid: Sequence[Settings]
) -> list[Row]:
    """Each set of features has its best settings, by the micro F1 of overlapping phrases."""

    def rows() -> Iterator[Row]:
        for name, features in FEATURE_SETS.items():
            trainer = Trainer(training, features, lambda share, step: None)
            tried = (Row(name, sorted(features), s, *scored(trainer.fit(s), validation)) for s in grid)
            yield max(tried, key=lambda row: row.micro_f1)
        yield Row("Codes only", [], {}, *scored(codes_only, validation))

    basic, *others = rows()
    return [basic, *(replace(row, p_value=mcnemar(basic.is_right, row.is_right)) for row in others)]


def scored(model: Model, examples: Sequence[Example]) -> tuple[float, float, list[bool]]:
    verdicts = model([Passage(example.heading, example.text) for example in examples])
    wanted = list(map(as_note, examples))
    given: list[Note] = [
        {
            "syndromes": [
                {"code": f.code, "assertion": f.assertion, "start": f.start, "end": f.end} for f in v.findings
            ]
        }
        for v in verdicts
    ]
    is_right = [codes_in(one) == codes_in(other) for one, other in zip(wanted, given, strict=True)]
    tally: Tally = Counter()
    for pair in zip(wanted, given, strict=True):
        tally.update(tally_of(*pair))
    phrases = Level.PARTIAL.subjects(SYNDROMES)
    return Counts.of(tally, phrases).f1, macro_f1(tally, phrases), is_right


def as_note(example: Example) -> Note:
    ends = accumulate(len(part.text) for part in example.parts)
    return {
        "syndromes": [
            {"code": code, "assertion": assertion, "start": end - len(part.text), "end": end}
            for part, end in zip(example.parts, ends, strict=True)
            for code, assertion in map(parts_of, part.labels)
            if code in SYNDROMES
        ]
    }
