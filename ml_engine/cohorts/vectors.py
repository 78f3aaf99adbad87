"""SA vectors, held as the codebook numbers of the factors that are documented."""

from collections.abc import Iterable

from ml_engine.codebook import FACTORS, Kind

Vector = tuple[int, ...]
IN_ORDER = list(FACTORS.values())
NUMBERS = {code: factor.index for code, factor in FACTORS.items()}
ABNORMAL = frozenset(factor.index for factor in IN_ORDER if factor.kind == Kind.ABNORMAL)


def vector_of(codes: Iterable[str]) -> Vector:
    """Syndromes and a site's own factors are no part of the vector."""
    return tuple(sorted({NUMBERS[code] for code in codes if code in NUMBERS}))


def flags_of(vector: Iterable[int]) -> list[int]:
    flags = [0] * len(IN_ORDER)
    for number in vector:
        flags[number - 1] = 1
    return flags


def has_symptoms(vector: Vector) -> bool:
    return not ABNORMAL.isdisjoint(vector)
