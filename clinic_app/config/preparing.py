"""What is done once before the servers start, after an installation or an upgrade."""

from django.core.management import call_command

from clinic_app.accounts.services import first_administrator
from clinic_app.demo.staff import close_demo_accounts


def prepare_database() -> None:
    call_command("migrate", verbosity=0, skip_checks=True)
    call_command("clearsessions", skip_checks=True)


def prepare_clinic() -> str:
    """Closes the demo, and says how to sign in to the real clinic."""
    close_demo_accounts()
    if not (created := first_administrator()):
        return "Sign in with your own account."
    user, password = created
    return f"{credentials(user.username, password)}\n\nChoose your own password, then add a team."


def credentials(username: str, password: str) -> str:
    return f"  Username: {username}\n  Password: {password}"
