"""Reading a text in the web process, with nothing stored."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from threading import BoundedSemaphore, Lock

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import Throttled
from rest_framework.request import Request
from rest_framework.response import Response

from clinic_app.accounts.roles import Can
from clinic_app.analysis.active import active_reader
from clinic_app.api.fields import Input, NoteText
from clinic_app.api.guard import GuardedView
from clinic_app.api.notes import SuicidalitySerializer
from clinic_app.core.errors import Refusal
from clinic_app.vocabulary.selectors import retired_codes
from ml_engine.codebook import Assertion
from ml_engine.text.language import is_foreign

MAX_CHARACTERS = 50_000
# In each process one request reads and one waits. The other threads stay free for clinicians' pages.
ADMITTED = BoundedSemaphore(2)
READING = Lock()


class Text(Input):
    text = NoteText(max_length=MAX_CHARACTERS, help_text="Store a longer note, or use `mindchart analyze`.")
    is_form = serializers.BooleanField(default=False, help_text="The text is `Category: sign` lines.")


class FactorSerializer(serializers.Serializer):
    code = serializers.CharField()
    start = serializers.IntegerField()
    end = serializers.IntegerField()
    score = serializers.FloatField()


class SyndromeSerializer(FactorSerializer):
    assertion = serializers.ChoiceField([each.value for each in Assertion])


class FunctioningSerializer(serializers.Serializer):
    stated_gaf = serializers.IntegerField(allow_null=True)
    severe_probability = serializers.FloatField(allow_null=True, help_text="An estimate, not a rating.")


class AnalysisSerializer(serializers.Serializer):
    model_version = serializers.CharField()
    factors = FactorSerializer(many=True)
    syndromes = SyndromeSerializer(many=True)
    suicidality = SuicidalitySerializer()
    functioning = FunctioningSerializer()


@contextmanager
def turn_to_read() -> Iterator[None]:
    if not ADMITTED.acquire(blocking=False):
        raise Throttled(wait=1, detail="Other texts are being read.")
    try:
        with READING:
            yield
    finally:
        ADMITTED.release()


class Analyze(GuardedView):
    ability = Can.USE_ACCOUNT
    throttle_scope = "analyze"

    @extend_schema(request=Text, responses=AnalysisSerializer)
    def post(self, request: Request) -> Response:
        """Reads a text as the workers would. Nothing is stored, and no alert is raised."""
        values = self.body(Text)
        with turn_to_read():
            if not values["is_form"] and is_foreign(values["text"]):
                raise Refusal("The text was not read: it is not in English.")
            reader = active_reader(self.actor.synthetic)
            (analysis,) = (reader.read_forms if values["is_form"] else reader.read)([values["text"]])
        retired = retired_codes(self.actor.synthetic)
        analysis = replace(analysis, factors=[each for each in analysis.factors if each.code not in retired])
        return Response({"model_version": reader.version, **analysis.as_json()})
