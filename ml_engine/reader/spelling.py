"""Mend one slip of the keyboard in a clinical term, so that "suicidial" is read as "suicidal"."""

from collections.abc import Iterable, Sequence

# Shorter words have too many real neighbours.
TERM_LENGTHS = range(6, 25)


class Speller:
    """`terms` come commonest first. `lookalikes` are real words one slip away from a term."""

    def __init__(self, terms: Sequence[str] = (), lookalikes: Iterable[str] = ()) -> None:
        self.terms = list(terms)
        self.known = {*terms, *lookalikes}
        self.ranks: dict[str, int] = {}
        for rank, term in enumerate(terms):
            for shape in shapes(term):
                self.ranks.setdefault(shape, rank)

    def mend(self, word: str) -> str:
        if len(word) not in TERM_LENGTHS or word in self.known:
            return word
        ranks = [self.ranks[shape] for shape in shapes(word) if shape in self.ranks]
        return next((self.terms[rank] for rank in sorted(ranks) if one_slip(word, self.terms[rank])), word)


def shapes(word: str) -> list[str]:
    """Two words one slip apart share one of these. The first letter stays: "afebrile" is not "febrile"."""
    return [word, *(word[:at] + word[at + 1 :] for at in range(1, len(word)))]


def one_slip(word: str, term: str) -> bool:
    """Whether words that share a shape differ by one letter, or by one pair of letters swapped."""
    if len(word) != len(term):
        return True
    wrong = [at for at, (typed, meant) in enumerate(zip(word, term, strict=True)) if typed != meant]
    return len(wrong) == 1 or (len(wrong) == 2 and wrong[1] == wrong[0] + 1 and sorted(word) == sorted(term))
