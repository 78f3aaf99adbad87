"""Which references there are, and which of them can run here."""

from dataclasses import dataclass
from importlib.util import find_spec
from typing import Literal


@dataclass(frozen=True, slots=True)
class Reference:
    name: str
    label: str
    reads: Literal["factors", "syndromes"]
    needs: tuple[str, ...] = ()  # Modules of the `reference` extra.


REFERENCES = {
    each.name: each
    for each in (
        Reference("lstm", "LSTM with attention", "factors", ("keras", "tensorflow")),
        Reference("svm", "Support vector machine", "factors"),
        Reference("knn", "Nearest neighbours", "factors"),
        Reference("naive_bayes", "Naive Bayes", "factors"),
        Reference(
            "crf", "Conditional random field", "syndromes", ("pycrfsuite", "snowballstemmer", "textblob")
        ),
        Reference("codes", "Diagnosis codes only", "syndromes"),
    )
}


def installed() -> list[Reference]:
    return [each for each in REFERENCES.values() if all(map(find_spec, each.needs))]
