"""The factors grouped by RDoC domain, as rdoc.toml gives them."""

import tomllib
from pathlib import Path

from ml_engine.codebook import Kind
from ml_engine.cohorts.vectors import IN_ORDER, Vector

DOMAINS = tomllib.loads(Path(__file__).with_name("rdoc.toml").read_text("utf-8"))
PLACES = {name: domain for domain, parts in DOMAINS.items() for names in parts.values() for name in names}
DOMAIN_OF = {factor.index: PLACES.get(factor.code) or PLACES[factor.category] for factor in IN_ORDER}


def abnormal_by_domain(vector: Vector) -> dict[str, int]:
    """How many abnormal factors each domain has. A domain that was not examined is left out."""
    counts: dict[str, int] = {}
    for number in vector:
        if (kind := IN_ORDER[number - 1].kind) in (Kind.ABNORMAL, Kind.NORMAL):
            counts[DOMAIN_OF[number]] = counts.get(DOMAIN_OF[number], 0) + (kind == Kind.ABNORMAL)
    return counts
