"""Times every page that a link leads to, every API list, and the commands that read a whole clinic.

    python -m benchmarks.pages --patients 100000
    python -m benchmarks.everything

It uses the synthetic clinic that benchmarks.pages left in the configured database. Each role starts at its
home page and follows one link to each route. Run it at two sizes to see that no page's queries multiply.
"""

import argparse
import html
import json
import re
import statistics
import subprocess
import tempfile
import time
from collections import deque
from collections.abc import Iterator
from datetime import timedelta
from urllib.parse import urljoin, urlsplit

from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import Resolver404, resolve, reverse
from django.utils import timezone

from clinic_app.config.cli import set_up_django
from clinic_app.config.serving import PYTHON

REQUESTS = 3
ROLES = ("clinician", "expert", "researcher", "admin")
LINK = re.compile(r'<a\b[^>]*\bhref="([^"#]+)')
# Downloads grow with the clinic, and have benchmarks of their own.
DOWNLOADS = re.compile(r"\.(?:csv|xlsx|jsonl?)$")


def api_lists() -> list[str]:
    from clinic_app.api.urls import urlpatterns

    return [reverse(str(route.name)) for route in urlpatterns if not route.pattern.converters]


def route_of(url: str) -> str | None:
    path = urlsplit(url).path
    try:
        return None if DOWNLOADS.search(path) else resolve(path).url_name
    except Resolver404:
        return None


def walk(client: Client, timed: set[str | None]) -> Iterator[tuple[str, dict[str, float]]]:
    waiting, seen = deque(["/", *api_lists()]), set[str | None]([None])
    while waiting:
        url = waiting.popleft()
        if (route := route_of(url)) in seen:
            continue
        seen.add(route)
        response = client.get(url, follow=True)
        if response.status_code != 200 or response.streaming:
            continue
        if response["Content-Type"].startswith("text/html"):
            waiting += (urljoin(url, html.unescape(link)) for link in LINK.findall(response.text))
        if route not in timed:
            timed.add(route)
            yield str(route), cost_of(client, url)


def cost_of(client: Client, url: str) -> dict[str, float]:
    times = []
    for _ in range(REQUESTS):
        with CaptureQueriesContext(connection) as queries:
            started = time.perf_counter()
            client.get(url, follow=True)
            times.append(time.perf_counter() - started)
    return {"median_ms": round(1000 * statistics.median(times)), "queries": len(queries)}


def seconds_for(*command: str) -> float:
    started = time.perf_counter()
    done = subprocess.run([*PYTHON, "clinic_app", *command], capture_output=True, text=True, check=False)
    # With no worker running, the doctor rightly finds fault.
    if done.returncode and command[0] != "doctor":
        raise SystemExit(done.stderr)
    return round(time.perf_counter() - started, 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--long", action="store_true", help="Also time a backup and crisis_evaluate.")
    options = parser.parse_args()
    set_up_django()
    from clinic_app.accounts.models import User
    from clinic_app.accounts.tokens import issue_token

    pages: dict[str, dict[str, float]] = {}
    timed = set[str | None]()
    for role in ROLES:
        user = User.objects.get(username=f"demo-{role}")
        token = issue_token(actor=user, name="Benchmark", days=1)
        client = Client(headers={"host": "127.0.0.1", "authorization": f"Bearer {token}"})
        client.force_login(user)
        pages |= walk(client, timed)
    with tempfile.TemporaryDirectory() as folder:
        commands = [["doctor"], ["verify_audit"]]
        if options.long:
            half_a_year_ago = timezone.localdate() - timedelta(182)
            commands += [["backup", folder], ["crisis_evaluate", f"--test-from={half_a_year_ago}"]]
        seconds = {command[0]: seconds_for(*command) for command in commands}
    slowest_first = dict(sorted(pages.items(), key=lambda page: -page[1]["median_ms"]))
    print(json.dumps({"pages": slowest_first, "command_seconds": seconds}))


if __name__ == "__main__":
    main()
