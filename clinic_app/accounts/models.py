from functools import cached_property

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.core.validators import RegexValidator
from django.db import models
from django.db.models.functions import Lower
from django.utils.crypto import salted_hmac

from clinic_app.accounts.roles import ROLES, Can
from clinic_app.core.models import Versioned


class Team(Versioned):
    name = models.CharField(max_length=100)
    duty_clinician = models.ForeignKey(
        "User",
        models.PROTECT,
        null=True,
        blank=True,
        related_name="duty_teams",
        help_text="Receives overdue alerts, and those of patients with no keyworker.",
    )
    synthetic = models.BooleanField(default=False, editable=False)

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(Lower("name"), "synthetic", name="one_team_a_name")]

    def __str__(self) -> str:
        return self.name


class UserManager(BaseUserManager["User"]):
    def get_by_natural_key(self, username: str | None) -> "User":
        return self.get(username=(username or "").lower())


class User(AbstractBaseUser, Versioned):
    """`synthetic` users belong to the demo: they meet only synthetic teams, patients and colleagues."""

    username = models.CharField(
        max_length=100,
        unique=True,
        validators=[RegexValidator(r"^[\w.@+-]+\Z", "Use letters, digits and . @ + - _ only.")],
    )
    name = models.CharField("full name", max_length=150)
    is_clinician = models.BooleanField(
        "clinician", default=False, help_text="Keeps records, corrects findings and handles alerts."
    )
    is_expert = models.BooleanField("expert", default=False, help_text="Reads charts and corrects findings.")
    is_researcher = models.BooleanField("researcher", default=False, help_text="Sees no names or notes.")
    is_administrator = models.BooleanField(
        "administrator", default=False, help_text="Manages users and teams and reads the audit log."
    )
    teams = models.ManyToManyField(Team, blank=True, related_name="members")
    is_active = models.BooleanField(default=True)
    must_change_password = models.BooleanField(default=False)
    password_reset_at = models.DateTimeField(null=True, editable=False)
    times_deactivated = models.PositiveIntegerField(default=0)
    synthetic = models.BooleanField(default=False, editable=False)

    USERNAME_FIELD = "username"
    objects = UserManager()

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    @property
    def roles(self) -> list[str]:
        return [role for role in ROLES if getattr(self, f"is_{role}")]

    @property
    def abilities(self) -> set[Can]:
        return {Can.USE_ACCOUNT}.union(*(ROLES[role] for role in self.roles))

    @cached_property
    def team_ids(self) -> list[int]:
        return [team.pk for team in self.teams.all()]

    def _get_session_auth_hash(self, secret: str | None = None) -> str:
        # Counting deactivations keeps old sessions dead even if the account is reactivated.
        state = f"{self.password}:{self.times_deactivated}"
        return salted_hmac("mindchart.session", state, secret=secret, algorithm="sha256").hexdigest()


class ApiToken(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(auto_now_add=True)
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.name


class Authenticator(models.Model):
    """A user's second factor: an app that shows time-based codes, and recovery codes in case it is lost."""

    user = models.OneToOneField(User, models.CASCADE, related_name="authenticator")
    encrypted_secret = models.TextField()
    last_step = models.BigIntegerField(help_text="Of the last code accepted, so that none works twice.")
    recovery_digests = models.JSONField()
    set_up_at = models.DateTimeField(auto_now=True)

    def __str__(self) -> str:
        return f"Authenticator of {self.user}"


class SingleSignOnLink(models.Model):
    """Who a user is to the identity provider. Unlike a username, it is never given to someone else."""

    user = models.OneToOneField(User, models.CASCADE, related_name="single_sign_on")
    issuer = models.CharField(max_length=255)
    subject = models.CharField(max_length=255)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["issuer", "subject"], name="one_user_a_subject")]

    def __str__(self) -> str:
        return self.subject
