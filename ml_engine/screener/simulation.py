"""Putting the forms to someone whose ratings are already known."""

from typing import Any
from zlib import crc32

from ml_engine.screener.formset import Audience, FormSet
from ml_engine.screener.ratings import STAGES, Person


def simulate(forms: FormSet, person: Person, audience: Audience = Audience.CLINICIAN) -> dict[str, Any]:
    """Both stages' raw probabilities. Stage 2 lists only the items that stage 1 had not asked."""
    result: dict[str, Any] = {"person_id": person.id}
    draw = crc32(person.id.encode())
    known: list[str] = []
    for name in STAGES:
        stage = forms.stages[audience].get(name)
        walk = stage.drawn(draw).walk(person.answers) if stage else None
        asked = [item for item in walk.asked if item not in known] if walk else []
        result[name] = {"probability": walk and walk.probability, "asked": asked}
        known += asked
    return result
