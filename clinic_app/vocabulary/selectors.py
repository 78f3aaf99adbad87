"""A clinic's codebook: the shipped factors, with its own added and some retired."""

import time
from functools import lru_cache

from clinic_app.vocabulary.models import CategoryName, Retirement, SiteFactor
from ml_engine.codebook import FACTORS, Factor
from ml_engine.codebook.suicidality import LEVELS

# How long a process may go on using a site factor's old name after it is edited.
SECONDS_REMEMBERED = 2
RISK_CATEGORIES = ("Suicidal", "Homicidal", "Violent thoughts")


def site_factors(synthetic: bool) -> list[Factor]:
    """Those that the clinic has added, retired or not, by index."""
    return [row.factor for row in SiteFactor.objects.filter(synthetic=synthetic).order_by("index")]


def retired_codes(synthetic: bool) -> set[str]:
    return set(Retirement.objects.filter(synthetic=synthetic, end=None).values_list("code", flat=True))


def all_factors(synthetic: bool) -> dict[str, Factor]:
    """Everything that a stored finding or label may name, by index."""
    return FACTORS | {factor.code: factor for factor in site_factors(synthetic)}


def current_factors(synthetic: bool) -> dict[str, Factor]:
    """What is looked for and offered, by index."""
    retired = retired_codes(synthetic)
    return {code: factor for code, factor in all_factors(synthetic).items() if code not in retired}


def current_site_factors(synthetic: bool) -> list[Factor]:
    return [factor for code, factor in current_factors(synthetic).items() if code not in FACTORS]


def can_be_retired(factor: Factor) -> bool:
    return factor.code not in FACTORS or not (factor.category in RISK_CATEGORIES or factor.code in LEVELS)


def factor_named(code: str) -> Factor:
    """The meaning of a stored code, in one query for a whole page. It does not check whose code it is."""
    if code in FACTORS:
        return FACTORS[code]
    moment = time.monotonic() // SECONDS_REMEMBERED
    if code not in site_factors_at(moment):
        site_factors_at.cache_clear()
    return site_factors_at(moment)[code]


@lru_cache(maxsize=1)
def site_factors_at(moment: float) -> dict[str, Factor]:
    return {row.code: row.factor for row in SiteFactor.objects.all()}


def category_names(synthetic: bool) -> dict[str, str]:
    """For `form_text` and `category_named`."""
    return dict(CategoryName.objects.filter(synthetic=synthetic).values_list("key", "category"))
