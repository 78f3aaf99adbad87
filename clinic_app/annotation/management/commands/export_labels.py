from argparse import ArgumentParser
from typing import Any

from clinic_app.accounts.models import User
from clinic_app.annotation.exporting import exported_lines
from clinic_app.annotation.management.as_expert import ExpertCommand
from clinic_app.annotation.models import Project


class Command(ExpertCommand):
    help = "Prints a project's labels as JSON Lines, in the form that analyze writes."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--project", type=int, required=True, help="The number in the project's address.")
        parser.add_argument("--originals", action="store_true", help="Each person's labels, not the settled.")

    def act(self, actor: User, project: Project, options: dict[str, Any]) -> None:
        self.stdout.writelines(exported_lines(actor, project, originals=options["originals"]))
