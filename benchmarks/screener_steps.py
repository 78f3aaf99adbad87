"""Times the questionnaire's pages in the clinic that benchmarks.pages built.

    python -m benchmarks.screener_steps

A step is an answer posted and the next question shown, through all of Django, without a network.
"""

import json
import random
import re
import statistics
import time
from collections import defaultdict
from typing import Any

from django.test import Client
from django.urls import reverse

from clinic_app.config.cli import set_up_django

SESSIONS = 30
HOST = {"host": "127.0.0.1"}

times: dict[str, list[float]] = defaultdict(list)


def timed(name: str, client: Client, url: str, fields: dict[str, Any] | None = None) -> Any:
    started = time.perf_counter()
    page = client.get(url) if fields is None else client.post(url, fields, follow=True)
    times[name].append(time.perf_counter() - started)
    if page.status_code != 200:
        raise SystemExit(f"{name} answered {page.status_code}.")
    return page


def complete(name: str, client: Client, page: Any, chance: random.Random) -> None:
    while item := re.search(r'name="item" value="(\w+)"', page.text):
        levels = re.findall(r'name="value" value="(\d+)" required(?! class)', page.text)
        fields = {"item": item[1], "value": levels[0] if item[1] == "safety" else chance.choice(levels)}
        page = timed(name, client, page.request["PATH_INFO"], fields)
    timed(name, client, page.request["PATH_INFO"], {"finish": 1})


def main() -> None:
    set_up_django()
    from clinic_app.accounts.models import User
    from clinic_app.records.models import Patient
    from clinic_app.records.selectors import patients_visible_to
    from clinic_app.screening.services import issue_link
    from clinic_app.screening.setup import set_demo_contacts

    set_demo_contacts()
    clinician, chance = User.objects.get(username="demo-clinician"), random.Random(0)
    browser = Client(headers=HOST)
    browser.force_login(clinician)
    for patient in patients_visible_to(clinician).filter(death_date=None)[:SESSIONS]:
        first = browser.post(reverse("start_questionnaire", args=[patient.pk]), follow=True)
        complete("clinician_step", browser, first, chance)
        questionnaire, secret = issue_link(actor=clinician, patient=patient, days=1)
        phone, link = Client(headers=HOST), reverse("patient_link", args=[secret])
        timed("patient_step", phone, link)
        complete("patient_step", phone, timed("patient_step", phone, link, {}), chance)
        timed("result", browser, reverse("questionnaire", args=[patient.pk, questionnaire.pk]))
        timed("waiting_list", browser, reverse("outstanding_questionnaires"))
        timed("report", browser, reverse("questionnaire_report"))
    p95 = {name: round(1000 * statistics.quantiles(each, n=20)[-1], 1) for name, each in times.items()}
    print(json.dumps({"patients": Patient.objects.count(), "p95_ms": p95}))


if __name__ == "__main__":
    main()
