import io
import json
import os
import time
from itertools import count
from textwrap import dedent

import pytest
from django.core.management import call_command

PATIENTS = """
    patient_id,given_name,family_name,birth_date,sex
    007,Zoë,Okafor,1970-05-17,female
    008,Tom,Reyes,1981-11-02,male
"""


@pytest.fixture(autouse=True)
def own_uploads(settings, tmp_path):
    """Import numbers repeat from test to test, and so would their folders."""
    settings.MEDIA_ROOT = tmp_path / "uploads"


@pytest.fixture
def folder(tmp_path):
    """Writes files, given by name, into a new folder. A name with no suffix is a CSV file."""
    numbers = count()

    def write(files, *, days_old=0):
        root = tmp_path / f"extract{next(numbers)}"
        for name, content in files.items():
            path = root / (name if "." in name else f"{name}.csv")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else dedent(content).lstrip("\n").encode())
            os.utime(path, (time.time() - days_old * 86400,) * 2)
        return root

    return write


@pytest.fixture
def load(folder):
    """Runs `import_records` on files given as for `folder`, and returns what it prints."""

    def run(files, *options, team="North", days_old=0):
        printed, path = io.StringIO(), folder(files, days_old=days_old)
        call_command("import_records", path, *options, team=team, stdout=printed, stderr=io.StringIO())
        return json.loads(printed.getvalue())

    return run


@pytest.fixture
def two_patients(load, team):
    load({"patients": PATIENTS})
