from rest_framework.request import Request
from rest_framework.response import Response

from clinic_app.accounts.roles import Can
from clinic_app.api.guard import GuardedView


class Me(GuardedView):
    ability = Can.USE_ACCOUNT

    def get(self, request: Request) -> Response:
        user = request.user
        return Response(
            {"username": user.username, "roles": user.roles, "teams": list(user.teams.values("id", "name"))}
        )
