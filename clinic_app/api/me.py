from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from clinic_app.accounts.models import Team, User
from clinic_app.accounts.roles import ROLES, Can
from clinic_app.api.guard import GuardedView


class TeamSerializer(serializers.ModelSerializer):
    class Meta:
        model = Team
        fields = ["id", "name"]


class MeSerializer(serializers.ModelSerializer):
    roles = serializers.ListField(child=serializers.ChoiceField(list(ROLES)))
    teams = TeamSerializer(many=True)

    class Meta:
        model = User
        fields = ["username", "roles", "teams"]


class Me(GuardedView):
    ability = Can.USE_ACCOUNT
    serializer_class = MeSerializer

    def get(self, request: Request) -> Response:
        """Whose token this is."""
        return Response(MeSerializer(self.actor).data)
