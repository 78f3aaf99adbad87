"""Fit the head: for each column, the least weights that score its words 1 and keep all others near 0.

This is a support vector machine. Few of the words bind, so each round solves for those and looks for more.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import chain

import numpy as np
from scipy import sparse
from scipy.linalg import cholesky, solve_triangular
from scipy.optimize import nnls

from ml_engine.reader.taught.head import Weights
from ml_engine.reader.taught.words import (
    COMPANY_SHARE,
    MEANING_SHARE,
    SPELLING_SHARES,
    STATE_SHARE,
    WordReader,
    Words,
    company_in,
    spelling_keys,
)

ROUNDS, NEW_ROWS_A_ROUND, COLUMNS_AT_ONCE = 5, 120, 32
HIGHEST_OTHER_SCORE, TOLERANCE = 0.1, 0.1
# Lets a mistaken label be outvoted.
SLACK = 0.04
# How much of a word's own meaning and spelling counts, when it may not show the label by itself.
UNSURE_SHARE = 0.5


@dataclass(slots=True)
class Column:
    wanted: list[int]  # Rows of words.
    is_sure: list[bool]
    unwanted: Callable[[], np.ndarray]  # A mask over the rows, made when needed as there may be hundreds.
    rows: list[int] = field(default_factory=list)


class WordTable:
    """Every word of every sentence, as rows."""

    def __init__(self, sentences: Sequence[Words], reader: WordReader) -> None:
        self.starts = np.cumsum([0, *(len(words.texts) for words in sentences)])
        self.states = np.concatenate([words.states for words in sentences], dtype=np.float32)
        self.centre = self.states.mean(axis=0)
        self.states -= self.centre
        self.states /= np.sqrt(np.einsum("ij,ij->i", self.states, self.states))[:, None] + 1e-6
        places: dict[str, int] = {}
        self.kinds = np.array([places.setdefault(t, len(places)) for words in sentences for t in words.texts])
        self.meanings = np.array([*map(reader.meaning_of, places), 0 * self.centre], np.float32)
        # The last meaning is none, and is that of the places beyond a sentence's ends.
        self.company = np.concatenate(
            [
                np.append(kinds, -1)[company_in(len(kinds))]
                for kinds in np.split(self.kinds, self.starts[1:-1])
            ]
        )
        keys = np.fromiter(
            chain.from_iterable(k for w in sentences for k in spelling_keys(w.texts)), np.uint32
        )
        self.keys, spellings = np.unique(keys, return_inverse=True)
        self.spellings = spellings.reshape(-1, len(SPELLING_SHARES))

    def fit(self, columns: Sequence[Column], wakers: np.ndarray, report: Callable[[float], None]) -> Weights:
        width = self.states.shape[1]
        dense = np.zeros((3, width, len(columns)), np.float32)
        of_keys = [sparse.coo_array((len(self.keys), 0), dtype=np.float32)]
        for first in range(0, len(columns), COLUMNS_AT_ONCE):
            report(first / len(columns))
            part = slice(first, first + COLUMNS_AT_ONCE)
            *of_vectors, of_spellings = self.fit_together(columns[part])
            dense[..., part] = of_vectors
            of_keys.append(sparse.coo_array(of_spellings))
        listed = sparse.hstack(of_keys, format="coo")
        return Weights(
            self.centre, dense[0], dense[1], dense[2], wakers, self.keys[listed.row], listed.col, listed.data
        )

    def fit_together(self, columns: Sequence[Column]) -> list[np.ndarray]:
        masks = [column.unwanted() for column in columns]
        solved = [self.solve(column) for column in columns]
        for _ in range(ROUNDS):
            of_states, of_meanings, of_company, of_keys = map(np.column_stack, zip(*solved, strict=True))
            scores = self.states @ of_states + (self.meanings @ of_meanings)[self.kinds]
            for table, places in (self.meanings @ of_company, self.company), (of_keys, self.spellings):
                for each in places.T:
                    scores += table[each]
            for at, (column, mask, own) in enumerate(zip(columns, masks, scores.T.copy(), strict=True)):
                is_high = mask & (own > HIGHEST_OTHER_SCORE + TOLERANCE)
                is_high[column.rows] = False
                (high,) = np.nonzero(is_high)
                if len(high):
                    column.rows += high[np.argsort(-own[high])[:NEW_ROWS_A_ROUND]].tolist()
                    solved[at] = self.solve(column)
        return list(map(np.column_stack, zip(*solved, strict=True)))

    def solve(self, column: Column) -> list[np.ndarray]:
        """The dual problem, as non-negative least squares. Rows that turn out not to bind are let go."""
        rows, count = np.array([*column.wanted, *column.rows]), len(column.wanted)
        is_wanted = np.arange(len(rows)) < count
        signs, margins = np.where(is_wanted, 1.0, -1.0), np.where(is_wanted, 1, -HIGHEST_OTHER_SCORE)
        own = np.ones(len(rows), np.float32)
        own[:count] = np.where(column.is_sure, 1, UNSURE_SHARE)
        vectors = [
            (STATE_SHARE, self.states[rows]),
            (MEANING_SHARE, self.meanings[self.kinds[rows]] * own[:, None]),
            (COMPANY_SHARE, self.meanings[self.company[rows]].sum(axis=1)),
        ]
        counted = [own, own, np.ones_like(own), np.ones_like(own)]
        spellings = list(zip(self.spellings[rows].T, SPELLING_SHARES, counted, strict=True))
        likeness = sum(share * (each @ each.T) for share, each in vectors)
        for keys, share, each in spellings:
            likeness += share * (keys[:, None] == keys) * np.outer(each, each)
        root = cholesky(likeness * np.outer(signs, signs) + SLACK * np.eye(len(rows)))
        pulls = nnls(root, solve_triangular(root, margins, trans="T"), maxiter=20 * len(rows))[0]
        column.rows = rows[count:][pulls[count:] > 0].tolist()
        pulls = (pulls * signs).astype(np.float32)
        of_keys = np.zeros(len(self.keys), np.float32)
        for keys, share, each in spellings:
            np.add.at(of_keys, keys, share * pulls * each)
        return [*(share * pulls @ each for share, each in vectors), of_keys]
