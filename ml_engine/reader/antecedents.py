"""Whom and when a sentence is about, where only the sentence before it says so."""

from collections.abc import Sequence
from dataclasses import replace

from ml_engine.codebook import Assertion
from ml_engine.reader.analysis import Mention
from ml_engine.reader.cues import says
from ml_engine.text import Sentence

# A relative of the other sex than the patient, the pronoun that must then be theirs, and the patient's own.
RELATIVES = (("his_female_relative", "opens_with_she", "him"), ("her_male_relative", "opens_with_he", "her"))
LONG_AGO = {
    "suicidal.attempt": "suicidal.history_attempt",
    "suicidal.ideation": "suicidal.history_ideation",
    "suicidal.passive_death_wish": "suicidal.history_ideation",
}
SENTENCES_TO_ARRIVAL = 2
# A bound keeps long notes linear.
SENTENCES_ABOUT_A_RELATIVE = 4


class Antecedents:
    def __init__(self, text: str, sentences: Sequence[Sentence]) -> None:
        self.text = text
        self.sentences = sentences
        self.place_of = {sentence.start: place for place, sentence in enumerate(sentences)}

    def settle_factors(self, factors: list[Mention]) -> list[Mention]:
        own = [factor for factor in factors if not self.is_about_relative(factor)]
        last_denial = max((m.start for m in own if m.code == "suicidal.denied"), default=-1)
        return [
            replace(m, code=LONG_AGO[m.code])
            if m.code in LONG_AGO and self.continues_old_story(m, is_denied_later=m.start < last_denial)
            else m
            for m in own
        ]

    def settle_syndromes(self, syndromes: list[Mention]) -> list[Mention]:
        return [
            replace(m, assertion=Assertion.OTHER_PERSON) if self.is_about_relative(m) else m
            for m in syndromes
        ]

    def is_about_relative(self, mention: Mention) -> bool:
        """As in "His daughter is ill. She took an overdose." A pronoun that could be the patient's is."""
        # After any other opening, the relative may only be telling of the patient.
        if not says(self.text[mention.sentence_start : mention.start], "own_lead_in"):
            return False
        place = self.place_of[mention.sentence_start]
        for relative, pronoun, patient in RELATIVES:
            first = place
            while first > max(0, place - SENTENCES_ABOUT_A_RELATIVE) and self.says(first, pronoun):
                first -= 1
            if (
                first < place
                and self.says(first, relative)
                and not self.says(place, patient, "the_patient", "relays")
            ):
                return True
        return False

    def continues_old_story(self, mention: Mention, *, is_denied_later: bool) -> bool:
        """As in "Five years ago he was bankrupted. He became suicidal.", if nobody then brings him in."""
        place = self.place_of[mention.sentence_start]
        onwards = range(place, min(len(self.sentences), place + 1 + SENTENCES_TO_ARRIVAL))
        return (
            place > 0
            and self.sentences[place - 1].section == self.sentences[place].section
            and (
                self.says(place - 1, "long_before_contact")
                or (is_denied_later and self.says(place - 1, "long_ago"))
            )
            and not self.says(place - 1, "is_now", "is_recent", "goes_on")
            and self.says(place, "is_past", "past_act")
            and not self.says(place, "is_now", "is_recent", "goes_on", "has_informant", "time_passes")
            and not any(self.says(later, "this_contact", "acute_care") for later in onwards)
        )

    def says(self, place: int, *cues: str) -> bool:
        sentence = self.sentences[place]
        return says(self.text[sentence.start : sentence.end], *cues)
