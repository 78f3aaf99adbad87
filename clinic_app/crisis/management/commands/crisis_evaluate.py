import json
from argparse import ArgumentParser
from datetime import date
from typing import Any

from django.core.management import BaseCommand, CommandError

from clinic_app.audit import log as audit
from clinic_app.audit.models import Event
from clinic_app.crisis.models import Evaluation
from clinic_app.crisis.selectors import records_to, site_of
from clinic_app.crisis.store import imported_models
from clinic_app.crisis.training import report_on
from clinic_app.records.models import Patient
from ml_engine.crisis.periods import TooLittleData
from ml_engine.crisis.variants import STRUCTURED, VARIANTS


class Command(BaseCommand):
    help = "Trains on the records before a date, and measures each later week. Activates nothing."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--test-from", required=True, metavar="DATE", help="Such as 2025-01-01.")
        parser.add_argument(
            "--models",
            nargs="+",
            choices=[*VARIANTS, "all"],
            default=[STRUCTURED],
            help="Beside the baseline. Another site's model is the one imported last.",
        )

    def handle(self, *, test_from: str, models: list[str], **options: Any) -> None:
        try:
            first_day = date.fromisoformat(str(test_from))
        except ValueError as error:
            raise CommandError(f"--test-from takes a date such as 2025-01-01, not {test_from!r}.") from error
        if not Patient.objects.exists():
            raise CommandError("There are no records. Import some first.")
        # As on starting, the demo is used only where there is no real patient.
        site = site_of(synthetic=not Patient.objects.filter(synthetic=False).exists())
        unsaved = Evaluation(
            synthetic=site.synthetic,
            criteria=site.criteria,
            test_from=first_day,
            records_to=records_to(site.synthetic),
            other=imported_models(site).first(),
        )
        variants = list(VARIANTS) if "all" in models else models
        # Progress is for someone who is watching; a script gets one line if it is refused.
        announce = (lambda step: self.stderr.write(step, str)) if self.stderr.isatty() else str
        try:
            report = report_on(unsaved, variants, announce)
        except TooLittleData as error:
            raise CommandError(str(error)) from error
        audit.record(None, Event.MODEL_TRAINED, model="crisis", test_from=str(first_day), kept=False)
        self.stdout.write(json.dumps({"synthetic": site.synthetic} | report.summary()))
