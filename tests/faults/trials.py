"""Each trial brings about one fault while people work, checks that nothing was lost, and returns figures."""

import os
import random
import resource
import shutil
import statistics
import sys
import time
from contextlib import contextmanager
from datetime import datetime
from itertools import pairwise
from pathlib import Path

import requests

from clinic_app.core.outages import NO_DATABASE, NO_ROOM
from tests.faults.clinic import WRITERS
from tests.faults.traffic import Traffic, browser_with
from tests.journeys.live import ROOT, kill, wait_for

HELD_NOTES = "jobs_job WHERE kind = 'read_note' AND attempts > 0"
ROWS_LOADED = "SELECT rows_done FROM exchange_import WHERE rows_in_all IS NOT NULL AND state = 'importing'"
BEAT_SECONDS = 15


def outcome(clinic, traffic, **figures):
    clinic.assert_every_note_is_read_once()
    return traffic.assert_nothing_was_lost() | figures


def many_writers(clinic, rounds):
    with Traffic(clinic, WRITERS, pause=0) as traffic:
        for _ in range(rounds):
            traffic.until_more_is_saved(count=WRITERS)
    assert traffic.refusals == []
    p95, longest = statistics.quantiles(traffic.seconds, n=20)[-1], max(traffic.seconds)
    return outcome(clinic, traffic, p95_seconds=round(p95, 2), longest_seconds=round(longest, 2))


def killed_workers(clinic, times, rows, wait_for_leases):
    """Kills the importing worker and the reading worker `times` each, at work on the same import."""
    chance, in_batch, before = random.Random(0), 0, clinic.count("records_note WHERE submission IS NULL")
    queue_import(clinic, rows)

    def held():
        return set(clinic.query(f"SELECT id, attempts FROM {HELD_NOTES}"))

    def loaded():
        return sum(row[0] for row in clinic.query(ROWS_LOADED))

    def kill_soon(lane):
        time.sleep(chance.uniform(0, 0.05))
        kill(clinic.workers[lane])

    with Traffic(clinic, 1, pause=1) as traffic:
        for _ in range(times):
            so_far = loaded()
            wait_for(lambda so_far=so_far: loaded() > so_far)
            kill_soon("long")
            assert loaded(), "The import ended before the kills did. Give it more rows."
            orphans = held()
            wait_for(lambda orphans=orphans: held() - orphans)
            kill_soon("notes")
            in_batch += bool(held() - orphans)
            if not wait_for_leases:
                clinic.end_leases()
            clinic.start_worker("long"), clinic.start_worker("notes")
        wait_for(lambda: not clinic.count("exchange_import WHERE state <> 'done'"), 900)
    clinic.assert_every_note_is_read_once(900)
    assert (clinic.count("records_note WHERE submission IS NULL") - before, traffic.refusals) == (rows, [])
    return outcome(clinic, traffic, kills_in_import=times, kills_in_batch=in_batch, imported=rows)


def queue_import(clinic, rows):
    extract = clinic.folder / "extract"
    extract.mkdir()
    (extract / "patients.csv").write_text("patient_id\n" + "".join(f"p{n}\n" for n in range(100)))
    lines = "".join(f"n{n},p{n % 100},2020-01-01,Reports low mood.\n" for n in range(rows))
    (extract / "notes.csv").write_text(f"note_id,patient_id,date,text\n{lines}")
    clinic.run(f"""
        from pathlib import Path
        from clinic_app.exchange.services import Options, import_paths, queue
        queue(import_paths(options=Options(team="North"), paths=[Path("{extract}")]))
    """)


def restarted_postgres(clinic, postgres, times, seconds_down):
    with Traffic(clinic, 3) as traffic:
        for _ in range(times):
            traffic.until_more_is_saved()
            postgres.crash()
            traffic.until_told(f"503 {NO_DATABASE}")
            assert requests.get(f"{clinic.url}/healthz").status_code == 503
            assert_typed_note_comes_back(clinic, NO_DATABASE)
            time.sleep(seconds_down)
            postgres.start()
        traffic.until_more_is_saved()
    assert all(worker.poll() is None for worker in clinic.workers.values())
    return outcome(clinic, traffic, restarts=times)


def emptied_redis(clinic, redis, times):
    """It is emptied and then stopped, and the notes are read all the same."""
    with Traffic(clinic, 2) as traffic:
        for _ in range(times):
            redis.client.flushall()
            traffic.until_more_is_saved(["notes"])
        redis.crash()
        traffic.until_more_is_saved(["notes"])
    clinic.assert_every_note_is_read_once()
    assert "FAILED   broker" in clinic.manage("doctor").stdout
    redis.start()
    assert traffic.refusals == []
    return outcome(clinic, traffic, emptied=times)


def full_disk(clinic, filled, seconds_full, after=lambda: None):
    with Traffic(clinic, 3) as traffic:
        traffic.until_more_is_saved()
        with filled:
            traffic.until_told(f"503 {NO_ROOM}")
            time.sleep(seconds_full)
        after()
        traffic.until_more_is_saved()
    return outcome(clinic, traffic)


@contextmanager
def no_file_may_grow(clinic):
    """A full disk for the clinic's own processes alone, which needs no privilege."""
    children = Path(f"/proc/{clinic.web.pid}/task/{clinic.web.pid}/children").read_text().split()
    processes = [*map(int, children), *(worker.pid for worker in clinic.workers.values())]
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    for pid in processes:
        resource.prlimit(pid, resource.RLIMIT_FSIZE, (0, usual[1]))
    try:
        yield
        assert_typed_note_comes_back(clinic, "disk is full")
    finally:
        for pid in processes:
            resource.prlimit(pid, resource.RLIMIT_FSIZE, usual)


def assert_typed_note_comes_back(clinic, words):
    patient, *_, session = clinic.writers[-1]
    form = {"text": "An hour of writing.", "date": "2020-01-01", "seen_version": 1}
    page = browser_with(session).post(f"{clinic.url}/patients/{patient}/notes/new/", form)
    assert (page.status_code, words in page.text, form["text"] in page.text) == (503, True, True)


def corrupt_site_model(clinic, seconds_corrupt):
    """The reader in use is the site's own, and a file of it in storage is emptied and then put back."""
    stored = clinic.run("""
        from django.core.files.storage import default_storage
        from clinic_app.registry.services import register
        from ml_engine.reader import SHIPPED_MODEL
        version = register("reader", SHIPPED_MODEL, synthetic=False, method="A copy")
        result = default_storage.path(f"models/{version.files['gate.onnx']}")
        open(result, "w").close()
        Activation.objects.create(kind="reader", synthetic=False, number=1, version=version)
    """)
    with Traffic(clinic, 1, pause=0.5) as traffic:
        wait_for(lambda: "The file gate.onnx of model" in clinic.health())
        time.sleep(seconds_corrupt)
        wait_for(lambda: "Notes are not being read" in home_page(clinic))
    shutil.copy(ROOT / "ml_engine/reader/model/gate.onnx", stored)
    figures = outcome(clinic, traffic)
    assert "gate.onnx" not in clinic.health()
    return figures


def corrupt_shipped_model(clinic):
    """A worker is started from a copy of the program in which one byte of the model has changed."""
    copy = clinic.folder / "damaged"
    shutil.copytree(ROOT / "ml_engine", copy / "ml_engine")
    (copy / "clinic_app").symlink_to(ROOT / "clinic_app")
    with (copy / "ml_engine/reader/model/upper.onnx").open("r+b") as model:
        model.seek(1000)
        changed = bytes([model.read(1)[0] ^ 1])
        model.seek(-1, os.SEEK_CUR)
        model.write(changed)
    clinic.workers["notes"].terminate()
    clinic.workers["notes"].wait()
    with Traffic(clinic, 1, pause=0.5) as traffic:
        damaged = clinic.spawn("worker", program=[sys.executable, shutil.copy(ROOT / "manage.py", copy)])
        traffic.until_more_is_saved(["notes"])
        assert damaged.wait() == 1
        assert "upper.onnx does not match its hash" in clinic.health()
        wait_for(lambda: "Notes are not being read" in home_page(clinic))
    clinic.start_worker("notes")
    figures = outcome(clinic, traffic)
    assert "does not match" not in clinic.health()
    return figures


def home_page(clinic):
    return browser_with(clinic.writers[-1][-1]).get(clinic.url).text


def two_beats(clinic, since, intervals):
    """`since` is when both workers for long jobs were running, by time.monotonic."""
    time.sleep(max(0, since + intervals * BEAT_SECONDS + 1 - time.monotonic()))
    wait_for(lambda: clinic.count("seen_tick") >= intervals and not clinic.count("jobs_job"))
    ticks = sorted(datetime.fromisoformat(at) for (at,) in clinic.query("SELECT value FROM seen_tick"))
    assert all((later - earlier).total_seconds() > 0.75 * BEAT_SECONDS for earlier, later in pairwise(ticks))
    assert clinic.count("jobs_worker WHERE lane = 'long'") == 2
    assert clinic.count("crisis_crisislist") == clinic.count("accounts_team")
    return {
        "seconds": round(time.monotonic() - since),
        "scheduled_runs": len(ticks),
        "weekly_lists_a_team": 1,
    }


def assert_beat_goes_on(clinic):
    so_far = clinic.count("seen_tick")
    wait_for(lambda: clinic.count("seen_tick") > so_far + 1)
