from dataclasses import asdict

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from clinic_app.accounts.roles import Can
from clinic_app.api.guard import GuardedView
from clinic_app.vocabulary.selectors import all_factors, retired_codes
from ml_engine.codebook import SYNDROMES, Kind


class DefinitionSerializer(serializers.Serializer):
    code = serializers.CharField()
    label = serializers.CharField()
    definition = serializers.CharField()


class FactorDefinitionSerializer(DefinitionSerializer):
    index = serializers.IntegerField(
        help_text="Its place in the SA vector, from 1. A clinic's own start at 242."
    )
    category = serializers.CharField()
    kind = serializers.ChoiceField([each.value for each in Kind])
    retired = serializers.BooleanField(help_text="No longer looked for. Stored findings may still have it.")


class CodebookSerializer(serializers.Serializer):
    factors = FactorDefinitionSerializer(many=True)
    syndromes = DefinitionSerializer(many=True)


class Codebook(GuardedView):
    ability = Can.USE_ACCOUNT
    serializer_class = CodebookSerializer

    def get(self, request: Request) -> Response:
        """What the codes of findings mean. The one other code, `gaf`, is a GAF that a note states."""
        synthetic = self.actor.synthetic
        retired = retired_codes(synthetic)
        factors = [
            asdict(each) | {"retired": code in retired} for code, each in all_factors(synthetic).items()
        ]
        return Response(CodebookSerializer({"factors": factors, "syndromes": SYNDROMES.values()}).data)
