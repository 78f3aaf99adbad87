"""A full fine-tune through the registry, and what follows one."""

from functools import partial

import pytest

from clinic_app.analysis import active
from clinic_app.analysis.corrections import Concept, Seen, add_finding
from clinic_app.analysis.models import Finding
from clinic_app.registry.files import local_folder
from clinic_app.registry.models import ModelVersion
from clinic_app.registry.services import activate
from clinic_app.validation import retraining
from clinic_app.vocabulary.services import add_factor, retire_factor
from ml_engine.evaluation import reading
from ml_engine.reader.pack import SHIPPED_MODEL, open_pack
from tests.api_client import api_of
from tests.builders import make_patient, run_jobs, write_note
from tests.label_builders import judge_sentence

pytest.importorskip("torch")


@pytest.fixture(autouse=True)
def briefly(monkeypatch, settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path
    monkeypatch.setattr(retraining, "full_fine_tune", partial(retraining.full_fine_tune, steps=2))
    monkeypatch.setattr(reading, "reading_cases", list)
    yield
    active.loaded_reader.cache_clear()


def trained(expert, task):
    api = api_of(expert)
    asked = api.post("/api/v1/training-runs", {"task": task}).json()
    run_jobs()
    run = api.get(f"/api/v1/training-runs/{asked['id']}").json()
    assert run["state"] == "finished", run["explanation"]
    return ModelVersion.objects.get(pk=run["version"])


def test_corrections_fine_tune_a_reader_whose_encoder_a_later_update_keeps(expert, clinician, team):
    code = add_factor(
        actor=expert, label="Hoarding", category="Mood", kind="abnormal", definition="Hoards."
    ).code
    for text in ("Keeps hoarding newspapers.", "Hoarding is worse.", "Son reports hoarding."):
        note = write_note(make_patient(team), text)
        words = text[text.lower().index("hoarding") :][:8]
        add_finding(
            actor=clinician, note=note, seen=Seen(1, 0), words=words, start=None, concept=Concept(code)
        )
    untouched = write_note(make_patient(team), "Still hoarding.")

    tuned = trained(expert, "full")
    activate(actor=expert, kind=tuned.kind, version=tuned, reason="There is no test set yet.")
    run_jobs()
    assert tuned.data["corrections"] == 3
    assert Finding.objects.get(note=untouched).code == code

    judge_sentence(expert, untouched, "hoarding", [code])
    judge_sentence(expert, write_note(untouched.patient, "Remains zibbly."), "zibbly", ["sleep.insomnia"])
    retire_factor(actor=expert, code=code)
    later = open_pack(local_folder(trained(expert, "quick")))
    assert not later.site_codes
    assert later.encoder_digest == open_pack(local_folder(tuned)).encoder_digest
    assert later.encoder_digest != open_pack(SHIPPED_MODEL).encoder_digest
