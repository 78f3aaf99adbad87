"""Choose the terms that the speller mends, from the evidence in the training examples."""

from collections import Counter
from collections.abc import Sequence

from ml_engine.reader.spelling import TERM_LENGTHS, Speller
from ml_engine.reader.tokens import WORD
from ml_engine.reader.training.examples import Example

LEAST_USES_OF_A_TERM = 4
# A word seen once may itself be a slip.
LEAST_USES_OF_A_WORD = 2


def lexicon_of(examples: Sequence[Example]) -> dict[str, list[str]]:
    words = Counter(word for example in examples for word in words_in(example.text))
    evidence = Counter(
        word for example in examples for part in example.parts if part.labels for word in words_in(part.text)
    )
    terms = [word for word, uses in evidence.most_common() if uses >= LEAST_USES_OF_A_TERM]
    speller = Speller(terms)
    lookalikes = [
        word for word, uses in words.items() if uses >= LEAST_USES_OF_A_WORD and speller.mend(word) != word
    ]
    return {"terms": terms, "lookalikes": sorted(lookalikes)}


def words_in(text: str) -> list[str]:
    return [word for word in WORD.findall(text.lower()) if word.isalpha() and len(word) in TERM_LENGTHS]
