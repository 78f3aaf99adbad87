"""The TOML files in `data/`."""

import tomllib
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from random import Random
from typing import Any

Table = Mapping[str, Any]


@cache
def bank(name: str) -> Table:
    return tomllib.loads(files("ml_engine.synthetic").joinpath(f"data/{name}.toml").read_text("utf-8"))


def weighted(rng: Random, weights: Mapping[str, float]) -> str:
    return rng.choices(list(weights), list(weights.values()))[0]


COMMUNITY, PSYCHOSIS, OLDER_ADULTS = bank("conditions")["teams"]
TEAMS: tuple[str, str, str] = (COMMUNITY, PSYCHOSIS, OLDER_ADULTS)
