"""The demo's accounts. They are named by role, and share one generated password."""

from django.contrib.auth.hashers import make_password
from django.utils.text import slugify

from clinic_app.accounts.models import Team, User
from clinic_app.accounts.services import end_access

MAIN_USERNAMES = {
    "demo-clinician": "clinician in all three teams",
    "demo-expert": "labels notes, validates and retrains the models",
    "demo-expert-2": "the other half of a double labelling",
    "demo-researcher": "sees no names or notes",
    "demo-admin": "users, teams and the audit log",
}
KEYWORKERS_A_TEAM = 3


def create_staff(teams: list[Team], password: str) -> dict[str, list[User]]:
    """Returns each team's keyworkers, by the team's name."""
    hashed = make_password(password)

    def create(username: str, name: str, role: str, member_of: list[Team]) -> User:
        user = User.objects.create(
            username=username, name=name, password=hashed, synthetic=True, **{f"is_{role}": True}
        )
        user.teams.set(member_of)
        return user

    clinician = create("demo-clinician", "Demo clinician", "clinician", teams)
    create("demo-expert", "Demo expert", "expert", teams)
    create("demo-expert-2", "Second demo expert", "expert", teams)
    create("demo-researcher", "Demo researcher", "researcher", teams)
    create("demo-admin", "Demo administrator", "administrator", [])
    keyworkers = {}
    for team in teams:
        prefix = f"demo-{slugify(team.name)}"
        team.duty_clinician = create(f"{prefix}-duty", f"{team.name} duty", "clinician", [team])
        team.save()
        keyworkers[team.name] = [clinician] + [
            create(f"{prefix}-{n}", f"{team.name} keyworker {n}", "clinician", [team])
            for n in range(1, KEYWORKERS_A_TEAM + 1)
        ]
    return keyworkers


def open_demo_accounts(password: str) -> None:
    """Makes the printed sign-in details true again, whatever was done to the accounts since."""
    staff = User.objects.filter(synthetic=True)
    if not staff.filter(is_active=True).exists():
        staff.update(is_active=True)
    main = staff.filter(username__in=MAIN_USERNAMES)
    main.update(is_active=True, must_change_password=False)
    for user in main:
        if not user.check_password(password):
            user.set_password(password)
            user.save(update_fields=["password"])


def close_demo_accounts() -> None:
    end_access(User.objects.filter(synthetic=True, is_active=True))
