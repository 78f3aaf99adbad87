"""The models in use. The demo and the real clinic each have their own."""

from functools import cache

from ml_engine.reader import Reader


def active_reader(synthetic: bool) -> Reader:
    return loaded_reader()


@cache
def loaded_reader() -> Reader:
    return Reader()
