"""Formatting that survives when a note is pasted from somewhere else."""

import re

MARKUP = re.compile(
    r"""
      </?(?:a|b|br|div|em|font|i|li|p|span|strong|td|tr|u|ul)\b[^<>]{0,200}> | &nbsp;   # HTML
    | [*_`]+                                                                            # Markdown
    | \x1b\[[\d;]{0,20}m                                                                # Terminal colours
    """,
    re.VERBOSE,
)


def without_markup(text: str) -> str:
    """Spaces take its place, so that offsets hold."""
    return MARKUP.sub(lambda markup: " " * len(markup[0]), text)
