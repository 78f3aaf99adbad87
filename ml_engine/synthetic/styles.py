"""The layouts in which clinicians set down the same content."""

import textwrap
from collections.abc import Callable
from random import Random
from typing import NamedTuple

from ml_engine.synthetic.banks import bank


class Line(NamedTuple):
    label: str
    text: str  # a sentence, or a fragment with no full stop that needs its label to make sense
    optional: bool = False

    @property
    def length(self) -> int:
        return self.text.count(" ") + 2

    @property
    def sentence(self) -> str:
        text = self.text if self.text.endswith(".") else f"{self.label}: {self.text}."
        return text[0].upper() + text[1:]

    @property
    def field(self) -> str:
        if not self.label:
            return self.sentence
        return f"{self.label}: {self.sentence if self.text.endswith('.') else self.text}"


Draft = dict[str, list[Line]]  # by section, in order


def lay_out(rng: Random, draft: Draft, layout: str, role: str) -> str:
    text = LAYOUTS[layout](rng, draft, role)
    if layout in ("letter", "narrative", "headed") and rng.random() < 0.2:
        width = rng.choice((66, 72, 80))
        return "\n".join(textwrap.fill(line, width, break_on_hyphens=False) for line in text.split("\n"))
    return text


def _paragraph(draft: Draft, *sections: str) -> str:
    return " ".join(line.sentence for section in sections for line in draft[section])


def _narrative(rng: Random, draft: Draft, role: str) -> str:
    groups = (("opening", "background"), ("history", "health"), ("exam", "risk"), ("impression", "plan"))
    return "\n\n".join(filter(None, (_paragraph(draft, *group) for group in groups)))


def _letter(rng: Random, draft: Draft, role: str) -> str:
    letter = bank("narrative")["letter"]
    body = _narrative(rng, draft, role)
    return f"{rng.choice(letter['greeting'])}\n\n{body}\n\n{rng.choice(letter['closing'])}\n{role}"


def _headed(rng: Random, draft: Draft, role: str) -> str:
    blocks = [_paragraph(draft, "opening", "background")]
    for section, heading in rng.choice(bank("narrative")["headings"]).items():
        if lines := draft[section]:
            body = (
                "\n".join(line.field for line in lines) if section == "exam" else _paragraph(draft, section)
            )
            blocks.append(f"{heading}\n{body}")
    return "\n\n".join(blocks)


def _template(rng: Random, draft: Draft, role: str) -> str:
    return "\n".join(line.field for lines in draft.values() for line in lines)


def _shorthand(rng: Random, draft: Draft, role: str) -> str:
    text = _paragraph(draft, *draft)
    for phrase, short in bank("narrative")["shorthand"].items():
        text = text.replace(phrase, short)
    return text


LAYOUTS: dict[str, Callable[[Random, Draft, str], str]] = {
    "narrative": _narrative,
    "letter": _letter,
    "headed": _headed,
    "template": _template,
    "shorthand": _shorthand,
}
