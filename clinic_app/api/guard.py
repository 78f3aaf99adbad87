from collections.abc import Callable
from typing import Any

from rest_framework.permissions import BasePermission
from rest_framework.request import Request
from rest_framework.views import APIView

from clinic_app.accounts.models import User
from clinic_app.accounts.roles import Can


class HasAbility(BasePermission):
    message = "Your role does not allow this."

    def has_permission(self, request: Request, view: "GuardedView") -> bool:
        return isinstance(request.user, User) and view.ability in request.user.abilities


class GuardedView(APIView):
    """The API's counterpart of `accounts.guard.guard`: a subclass names the ability that it needs."""

    ability: Can
    permission_classes = [HasAbility]

    @classmethod
    def as_view(cls, **options: Any) -> Callable[..., Any]:
        view = super().as_view(**options)
        view.guard = cls.ability
        return view
