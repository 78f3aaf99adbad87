import pytest

from clinic_app.jobs.models import Job
from tests.builders import write_note


@pytest.fixture
def unread_notes(patient):
    """A note in each state but read. Ask for it after any fixture that runs the jobs."""
    scan = write_note(patient, "A scanned letter.", has_no_text=True)
    failed = write_note(patient, "Reports suicidal ideation.", read=False)
    Job.objects.update(failed=True)
    waiting = write_note(patient, "Reports suicidal ideation.", read=False)
    return {"unreadable": scan, "failed": failed, "waiting": waiting}
