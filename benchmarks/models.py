"""Times validating, retraining and activating the reader.

    python -m benchmarks.models --patients 5000

It builds a synthetic clinic as `benchmarks.pages` does. The test set's labels are the reader's own findings,
so this measures time and says nothing of accuracy.
"""

import argparse
import json
import secrets
from typing import Any

from django.core.management import call_command
from django.db import connection
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from benchmarks.pages import p95_ms
from benchmarks.timing import timed
from clinic_app.config.cli import set_up_django

TEST_NOTES, TRAINING_NOTES = 200, 20


def label(expert: Any, notes: Any, **project: Any) -> None:
    from clinic_app.annotation.labels import label_of
    from clinic_app.annotation.models import Item, Project, Sheet

    made = Project.objects.create(name="Timing", synthetic=True, created_by=expert, **project)
    for note in notes:
        spans = [[f.start, f.end, label_of(f.code, f.assertion)] for f in note.findings.filter(value=None)]
        item = Item.objects.create(project=made, revision=note.current_revision(), state=Item.State.SETTLED)
        Sheet.objects.create(
            item=item, labeller=expert, spans=spans, is_final=True, finished_at=timezone.now()
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--patients", type=int, required=True)
    parser.add_argument("--reuse", action="store_true", help="Use the clinic that benchmarks.pages built.")
    options = parser.parse_args()
    set_up_django()
    from benchmarks.large_clinic import build, run_jobs
    from clinic_app.accounts.models import User
    from clinic_app.analysis.rereading import notes_left, queue_outdated
    from clinic_app.annotation.datasets import held_out_patient_ids
    from clinic_app.annotation.scope import patients_labelled_by
    from clinic_app.jobs.models import Lane
    from clinic_app.records.models import Note
    from clinic_app.registry.models import Kind, ModelVersion
    from clinic_app.registry.services import activate
    from clinic_app.validation import services
    from clinic_app.validation.models import Measurement

    call_command("migrate", verbosity=0)
    if not options.reuse:
        build(options.patients, secrets.token_urlsafe())
    expert = User.objects.get(username="demo-expert")
    latest = patients_labelled_by(expert).exclude(pk__in=held_out_patient_ids(True)).values("latest_note")
    notes = list(
        Note.objects.filter(pk__in=latest, revisions__labelling_item=None).order_by("pk")[
            : TEST_NOTES + TRAINING_NOTES
        ]
    )
    label(expert, notes[TRAINING_NOTES:], purpose="test", frozen_at=timezone.now())
    label(expert, notes[:TRAINING_NOTES])
    connection.cursor().execute("ANALYZE")

    services.request_due_measuring()
    results: dict[str, Any] = {"measure": timed(lambda: run_jobs(Lane.TRAINING))}
    services.request_retraining(actor=expert, method=services.QUICK)
    results["quick_update_and_compare"] = timed(lambda: run_jobs(Lane.TRAINING))
    version, client = ModelVersion.objects.get(kind=Kind.READER), Client(SERVER_NAME="localhost")
    client.force_login(expert)
    measurement = Measurement.objects.latest("pk")
    pages = {
        "validation": reverse("validation"),
        "sentences": reverse("measured_sentences", args=[measurement.pk], query={"outcome": "right"}),
        "compare": reverse("model_version", args=[version.pk]),
        "note": reverse("note", args=[notes[0].patient_id, notes[0].pk]),
    }
    results["p95_ms"] = {name: p95_ms(client, url.__str__) for name, url in pages.items()}
    activate(actor=expert, kind=Kind.READER, version=version, reason="Timing")
    results["queue_rereading"] = timed(lambda: queue_outdated(True)) | {"notes": notes_left(True)}
    print(json.dumps(results, indent=1))


if __name__ == "__main__":
    main()
