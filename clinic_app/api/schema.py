"""Adds to each operation of the OpenAPI schema the role that it needs and the errors that it can give."""

from typing import Any

from drf_spectacular.openapi import AutoSchema
from rest_framework.permissions import SAFE_METHODS

from clinic_app.accounts.roles import ROLES

DETAIL = {"type": "object", "properties": {"detail": {"type": "string"}}, "required": ["detail"]}
BY_FIELD = {
    "type": "object",
    "additionalProperties": {},
    "example": {"date": ["This date is in the future."]},
}
ERRORS = {
    "400": "The input is not valid. The body lists the causes by field.",
    "401": "The token is missing, unknown, revoked or expired.",
    "403": "Your role does not allow this.",
    "404": "It does not exist, or its patient is not with one of your teams.",
    "422": "It was refused, for the reason given.",
    "429": "Too many requests. Wait for the seconds in `Retry-After`.",
}
WRITE_ERRORS = {
    "409": "It was changed after you read it. Read it again.",
    "413": "The request is too large.",
    "415": "The body is not of a type that is taken here.",
}


class Operation(AutoSchema):
    def get_operation(self, *args: Any, **kwargs: Any) -> dict[str, Any] | None:
        if operation := super().get_operation(*args, **kwargs):
            errors = ERRORS if self.method in SAFE_METHODS else ERRORS | WRITE_ERRORS
            for status, meaning in sorted(errors.items()):
                content = {"application/json": {"schema": BY_FIELD if status == "400" else DETAIL}}
                operation["responses"].setdefault(status, {"description": meaning, "content": content})
        return operation

    def get_description(self) -> str:
        ability = self.view.ability_for(self.method)
        roles = ", ".join(role for role, abilities in ROLES.items() if ability in abilities)
        return f"{super().get_description()}\n\nRoles: {roles or 'any'}.".strip()
