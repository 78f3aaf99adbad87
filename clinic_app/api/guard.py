from collections.abc import Callable, Iterable
from typing import Any, cast

from rest_framework.permissions import SAFE_METHODS, BasePermission
from rest_framework.request import Request
from rest_framework.serializers import Serializer
from rest_framework.views import APIView

from clinic_app.accounts.models import User
from clinic_app.accounts.roles import Can
from clinic_app.audit import log as audit
from clinic_app.audit.models import Event


class HasAbility(BasePermission):
    message = "Your role does not allow this."

    def has_permission(self, request: Request, view: "GuardedView") -> bool:
        return isinstance(request.user, User) and view.ability_for(request.method) in request.user.abilities


class GuardedView(APIView):
    """The API's counterpart of `accounts.guard.guard`: a subclass names the ability that it needs."""

    ability: Can
    # What a change needs, if that is something else.
    write_ability: Can | None = None
    permission_classes = [HasAbility]

    @classmethod
    def as_view(cls, *args: Any, **options: Any) -> Callable[..., Any]:
        view = super().as_view(*args, **options)
        view.guard = cls.ability
        return view

    @classmethod
    def ability_for(cls, method: str) -> Can:
        return cls.write_ability if cls.write_ability and method not in SAFE_METHODS else cls.ability

    @property
    def actor(self) -> User:
        return cast(User, self.request.user)

    def body(self, kind: type[Serializer]) -> dict[str, Any]:
        serializer = kind(data=self.request.data)
        serializer.is_valid(raise_exception=True)
        return serializer.validated_data

    def audit_reads(self, event: Event, patient_ids: Iterable[int], **detail: Any) -> None:
        audit.record_reads(self.actor, event, patient_ids, via="api", **detail)
