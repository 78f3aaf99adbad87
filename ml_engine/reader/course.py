"""The latest state wins: a finding that the note later resolves is dropped, or becomes history.

Statements about one time never resolve each other, so a denial beside a disclosure keeps both.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from ml_engine.codebook import FACTORS
from ml_engine.codebook.relations import RESOLUTIONS, Resolution
from ml_engine.reader.analysis import Mention
from ml_engine.reader.cues import says
from ml_engine.text import Sentence

STAY_SECTIONS = {"course", "discharge"}
EXAMINATION_SECTIONS = {"mental", "exam"}
OPENING_SECTIONS = {"complaint", "admission"}
# What is said under these has not happened yet, or not to the patient.
TIMELESS_SECTIONS = {"plan", "family", "medications"}
RISK_CATEGORIES = {"Suicidal", "Homicidal"}
# A note opens with the reason for this contact, before it goes back to the beginning.
OPENING_SENTENCES = 3
SENTENCES_TO_NEXT_EPISODE = 4


def latest_state(text: str, sentences: Sequence[Sentence], factors: list[Mention]) -> list[Mention]:
    course = Course(text, sentences, factors)
    kept = []
    for factor in factors:
        resolution = next((r for r in RESOLUTIONS.get(factor.code, ()) if course.ends(factor, r)), None)
        if factor.code == "suicidal.attempt" and course.is_of_earlier_episode(factor):
            kept.append(replace(factor, code="suicidal.history_attempt"))
        elif resolution is None:
            kept.append(factor)
        elif resolution.becomes:
            kept.append(replace(factor, code=resolution.becomes))
    return kept


class Course:
    """The order of events in one note. Sentences are known by their place in it."""

    def __init__(self, text: str, sentences: Sequence[Sentence], factors: list[Mention]) -> None:
        self.words = [text[sentence.start : sentence.end] for sentence in sentences]
        self.sections = [sentence.section for sentence in sentences]
        self.place_of = {sentence.start: place for place, sentence in enumerate(sentences)}
        self.old_attempts = {(m.start, m.end) for m in factors if m.code == "suicidal.history_attempt"}
        self.stated_at = defaultdict(list)
        for factor in factors:
            self.stated_at[factor.code].append(self.place_of[factor.sentence_start])

    def ends(self, finding: Mention, resolution: Resolution) -> bool:
        place = self.place_of[finding.sentence_start]
        if self.sections[place] == "discharge":
            return False
        # Only the last few can be the latest state, and a bound keeps long notes linear.
        answers = [answer for code in resolution.by for answer in self.stated_at[code][-3:]]
        if any(self.sections[answer] == "discharge" for answer in answers):
            return True
        if says(self.words[place], "is_now"):
            return False
        if place < self.last_recovery and self.has_ended_after(place):
            return True
        if self.is_told_to_its_end(place):
            return True
        is_later = self.is_later_for_risk if is_risk(finding) else self.is_later
        return any(
            answer > place
            and not says(self.words[answer], "looks_back")
            and is_later(answer, place, resolution)
            for answer in answers
        )

    def is_told_to_its_end(self, place: int) -> bool:
        """A history that runs from a presentation, over weeks or to a discharge, to the illness's end."""
        words = self.words[place]
        is_told = says(words, "is_past", "looks_back", "was_said") or self.sections[place] in OPENING_SECTIONS
        return is_told and place < self.end_of_illness and not says(words, "is_recent", "goes_on")

    @cached_property
    def end_of_illness(self) -> int:
        if (end := self.last_to_say("recovery", "illness_ends")) < 0:
            return -1
        ending = " ".join(self.words[max(0, end - 1) : end + 2])
        has_lasted = says(ending, "weeks_pass", "episode_ends") or self.sections[end] in STAY_SECTIONS
        is_examined_after = EXAMINATION_SECTIONS.intersection(self.sections[end:])
        is_guarded = any(says(words, "still_guarded") for words in self.words[end:])
        return end if has_lasted and not is_examined_after and not is_guarded else -1

    def is_of_earlier_episode(self, act: Mention) -> bool:
        """An act stays current through its own episode, but not once the story jumps to another."""
        place = self.place_of[act.sentence_start]
        # Where the model read one phrase both as current and as history, the story decides.
        is_reason_for_contact = place < OPENING_SENTENCES and (act.start, act.end) not in self.old_attempts
        if is_reason_for_contact or says(self.words[place], "is_now", "this_contact"):
            return False
        following = range(place + 1, min(len(self.words), place + 1 + SENTENCES_TO_NEXT_EPISODE))
        return any(
            self.sections[later] == self.sections[place]
            and says(self.words[later], "long_after")
            and says(self.words[later], "new_contact")
            for later in following
        )

    def is_later(self, answer: int, place: int, resolution: Resolution) -> bool:
        is_examined = (
            self.sections[answer] in EXAMINATION_SECTIONS and self.sections[place] not in EXAMINATION_SECTIONS
        )
        if resolution.is_fleeting and is_examined and says(self.words[place], "is_past"):
            return True
        return self.moves_on(place, answer)

    def is_later_for_risk(self, answer: int, place: int, _: Resolution) -> bool:
        """People deny what they disclosed an hour before, so an examination alone resolves nothing."""
        finding = self.words[place]
        is_vague = says(finding, "is_undated_past") and not says(finding, "is_recent", "has_informant")
        return (is_vague and says(self.words[answer], "is_now")) or self.moves_on(place, answer)

    def moves_on(self, place: int, answer: int) -> bool:
        if says(self.words[answer], "is_over"):
            return True
        if self.sections[answer] in STAY_SECTIONS and self.sections[place] not in STAY_SECTIONS:
            return True
        is_story = self.sections[answer] in STAY_SECTIONS or self.has_ended_after(answer - 1)
        return is_story and bisect_right(self.time_steps, answer) > bisect_right(self.time_steps, place)

    def has_ended_after(self, place: int) -> bool:
        return place < self.last_ending

    @cached_property
    def time_steps(self) -> list[int]:
        return self.places_that_say("time_passes", "episode_ends")

    @cached_property
    def last_ending(self) -> int:
        """A discharge followed by an examination is background to a new visit, and ends nothing."""
        ending = max(self.places_that_say("episode_ends"), default=-1)
        return -1 if EXAMINATION_SECTIONS.intersection(self.sections[ending + 1 :]) else ending

    @cached_property
    def last_recovery(self) -> int:
        return self.last_to_say("recovery")

    def last_to_say(self, *recoveries: str) -> int:
        places = self.places_that_say(*recoveries)
        return max((place for place in places if not says(self.words[place], "not_recovery")), default=-1)

    def places_that_say(self, *cues: str) -> list[int]:
        return [
            place
            for place, words in enumerate(self.words)
            if self.sections[place] not in TIMELESS_SECTIONS and says(words, *cues)
        ]


def is_risk(finding: Mention) -> bool:
    return FACTORS[finding.code].category in RISK_CATEGORIES or finding.code == "mood.suicidal"
