"""The eight ways of ranking that are compared."""

from dataclasses import dataclass

from ml_engine.crisis.catalogue import TFIDF, TOPIC


@dataclass(frozen=True)
class Variant:
    label: str
    sets: tuple[str, ...] = ()  # Empty for a variant that is not trained from nothing.
    needs: str = ""  # The group without which it would not be what its name says.


LIST_SIZE = 25
BASELINE, TRANSFERRED, RETRAINED, TUNED = "baseline", "transferred", "retrained", "tuned"
STRUCTURED = "structured"
EXTENDED = ("portable", "extended")
VARIANTS = {
    BASELINE: Variant("Baseline: time since the last crisis"),
    TRANSFERRED: Variant("Another site's model, as it is"),
    RETRAINED: Variant("Portable features, trained here", ("portable",)),
    TUNED: Variant("Another site's model, tuned here"),
    STRUCTURED: Variant("Extended features", EXTENDED),
    "tfidf": Variant("Extended, with note concepts (tf-idf)", (*EXTENDED, TFIDF), TFIDF),
    "lda": Variant("Extended, with note topics (LDA)", (*EXTENDED, TOPIC), TOPIC),
    "full": Variant(
        "Full: records, notes and mental state", (*EXTENDED, TFIDF, TOPIC, "beyond"), "mental_state"
    ),
}
