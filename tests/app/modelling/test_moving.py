"""A site that upgrades keeps its crisis models and questionnaire forms, and what they produced."""

import hashlib

import pytest
from django.core.files.base import ContentFile
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from clinic_app.accounts.models import Team, User
from clinic_app.crisis import store
from clinic_app.crisis.models import CrisisList, Evaluation
from clinic_app.crisis.selectors import models_of, site_of
from clinic_app.records.models import Patient
from clinic_app.registry.files import DamagedModel
from clinic_app.screening import editions
from clinic_app.screening.models import Questionnaire, Refit
from ml_engine.screener.formset import SHIPPED_FORMS


def migrate(targets=None):
    executor = MigrationExecutor(connection)
    executor.migrate(targets or executor.loader.graph.leaf_nodes())
    loader = MigrationExecutor(connection).loader
    return loader.project_state(list(loader.applied_migrations)).apps


@pytest.mark.django_db(transaction=True)
def test_stored_models_survive_the_move():
    user, team = User.objects.create(username="expert", is_expert=True), Team.objects.create(name="North")
    patient, bank = Patient.objects.create(number="1"), editions.shipped_bank(False)
    old = migrate([("crisis", "0001_initial"), ("screening", "0001_initial")])

    def add(name, **fields):
        return old.get_model(name).objects.create(**fields)

    def crisis_model(variant, data, **fields):
        about = {"variant": variant, "version": variant, "sha256": hashlib.sha256(data).hexdigest()}
        return add("crisis.StoredModel", synthetic=False, file=ContentFile(data, "m.json"), **about, **fields)

    def forms(text, **fields):
        digest = hashlib.sha256(text.encode()).hexdigest()
        return add("screening.FormsEdition", synthetic=False, text=text, digest=digest, **fields)

    lost = crisis_model("transferred", b"theirs")
    lost.file.storage.delete(lost.file.name)
    evaluation = add("crisis.Evaluation", synthetic=False, criteria={}, other=lost)
    ours = crisis_model("structured", b"ours", evaluation=evaluation, figures={"auroc": 0.7})
    add("crisis.Site", synthetic=False, model=ours)
    add("crisis.CrisisList", team_id=team.pk, date="2025-01-06", week="2025-01-06", model=ours)
    text = SHIPPED_FORMS.read_text(encoding="utf-8")
    shipped, own = forms(text, version="shipped"), forms(f"{text}\n", version="own", added_by_id=user.pk)
    add("screening.Setup", synthetic=False, forms=own)
    fitting = {"synthetic": False, "requested_by_id": user.pk, "psychotic_comparison": False, "people": []}
    add("screening.Refit", bank_id=bank.pk, forms=own, **fitting)
    session = {"patient_id": patient.pk, "bank_id": bank.pk, "draw": 0, "started_by_id": user.pk}
    add("screening.Questionnaire", forms=shipped, step="rating", **session)
    migrate()

    in_use, compared = site_of(False).model, models_of(Evaluation.objects.get())
    assert (store.contents_of(in_use), in_use.figures) == (b"ours", {"auroc": 0.7})
    assert CrisisList.objects.get().model == compared["structured"] == in_use
    assert CrisisList.objects.get().method == "Extended features (structured)"
    with pytest.raises(DamagedModel):
        store.contents_of(compared["transferred"])
    _, chosen = editions.in_use(False)
    assert (chosen.name, editions.text_of(chosen), Refit.objects.get().forms) == ("own", f"{text}\n", chosen)
    assert Questionnaire.objects.get().forms == editions.shipped_forms(False)
