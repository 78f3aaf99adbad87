"""Measures crisis prediction. Each part prints one JSON object.

python -m benchmarks.crisis dates           # the stored records, at several test dates and seeds
python -m benchmarks.crisis sites           # all eight variants across two synthetic sites
python -m benchmarks.crisis table           # structured features for five million patient-weeks
python -m benchmarks.crisis lists 100000    # builds a site in the empty database, and freezes its lists
"""

import argparse
import json
import resource
import sys
import time
from dataclasses import replace
from datetime import date
from typing import Any

import numpy as np
from django.core.management import call_command
from django.db import connection
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from benchmarks.timing import timed
from clinic_app.config.cli import set_up_django
from ml_engine.crisis.calendar import day_of
from ml_engine.crisis.catalogue import FEATURES, named_in
from ml_engine.crisis.definition import DEFAULT
from ml_engine.crisis.events import Events
from ml_engine.crisis.features import feature_table
from ml_engine.crisis.histories import Histories
from ml_engine.crisis.modelfile import Model, read_model
from ml_engine.crisis.periods import split
from ml_engine.crisis.report import Report
from ml_engine.crisis.study import Study, Trainer, run_study
from ml_engine.crisis.training import Choice, fit
from ml_engine.crisis.variants import BASELINE, EXTENDED, RETRAINED, STRUCTURED, TRANSFERRED
from ml_engine.crisis.weeks import Weeks, labelled_weeks
from ml_engine.synthetic.sites import COMMUNITY, HOSPITAL, Profile, generate_site

Figures = dict[str, Any]
TODAY = day_of(date(2026, 1, 5))


def areas(study: Study) -> Figures:
    models = Report(study).summary()["models"]
    return {
        name: [round(figures[each], 3) for each in ("auroc", "auprc")] for name, figures in models.items()
    }


def synthetic_site(profile: Profile, patients: int, weeks: int, seed: int) -> tuple[Histories, Weeks]:
    events = Events(generate_site(profile, patients, weeks, TODAY, seed), DEFAULT)
    return Histories(events), labelled_weeks(events, TODAY)


def dates(options: argparse.Namespace) -> Figures:
    set_up_django()
    from clinic_app.crisis.loading import load_histories

    histories = load_histories(synthetic=False, definition=DEFAULT, concepts_since=None)
    weeks = labelled_weeks(histories.events, day_of(timezone.localdate()))
    results = {}
    for year in options.years:
        test_from = day_of(date(year, 1, 1))
        runs = [
            areas(run_study(histories, weeks, test_from=test_from, variants=[STRUCTURED], seed=seed))
            for seed in range(options.seeds)
        ]
        results[str(year)] = {BASELINE: runs[0][BASELINE], STRUCTURED: [run[STRUCTURED] for run in runs]}
    return results


def sites(options: argparse.Namespace) -> Figures:
    """Each site gets the other's portable model, through its file."""
    both = {
        "community": synthetic_site(COMMUNITY, 1500, 156, 1),
        "inpatient_only": synthetic_site(HOSPITAL, 1500, 156, 2),
    }
    files = [run_study(*site, variants=[RETRAINED]).models[RETRAINED].to_bytes() for site in both.values()]
    results: Figures = {"synthetic": True}
    for (name, (histories, weeks)), file in zip(both.items(), files[::-1], strict=True):
        shuffled = replace(weeks, target=np.random.default_rng(0).permutation(weeks.target))
        for key, outcomes, rounds in ((name, weeks, 50), (f"{name}_shuffled", shuffled, 5)):
            print(f"Training at {key}...", file=sys.stderr)
            results[key] = areas(run_study(histories, outcomes, other=read_model(file), rounds=rounds))
    return results


def table(options: argparse.Namespace) -> Figures:
    """From the records to the finished table. The memory includes making the records."""
    records = generate_site(COMMUNITY, 54_000, 104, TODAY)
    shape: list[int] = []

    def build() -> None:
        events = Events(records, DEFAULT)
        rows = labelled_weeks(events, TODAY).rows[: options.rows]
        shape.extend(feature_table(Histories(events), rows, named_in(*EXTENDED)).shape)

    timing = timed(build)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return {"rows": shape[0], "features": shape[1], **timing, "peak_gb": round(peak / 1e9, 2)}


def largest_model() -> Model:
    """The slowest that a search could choose: every feature, and the deepest trees."""
    histories, weeks = synthetic_site(COMMUNITY, 3000, 156, 1)
    trainer = Trainer(Study(histories, weeks, split(weeks)), rounds=0, seed=0)
    words = trainer.vocabulary
    names = [*FEATURES, *(words.feature_names() if words else [])]
    return fit("full", trainer.sample(names, words), Choice({"max_depth": 4, "eta": 0.06}, names), words)


def lists(options: argparse.Namespace) -> Figures:
    """From the database to frozen lists with everyone's reasons: the baseline, then the fullest model."""
    set_up_django()
    from benchmarks.crisis_site import store_site
    from clinic_app.accounts.models import Team, User
    from clinic_app.crisis import freezing, selectors, services, store
    from clinic_app.records.models import Patient
    from clinic_app.registry.services import activate

    call_command("migrate", verbosity=0)
    if Patient.objects.filter(synthetic=False).exists() or Patient.objects.exists() != options.reuse:
        sys.exit("The database must be empty or, with --reuse, hold an earlier run's site.")
    teams = [Team.objects.get_or_create(name=f"Team {n}", synthetic=True)[0] for n in range(options.teams)]
    if not options.reuse:
        print("Building the site...", file=sys.stderr)
        store_site(generate_site(COMMUNITY, options.patients, 104, day_of(timezone.localdate())), teams)
        with connection.cursor() as cursor:
            cursor.execute("VACUUM ANALYZE" if connection.vendor == "postgresql" else "ANALYZE")
    model = largest_model()
    results: Figures = {"patients": Patient.objects.count(), "features": len(model.features)}
    expert = User.objects.get_or_create(username="modeller", is_expert=True, synthetic=True)[0]
    # Kept as another site's, which may be used untested.
    fullest = store.keep(replace(model, synthetic=True), TRANSFERRED)
    for name, version in ((BASELINE, None), ("full", fullest)):
        if version != selectors.site_of(synthetic=True).model:
            activate(actor=expert, kind=fullest.kind, version=version)
        for team in teams:
            services.request_list(actor=None, team=team)
        results[name] = timed(lambda: freezing.freeze_requested(synthetic=True))

    user = User.objects.get_or_create(username="timing", is_clinician=True, synthetic=True)[0]
    user.teams.set(teams)
    client, latest = Client(headers={"host": "127.0.0.1"}), selectors.frozen_lists()[0]
    client.force_login(user)
    caseload, patient = (
        reverse("crisis_caseload", args=[latest.pk]),
        selectors.listed_in(latest)[0].patient_id,
    )
    pages = {
        "list": reverse("crisis_dated", args=[latest.pk]),
        "caseload": caseload,
        "search": f"{caseload}?q=s0001",
        "review": reverse("crisis_review", args=[patient, latest.pk]),
    }
    return results | {"pages_ms": {name: median_ms(client, url) for name, url in pages.items()}}


def median_ms(client: Client, url: str) -> Figures:
    times = []
    for _ in range(15):
        wall, cpu = time.perf_counter(), time.process_time()
        if (status := client.get(url).status_code) != 200:
            sys.exit(f"{url} answered {status}.")
        times.append((time.perf_counter() - wall, time.process_time() - cpu))
    return dict(zip(("wall", "cpu"), (1000 * np.median(times, axis=0)).round().tolist(), strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(required=True)
    parts = {}
    for part in (dates, sites, table, lists):
        parts[part] = commands.add_parser(part.__name__)
        parts[part].set_defaults(run=part)
    parts[dates].add_argument("--years", type=int, nargs="+", default=[1967, 1970, 1973, 1976, 1979])
    parts[dates].add_argument("--seeds", type=int, default=4)
    parts[table].add_argument("--rows", type=int, default=5_000_000)
    parts[lists].add_argument("patients", type=int)
    parts[lists].add_argument("--teams", type=int, default=3)
    parts[lists].add_argument("--reuse", action="store_true", help="Time the site that an earlier run built.")
    options = parser.parse_args()
    print(json.dumps(options.run(options)))


if __name__ == "__main__":
    main()
