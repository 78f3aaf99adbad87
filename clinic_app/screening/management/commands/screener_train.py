from argparse import ArgumentParser
from dataclasses import replace
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError

from ml_engine.files import InputError
from ml_engine.files.decoding import read_lines
from ml_engine.screener import ScreenerError
from ml_engine.screener.bank import parse_bank, shipped_bank
from ml_engine.screener.formset import FormSet, Method
from ml_engine.screener.ratings import Person, read_people
from ml_engine.screener.training import train


class Command(BaseCommand):
    help = "Fits the questionnaire's forms to a table of ratings and diagnoses. Needs no database."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("ratings", type=Path, metavar="RATINGS.csv")
        parser.add_argument("--out", type=Path, required=True, metavar="FILE")
        parser.add_argument("--method", type=Method, choices=list(Method), default=Method.SEQUENTIAL)
        parser.add_argument("--bank", type=Path, help="An item bank to use in place of the shipped one.")
        parser.add_argument("--validate", action="store_true", help="Add the report's figures (slower).")
        parser.add_argument("--source", help="For the card: who was rated, and where.")
        parser.add_argument("--limit", action="append", default=[], help="For the card: a known limit.")
        comparison = parser.add_mutually_exclusive_group()
        comparison.add_argument("--comparison", help="For the card: what to call the mood-disorder group.")
        comparison.add_argument(
            "--psychotic-comparison", action="store_true", help="The mood-disorder group all had psychosis."
        )

    def handle(self, *, ratings: Path, out: Path, **options: Any) -> None:
        try:
            if out.exists() and out.samefile(ratings):
                raise CommandError("--out names the ratings file, which would be overwritten.")
            bank = parse_bank("".join(read_lines(options["bank"]))) if options["bank"] else shipped_bank()
            people = read_people(ratings, bank.spans, diagnosed=True)
            forms = train(
                people,
                bank,
                source=options["source"] or ratings.name,
                method=options["method"],
                psychotic_comparison=options["psychotic_comparison"],
            )
            comparison = options["comparison"] or forms.card.comparison
            forms = replace(forms, card=replace(forms.card, comparison=comparison, limits=options["limit"]))
            out.write_text((self.validate(forms, people) if options["validate"] else forms).to_text())
        except (InputError, ScreenerError) as error:
            raise CommandError(error) from error
        except OSError as error:
            raise CommandError(f"{error.filename}: {error.strerror}.") from error
        self.stderr.write(f"Fitted to {len(people)} people and {len(forms.spans)} items.", style_func=str)

    def validate(self, forms: FormSet, people: list[Person]) -> FormSet:
        # Imported here because scikit-learn takes longer to load than plain training takes to run.
        from ml_engine.screener.study import validated

        def report(done: int, total: int) -> None:
            self.stderr.write(f"Validating: {done + 1} of {total}", style_func=str)

        return validated(forms, people, report)
