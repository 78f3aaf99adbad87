"""tests/journeys/test_backup.py has the backups that succeed."""

import json
from zipfile import ZipFile

import pytest

from clinic_app.core.errors import Refusal
from clinic_app.operations.backup.moving import move_to_postgres
from clinic_app.operations.backup.restoring import restore
from clinic_app.operations.backup.writing import FORMAT, MANIFEST, SECRET_KEY, back_up


@pytest.fixture
def backup(tmp_path):
    def made_with(*migrations):
        with ZipFile(tmp_path / "backup.zip", "w") as archive:
            archive.writestr(MANIFEST, json.dumps({"format": FORMAT, "migrations": migrations}))
            archive.writestr(SECRET_KEY, "its own key")
        return tmp_path / "backup.zip"

    return made_with


def test_a_backup_overwrites_nothing_and_names_a_folder_that_is_missing(backup, tmp_path, settings):
    for target, words in {
        backup(): "exists already",
        tmp_path / "missing" / "backup.zip": "No such file",
        settings.MEDIA_ROOT / "backup.zip": "which it copies",
    }.items():
        with pytest.raises(Refusal, match=words):
            back_up(target)


def test_restoring_leaves_a_clinic_that_is_there_alone(backup, patient):
    with pytest.raises(Refusal, match="holds a clinic already"):
        restore(backup())


def test_restoring_refuses_a_later_version_another_key_and_half_a_file(backup, monkeypatch):
    path = backup(("records", "9999_to_come"))
    with pytest.raises(Refusal, match="later version"):
        restore(path)
    monkeypatch.setenv("MINDCHART_SECRET_KEY", "another")
    with pytest.raises(Refusal, match="its own MINDCHART_SECRET_KEY"):
        restore(path)
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(Refusal, match="damaged"):
        restore(path)


def test_only_an_embedded_clinic_moves_and_only_to_postgres(settings):
    settings.EMBEDDED_LOCK = -1
    with pytest.raises(Refusal, match="postgres://"):
        move_to_postgres("mysql://127.0.0.1/clinic")
    del settings.EMBEDDED_LOCK
    with pytest.raises(Refusal, match="does not use the embedded"):
        move_to_postgres("postgres://127.0.0.1/clinic")
