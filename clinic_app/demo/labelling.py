"""Work that waits for the demo's experts. Nothing is labelled for them."""

from contextlib import suppress

from clinic_app.accounts.models import User
from clinic_app.annotation.models import Project, Survey
from clinic_app.annotation.projects import start_project
from clinic_app.annotation.signs import keep_signs_fresh
from clinic_app.core.errors import Refusal

# A few seconds of the second worker's time, which a first start does not wait for.
NOTES_SAMPLED = 150


def prepare_labelling() -> None:
    first, second = User.objects.filter(synthetic=True, is_expert=True).order_by("pk")[:2]
    Survey.objects.create(synthetic=True, notes_wanted=NOTES_SAMPLED)
    for project, labellers, size in [
        (Project(name="First test set", purpose=Project.Purpose.TEST), [first], 10),
        (Project(name="Agreement check", is_double=True), [first, second], 3),
        (Project(name="Check the reader", shows_suggestions=True), [first], 10),
    ]:
        with suppress(Refusal):  # A demo of a few patients runs out of notes.
            start_project(actor=first, project=project, labellers=labellers, size=size)
    keep_signs_fresh(synthetic=True)
