from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand, CommandError

from clinic_app.accounts.models import User
from clinic_app.annotation.scope import projects_known_to
from clinic_app.core.errors import Refusal


class ExpertCommand(BaseCommand):
    """Acts as an expert, so that teams, blinding and the audit log hold as they do on the pages."""

    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--user", required=True, help="The username of an expert.")

    def handle(self, *, user: str, project: int | None, **options: Any) -> None:
        if not (actor := User.objects.filter(username=user.lower(), is_expert=True, is_active=True).first()):
            raise CommandError(f"There is no active expert called {user}.")
        projects = projects_known_to(actor).in_bulk()
        if project is not None and project not in projects:
            there_are = "; ".join(f"{pk} {each}" for pk, each in projects.items()) or "none"
            raise CommandError(f"There is no project {project}. There are: {there_are}.")
        try:
            self.act(actor, projects.get(project), options)
        except (Refusal, OSError) as refusal:
            raise CommandError(refusal) from refusal

    def act(self, actor: User, project: Any, options: dict[str, Any]) -> None:
        raise NotImplementedError
