"""A running clinic whose database notes each reading and each tick, so that doubles can be counted."""

from contextlib import suppress
from secrets import token_hex

import requests

from tests.journeys.live import Site, free_port, wait_for

WRITERS = 10
SET_UP = f"""
from clinic_app.accounts.tokens import issue_token
from tests.label_builders import Item, make_project
team = make_team("North")
Setup.objects.create(synthetic=False, crisis_contacts="Night line: [01632 960 999]")
result = []
for n in range({WRITERS}):
    user = User.objects.create(username=f"writer{{n}}", is_clinician=True, is_expert=True)
    user.teams.add(team)
    session = signed_in(user).cookies["sessionid"].value
    patient = make_patient(team)
    note = write_note(patient, "Reports low mood. Came by bus with a neighbour.", days=100, read=False)
    item = Item.objects.create(project=make_project(user), revision=note.current_revision())
    item.sheets.create(labeller=user)
    result.append((patient.pk, item.pk, issue_token(actor=user, name="faults", days=1), session))
"""
WATCHED = {
    "reading_stored": ("INSERT", "analysis_reading", "true", "NEW.revision_id"),
    "reading_replaced": ("UPDATE", "analysis_reading", "true", "NEW.revision_id"),
    "tick": ("INSERT", "jobs_job", "NEW.kind = 'crisis_work_due'", "NEW.created_at"),
}


class Clinic(Site):
    def open(self, lanes=("notes", "long")):
        self.env["MINDCHART_METRICS_TOKEN"] = token_hex(32)
        self.writers = self.run(SET_UP)
        self.watch()
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        self.web = self.spawn("serve", f"--port={port}")
        self.workers = {}
        for lane in lanes:
            self.start_worker(lane)
        wait_for(lambda: self.health() is not None and self.count("jobs_worker") == len(lanes))
        return self

    def start_worker(self, lane):
        self.workers[lane] = self.spawn("worker", f"--lane={lane}")

    def watch(self):
        for name, (change, table, condition, value) in WATCHED.items():
            self.query(f"CREATE TABLE seen_{name} (value text)")
            body = f"BEGIN INSERT INTO seen_{name} VALUES ({value});"
            trigger = f"CREATE TRIGGER {name} AFTER {change} ON {table} FOR EACH ROW WHEN ({condition})"
            if self.env.get("DATABASE_URL"):
                self.query(
                    f"CREATE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql AS $${body} RETURN NEW; END$$"
                )
                self.query(f"{trigger} EXECUTE FUNCTION {name}()")
            else:
                self.query(f"{trigger} {body} END")

    def health(self):
        headers = {"Authorization": f"Bearer {self.env['MINDCHART_METRICS_TOKEN']}"}
        with suppress(requests.ConnectionError):
            return requests.get(f"{self.url}/healthz/details", headers=headers).text

    def end_leases(self):
        """Saves a test the 15 seconds after which a dead worker's jobs are taken over."""
        self.query("UPDATE jobs_job SET due_at = created_at")

    def assert_every_note_is_read_once(self, seconds=120):
        wait_for(lambda: not self.count("jobs_job WHERE kind = 'read_note' AND NOT failed"), seconds)
        notes = self.count("records_note")
        assert self.count("jobs_job WHERE failed") == 0
        assert (self.count("seen_reading_stored"), self.count("seen_reading_replaced")) == (notes, 0)
        assert self.count("analysis_summary") == notes
        # Every note that is written here has this finding once, and every recent one a disclosure.
        low_mood = "analysis_finding WHERE code = 'mood.depressed'"
        assert self.query(f"SELECT count(*), count(DISTINCT note_id) FROM {low_mood}") == [(notes, notes)]
        recent = self.count("records_note WHERE submission IS NOT NULL")
        assert self.count("alerts_disclosure WHERE note_id IS NOT NULL") == recent
        return notes
