import json
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError

from ml_engine.files import InputError
from ml_engine.files.decoding import read_lines
from ml_engine.screener import ScreenerError
from ml_engine.screener.formset import Audience, FormSet
from ml_engine.screener.ratings import read_people
from ml_engine.screener.simulation import simulate


class Command(BaseCommand):
    help = "Answers the forms from each row of a table and prints one JSON line a person. Needs no database."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")
        parser.add_argument("ratings", type=Path, metavar="RATINGS.csv")
        parser.add_argument("--form", type=Audience, choices=list(Audience), default=Audience.CLINICIAN)

    def handle(self, *, file: Path, ratings: Path, form: Audience, **options: Any) -> None:
        try:
            forms = FormSet.from_text("".join(read_lines(file)))
            people = read_people(ratings, forms.spans, diagnosed=False)
        except InputError as error:
            raise CommandError(error) from error
        except ScreenerError as error:
            raise CommandError(f"{file}: {error}") from error
        if form not in forms.stages:
            raise CommandError(f"{file}: It has no form for a {form}.")
        for person in people:
            self.stdout.write(json.dumps(simulate(forms, person, form)))
