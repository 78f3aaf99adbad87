import shutil

import pytest
from django.conf import settings
from django.core.files.storage import default_storage

from clinic_app.audit.models import AuditEntry
from clinic_app.core.errors import Refusal, Stale
from clinic_app.jobs import registry as jobs
from clinic_app.jobs.models import Job
from clinic_app.registry import policies, runs
from clinic_app.registry.files import DamagedModel, local_folder
from clinic_app.registry.models import Kind, TrainingRun
from clinic_app.registry.selectors import active_version
from clinic_app.registry.services import activate, register, roll_back
from tests.builders import make_user, run_jobs

KIND = Kind.FUNCTIONING


class Plain(policies.Policy):
    def objections(self, version):
        return [policies.Objection(*each) for each in version.figures.get("objections", [])]


@pytest.fixture(autouse=True)
def plain_policy(monkeypatch):
    policies.policy_for(KIND)
    monkeypatch.setitem(policies.policies, KIND, Plain())


def kept(weights, synthetic=False, **fields):
    return register(KIND, {"weights.json": weights}, synthetic=synthetic, method="Fitted", **fields)


def test_another_machine_gets_the_folder_from_storage_and_mends_its_copy(tmp_path):
    (tmp_path / "inner").mkdir()
    (tmp_path / "inner/a.json").write_text("[1]")
    (tmp_path / "b.json").write_text("[2]")
    version = register(KIND, tmp_path, synthetic=False, method="Fitted")
    shutil.rmtree(tmp_path)
    (local_folder(version) / "inner/a.json").write_text("spoilt")
    assert (local_folder(version) / "inner/a.json").read_text() == "[1]"


def test_a_damaged_file_is_reported_and_never_used_until_it_is_restored(administrator):
    version = kept(b"to be damaged")
    path = settings.MEDIA_ROOT / "models" / version.sha256
    path.write_bytes(b"damaged")
    with pytest.raises(DamagedModel):
        local_folder(version)
    default_storage.delete(f"models/{version.sha256}")
    with pytest.raises(DamagedModel, match=r"weights\.json"):
        activate(actor=administrator, kind=KIND, version=version)
    version.refresh_from_db()
    assert version.fault
    assert active_version(KIND, False) is None

    path.write_bytes(b"to be damaged")
    activate(actor=administrator, kind=KIND, version=version)
    assert active_version(KIND, False).fault == ""


def test_rolling_back_retraces_the_activations(administrator):
    first, second = kept(b"1"), kept(b"2")
    for version in (first, second):
        activate(actor=administrator, kind=KIND, version=version)
    for expected in (first, None):
        roll_back(actor=administrator, kind=KIND)
        assert active_version(KIND, False) == expected
    with pytest.raises(Refusal, match="no earlier model"):
        roll_back(actor=administrator, kind=KIND)
    assert AuditEntry.objects.filter(event="model_rolled_back").count() == 2


def test_a_stale_page_changes_nothing(administrator):
    first = kept(b"1")
    activate(actor=administrator, kind=KIND, version=first, seen=0)
    with pytest.raises(Stale):
        activate(actor=administrator, kind=KIND, version=kept(b"2"), seen=0)
    assert active_version(KIND, False) == first


def test_a_demo_model_is_never_the_clinics(administrator):
    demo = kept(b"demo", synthetic=True)
    activate(actor=make_user("expert", synthetic=True), kind=KIND, version=demo)
    with pytest.raises(Refusal, match="kept apart"):
        activate(actor=administrator, kind=KIND, version=demo, reason="Please")
    assert (active_version(KIND, True), active_version(KIND, False)) == (demo, None)


def test_only_some_objections_yield_to_a_reason(administrator):
    doubtful = kept(b"1", figures={"objections": [["It is worse.", True]]})
    unusable = kept(b"2", figures={"objections": [["It does not fit.", False]]})
    for version, reason in [(doubtful, " "), (unusable, "Please")]:
        with pytest.raises(Refusal):
            activate(actor=administrator, kind=KIND, version=version, reason=reason)
    change = activate(actor=administrator, kind=KIND, version=doubtful, reason="Checked each error")
    assert change.overruled == ["It is worse."]


@pytest.fixture
def start(administrator, monkeypatch):
    def start_with(trainer):
        monkeypatch.setitem(jobs.handlers, "fit", None)
        runs.trains("fit")(trainer)
        return runs.start_run(actor=administrator, synthetic=False, kind=KIND, job="fit", title="Fit", rate=3)

    return start_with


def test_a_run_ends_with_its_version_and_only_one_runs_at_once(start):
    def fit(run, progress):
        return kept(b"fitted", data=run.options)

    start(fit)
    with pytest.raises(Refusal, match="under way"):
        start(fit)
    run_jobs()
    run = TrainingRun.objects.get()
    assert (run.state, run.version.data) == ("finished", {"rate": 3})


def test_cancelling_stops_a_run_at_its_next_step(start, administrator):
    def fit(run, progress):
        progress("Fitting", 0.5)
        runs.cancel_run(actor=administrator, run=run)
        progress("Saving", 0.9)
        return kept(b"too late")

    start(fit)
    run_jobs()
    run = TrainingRun.objects.get()
    assert (run.state, run.step, run.percent_done, run.version) == ("cancelled", "Fitting", 50, None)


@pytest.mark.parametrize(
    ("error", "shown"), [(Refusal("Too few labels."), "Too few labels."), (KeyError("private"), "KeyError")]
)
def test_a_run_that_fails_says_why(start, error, shown):
    def fit(run, progress):
        raise error

    start(fit)
    run_jobs()
    run = TrainingRun.objects.get()
    assert run.state == "failed"
    assert shown in run.explanation
    assert "private" not in run.explanation


def test_a_run_whose_worker_kept_dying_does_not_block_the_next(start):
    start(lambda run, progress: None)
    Job.objects.update(failed=True)
    start(lambda run, progress: None)
    assert [run.state for run in runs.runs_of(False)] == ["waiting", "failed"]
