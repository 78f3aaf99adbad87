from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand, CommandError

from clinic_app.accounts.models import User
from clinic_app.accounts.services import reset_sign_in


class Command(BaseCommand):
    help = "For a locked-out sole administrator: forgets their authenticator and prints a new password."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username")

    def handle(self, *, username: str, **options: Any) -> None:
        if not (user := User.objects.filter(username=username.lower(), is_active=True).first()):
            raise CommandError(f"No active account has the username {username}.")
        password = reset_sign_in(actor=None, user=user)
        self.stderr.write("They set up an authenticator when they sign in with:", style_func=str)
        self.stdout.write(password)
