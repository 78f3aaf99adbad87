"""Backing up, restoring and moving to Postgres, by the real commands and with every row compared."""

import fcntl
import json
import stat
from zipfile import ZipFile

import pytest

from tests.faults.servers import Postgres, needs_servers
from tests.journeys.live import EMBEDDED, Site, query

READ = "from tests.every_row import *\nresult = every_row()\n"
FILL = f"""
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from clinic_app.audit.seals import seal_log
from clinic_app.demo.loading import load_demo
from clinic_app.registry.services import register
from tests.every_row import *
load_demo(PASSWORD, 6)
Job.objects.filter(pk__gt=20).update(due_at=timezone.now() + timedelta(1))
patient = make_patient(make_team("North"), family_name="Nguyễn")
write_note(patient, "Reports suicidal ideation.\\r\\n\\\\N\\t😀")
Patient.objects.create(number="erased", pk=9000).delete()
register("crisis", {{"model.json": b"{{}}"}}, synthetic=False, method="A test")
default_storage.save("imports/1/files/été.csv", ContentFile(b"patient_id"))
seal_log()
fill_empty_tables()
{READ}"""
CARRY_ON = f"""{READ}
from django.conf import settings
from django.db import DatabaseError
from clinic_app.audit.verifying import problems_in_log
assert Seal.objects.exists() and not list(problems_in_log(""))
try:
    is_append_only = not Revision.objects.update(text="")
except DatabaseError:
    is_append_only = True
result = result, settings.SECRET_KEY, is_append_only, Patient.objects.create(number="next").pk
"""


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    with Site(tmp_path_factory.mktemp("source"), **EMBEDDED) as site:
        site.rows = site.run(FILL)
        site.key = (site.folder / "home/secret_key").read_text()
        empty = [name for name, rows in site.rows.items() if not rows]
        assert len(empty) < len(site.rows) / 10, empty
        site.backup = site.folder / "backup.zip"
        assert done(site.manage("backup", site.backup))["files"] == 2
        yield site


def done(command):
    assert command.returncode == 0, command.stderr
    return json.loads(command.stdout)


def refusal(command):
    assert (command.returncode, command.stdout, command.stderr.count("\n")) == (1, "", 1), command.stderr
    return command.stderr


def assert_same_clinic(site, source, events):
    """But for the audit entries of the copying itself."""
    rows, key, is_append_only, next_patient = site.run(CARRY_ON)
    log = rows["audit.AuditEntry"]
    added = sorted(log.keys() - source.rows["audit.AuditEntry"].keys(), key=int)
    assert [log.pop(pk)["event"] for pk in added] == events
    assert rows.keys() == source.rows.keys()
    for name in rows:
        assert rows[name] == source.rows[name], name
    assert (key, is_append_only, next_patient) == (source.key, True, 9001)


def files_of(site):
    root = site.folder / "home/files"
    files = (path for path in root.rglob("*") if path.is_file())
    return {path.relative_to(root): (path.read_bytes(), round(path.stat().st_mtime)) for path in files}


def test_a_backup_restores_every_row_file_and_key_or_nothing(source, site):
    assert stat.S_IMODE(source.backup.stat().st_mode) == 0o600
    altered = site.folder / "altered.zip"
    with ZipFile(source.backup) as whole, ZipFile(altered, "w") as copy:
        for name in whole.namelist():
            copy.writestr(name, whole.read(name).replace(b"suicidal ideation", b"nothing at all"))
    assert "did not arrive as they left" in refusal(site.manage("restore", altered))
    assert site.count("accounts_user") == 0

    done(site.manage("restore", source.backup))
    assert files_of(site) == files_of(source)
    assert_same_clinic(site, source, ["backed_up", "restored"])


@needs_servers
def test_an_embedded_clinic_moves_to_postgres_and_is_backed_up_from_there(source, tmp_path):
    with Postgres() as postgres, Site(tmp_path, **EMBEDDED) as restored:
        query(postgres.url, "CREATE ROLE mindchart LOGIN")
        query(postgres.url, "CREATE DATABASE clinic OWNER mindchart")
        url = f"postgres://mindchart@127.0.0.1:{postgres.port}/clinic"
        with (source.folder / "home/mindchart.lock").open() as as_a_server_does:
            fcntl.flock(as_a_server_does, fcntl.LOCK_SH)
            assert "Stop it first" in refusal(source.manage("move_to_postgres", url))

        done(source.manage("move_to_postgres", url))
        done(source.manage("backup", tmp_path / "from-postgres.zip"))
        assert_same_clinic(source, source, ["backed_up", "restored", "backed_up"])
        assert query(url, "SELECT id FROM records_patient WHERE number = 'next'") == [(9001,)]

        done(restored.manage("restore", tmp_path / "from-postgres.zip"))
        assert_same_clinic(restored, source, ["backed_up", "restored", "backed_up", "restored"])
