"""The guide's note-level rules, applied to what the model found sentence by sentence."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from ml_engine.codebook import Assertion
from ml_engine.codebook.relations import IMPLIED, OVERRULED
from ml_engine.reader.analysis import Mention
from ml_engine.reader.antecedents import Antecedents
from ml_engine.reader.course import latest_state
from ml_engine.reader.cues import says
from ml_engine.text import Sentence


def settle_factors(text: str, sentences: Sequence[Sentence], factors: list[Mention]) -> list[Mention]:
    own = Antecedents(text, sentences).settle_factors(factors)
    return with_implied(without_overruled(latest_state(text, sentences, own)))


def without_overruled(factors: list[Mention]) -> list[Mention]:
    codes = {factor.code for factor in factors}
    return [factor for factor in factors if codes.isdisjoint(OVERRULED.get(factor.code, ()))]


def with_implied(factors: list[Mention]) -> list[Mention]:
    """Add what the definitions say to "also set", and keep one mention for each factor in each sentence."""
    implied = [replace(factor, code=IMPLIED[factor.code]) for factor in factors if factor.code in IMPLIED]
    return in_text_order({(m.code, m.sentence_start): m for m in [*implied, *factors]}.values())


def in_text_order(mentions: Iterable[Mention]) -> list[Mention]:
    return sorted(mentions, key=lambda mention: (mention.start, mention.end, mention.code))


def settle_syndromes(text: str, sentences: Sequence[Sentence], syndromes: list[Mention]) -> list[Mention]:
    return without_explained(text, Antecedents(text, sentences).settle_syndromes(syndromes))


def without_explained(text: str, syndromes: list[Mention]) -> list[Mention]:
    """Two syndromes depend on what the rest of the note says."""
    found = {(mention.code, mention.assertion) for mention in syndromes}
    is_dieting = ("weight_loss", Assertion.PRESENT) in found and says(text, "wants_to_lose_weight")
    has_help = ("social_support_lack", Assertion.NEGATED) in found

    def is_explained(mention: Mention) -> bool:
        if mention.code == "weight_loss" and is_dieting:
            return not says(text[mention.sentence_start : mention.sentence_end], "loss_is_unwanted")
        if mention.code == "social_support_lack" and has_help:
            return says(text[mention.start : mention.end], "lives_alone")
        return False

    return [m for m in syndromes if m.assertion is not Assertion.PRESENT or not is_explained(m)]
