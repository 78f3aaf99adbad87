"""Clinicians who use a running site over HTTP, for benchmarks.load."""

import html
import random
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count

import requests
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from clinic_app.accounts.models import Team, User
from clinic_app.records.models import Revision
from clinic_app.records.selectors import patients_visible_to

SAMPLE = 2000
CSRF_TOKEN = "t" * 32
WRITES_A_NOTE = 1 / 3
POLL = re.compile(r'hx-get="([^"]+)" hx-trigger="every (\d+)(m?s)"')
FULL_STOP = re.compile(r"\.(?=\s|$)")
serial = count(int(time.time()) % 100_000 * 1000)


class Failed(Exception):
    pass


def never_seen(text: str) -> str:
    """Numbers every sentence, as the reader would otherwise know it from an earlier note."""
    return FULL_STOP.sub(lambda _: f" (entry {next(serial)}).", text)


@dataclass
class Clinician:
    url: str
    session: requests.Session
    patients: list[tuple[int, int, str]]
    texts: list[str]
    chance: random.Random
    timings: list[tuple[str, float]] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)

    def request(self, name: str, path: str, form: dict[str, str] | None = None) -> requests.Response:
        """The time includes any redirect."""
        started = time.perf_counter()
        headers = {"Connection": "close"} | ({"HX-Request": "true"} if name == "poll" else {})
        try:
            method = "POST" if form else "GET"
            response = self.session.request(method, self.url + path, data=form, headers=headers, timeout=30)
            response.raise_for_status()
            if reverse("sign_in") in response.url:
                raise requests.RequestException("Signed out")
        except requests.RequestException as error:
            self.errors.append(f"{name}: {getattr(error.response, 'status_code', error)}")
            raise Failed from error
        finally:
            self.timings.append((name, time.perf_counter() - started))
        return response

    def see_a_patient(self) -> Iterator[requests.Response]:
        patient, note, family_name = self.chance.choice(self.patients)
        yield self.request("home", "/")
        yield self.request("search", f"/?q={family_name}")
        yield self.request("chart", reverse("chart", args=[patient]))
        yield self.request("note", reverse("note", args=[patient, note]))
        if self.chance.random() < WRITES_A_NOTE:
            yield self.request("note_form", reverse("add_note", args=[patient]))
            yield self.save_note(patient)
        else:
            yield self.request("crisis_list", reverse("crisis_list"))

    def save_note(self, patient: int) -> requests.Response:
        form = {
            "csrfmiddlewaretoken": CSRF_TOKEN,
            "seen_version": "1",
            "date": str(timezone.localdate()),
            "text": never_seen(self.chance.choice(self.texts)),
        }
        return self.request("save_note", reverse("add_note", args=[patient]), form)

    def look_at(self, page: requests.Response, seconds: float) -> None:
        """Meanwhile the page polls if it asks to, and reloads when it is told to."""
        until, poll = time.monotonic() + seconds, POLL.search(page.text)
        while (
            poll and time.monotonic() + (interval := int(poll[2]) / (1000 if poll[3] == "ms" else 1)) < until
        ):
            time.sleep(interval)
            if "HX-Refresh" in self.request("poll", html.unescape(poll[1])).headers:
                poll = POLL.search(self.request("reload", page.url.removeprefix(self.url)).text)
        time.sleep(max(until - time.monotonic(), 0))


def sign_in(number: int, port: int) -> list[Clinician]:
    teams = list(Team.objects.filter(synthetic=True))
    texts = list(Revision.objects.order_by("pk").values_list("text", flat=True)[:SAMPLE])
    caseloads: dict[Team, list[tuple[int, int, str]]] = {}
    staff = []
    for n in range(number):
        team, account = teams[n % len(teams)], {"name": f"Load {n}", "is_clinician": True, "is_active": True}
        user, _ = User.objects.update_or_create(account, username=f"load-{n}", synthetic=True)
        user.teams.set([team])
        if team not in caseloads:
            visible = patients_visible_to(user).exclude(latest_note=None).order_by("?")
            caseloads[team] = list(visible.values_list("pk", "latest_note", "family_name")[:SAMPLE])
        client, session = Client(), requests.Session()
        client.force_login(user)
        for name, value in {"sessionid": client.cookies["sessionid"].value, "csrftoken": CSRF_TOKEN}.items():
            session.cookies.set(name, value, domain="127.0.0.1")
        staff.append(Clinician(f"http://127.0.0.1:{port}", session, caseloads[team], texts, random.Random(n)))
    return staff
