"""Structured mental-status forms, which export a (category, sign) row for each thing noted."""

import re
from collections.abc import Iterable, Mapping

from ml_engine.codebook import rows_of
from ml_engine.text import Sentence
from ml_engine.text.boundaries import within_limit


def plain(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", name.lower().replace("&", " and ")))


CATEGORY_BY_NAME = {
    plain(name): row["category"]
    for row in rows_of("category_names.csv")
    for name in [row["category"], *row["other_names"].split(";")]
}


def category_named(name: str, site_names: Mapping[str, str] | None = None) -> str | None:
    """`site_names` has a site's own names, made `plain`. They come before the usual ones."""
    return (site_names or {}).get(plain(name)) or CATEGORY_BY_NAME.get(plain(name))


def form_text(rows: Iterable[tuple[str, str]], site_names: Mapping[str, str] | None = None) -> str:
    """One `Category: sign` line for each row. A category name that is not known is kept as typed."""
    lines = (f"{category_named(name, site_names) or name.strip()}: {sign}" for name, sign in rows)
    return "\n".join(" ".join(line.removeprefix(":").split()) for line in lines)


def form_lines(text: str) -> list[Sentence]:
    return [
        Sentence(start, end, section="mental")
        for line in re.finditer(r"[^\r\n]+", text)
        for start, end in within_limit(text, *line.span())
    ]
