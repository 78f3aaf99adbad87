"""Clinicians, experts and patients at work over HTTP, and a ledger of what the site told them was saved."""

import html
import json
import random
import re
import threading
import time
import uuid
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, suppress
from datetime import UTC, datetime

import requests

from tests.journeys.live import wait_for

KINDS = ("notes", "corrections", "labels", "answers")


class Refused(Exception):
    pass


class Traffic(AbstractContextManager):
    def __init__(self, clinic, writers, pause=0.2):
        self.clinic, self.pause = clinic, pause
        self.saved, self.refusals, self.seconds = defaultdict(list), [], []
        self.stopping, self.threads = threading.Event(), ThreadPoolExecutor(writers)
        self.running = [self.threads.submit(Writer(self, *each).work) for each in clinic.writers[:writers]]

    def __exit__(self, *_):
        self.stopping.set()
        self.threads.shutdown()
        self.is_sound()

    def is_sound(self):
        return all(not each.done() or each.result() is None for each in self.running)

    def until_more_is_saved(self, kinds=KINDS, count=1):
        goals = {kind: len(self.saved[kind]) + count for kind in kinds}
        wait_for(lambda: self.is_sound() and all(len(self.saved[kind]) >= n for kind, n in goals.items()))

    def until_told(self, words):
        start = len(self.refusals)
        wait_for(lambda: self.is_sound() and any(words in each for each in self.refusals[start:]))

    def assert_nothing_was_lost(self):
        """Returns the figures."""
        query = self.clinic.query
        notes = query("SELECT note_id, text FROM records_revision")
        corrections = query("SELECT correction_id, note_id FROM analysis_finding")
        answers = query("SELECT id, CAST(reported AS text) FROM screening_questionnaire")
        sheets = query("SELECT item_id, CAST(spans AS text) FROM annotation_sheet")
        stored = {
            "notes": set(notes),
            "corrections": set(corrections),
            "labels": {(item, *span) for item, spans in sheets for span in json.loads(spans)},
            "answers": {(pk, *answer) for pk, given in answers for answer in json.loads(given).items()},
        }
        for kind in KINDS:
            assert set(self.saved[kind]) <= stored[kind], kind
        typed = [text for _, text in notes if "Reference" in text]
        assert len(typed) == len(set(typed)), "A note that was sent again was stored twice."
        return {kind: len(self.saved[kind]) for kind in KINDS} | {"told": dict(Counter(self.refusals))}


class Writer:
    def __init__(self, traffic, patient, item, token, session):
        self.traffic, self.patient, self.saved = traffic, patient, traffic.saved
        self.api = requests.Session()
        self.api.headers["Authorization"] = f"Bearer {token}"
        self.item, self.browser = item, browser_with(session)
        self.unsent, self.uncorrected = None, []

    def work(self):
        while not self.traffic.stopping.wait(self.traffic.pause):
            for step in (self.write_note, self.correct, self.label, self.answer):
                with suppress(Refused):
                    step()

    def send(self, client, method, url, **options):
        started = time.perf_counter()
        url = self.traffic.clinic.url + url if url.startswith("/") else url
        response = client.request(method, url, headers={"Connection": "close"}, timeout=90, **options)
        self.traffic.seconds.append(time.perf_counter() - started)
        if not response.ok:
            heading = re.search(r'(?:<h1>|"detail": ?")([^<".]*)', html.unescape(response.text))
            self.traffic.refusals.append(f"{response.status_code} {heading[1] if heading else response.text}")
            raise Refused
        return response

    def write_note(self):
        """One that was refused is sent again, as its writer would."""
        submission = self.unsent = self.unsent or str(uuid.uuid4())
        text = f"Reports low mood. Reports suicidal ideation.\nReference {submission}"
        today = str(datetime.now(UTC).astimezone().date())
        note = {"patient": self.patient, "date": today, "text": text, "submission": submission}
        pk = self.send(self.api, "POST", "/api/v1/notes", json=note).json()["id"]
        self.saved["notes"].append((pk, text))
        self.uncorrected.append(pk)
        self.unsent = None

    def correct(self):
        if not self.uncorrected:
            return
        note = self.send(self.api, "GET", f"/api/v1/notes/{self.uncorrected[0]}").json()
        if note["reading"] == "read":
            found = {name: note["findings"][0][name] for name in ("code", "start", "end")}
            seen = {name: note[name] for name in ("revision_number", "last_correction")}
            verdict = {"note": self.uncorrected.pop(0), "verdict": "confirmed", **found, **seen}
            made = self.send(self.api, "POST", "/api/v1/corrections", json=verdict).json()
            self.saved["corrections"].append((made["id"], note["id"]))

    def label(self):
        span = [*sorted(random.sample(range(45), 2)), "mood.depressed"]
        self.send(
            self.browser, "POST", f"/labelling/notes/{self.item}/save/", data={"add": json.dumps([span])}
        )
        self.saved["labels"].append((self.item, *span))

    def answer(self):
        issued = self.send(self.api, "POST", "/api/v1/questionnaires", json={"patient": self.patient}).json()
        with requests.Session() as phone:
            question = self.submit(phone, self.send(phone, "GET", issued["link"]))
            item, value = (value_of(name, question) for name in ("item", "value"))
            self.submit(phone, question, item=item, value=value, allow_redirects=False)
        self.saved["answers"].append((issued["id"], item, int(value)))

    def submit(self, client, page, allow_redirects=True, **fields):
        fields["csrfmiddlewaretoken"] = value_of("csrfmiddlewaretoken", page)
        return self.send(client, "POST", page.url, data=fields, allow_redirects=allow_redirects)


def browser_with(session):
    browser = requests.Session()
    browser.cookies.update({"sessionid": session, "csrftoken": "t" * 32})
    browser.headers["X-CSRFToken"] = "t" * 32
    return browser


def value_of(field, page):
    return re.search(rf'name="{field}" value="([^"]*)"', page.text)[1]
