"""Whether a note is in a language that the reader does not know."""

import re
from functools import cache

from py3langid.langid import MODEL_FILE, LanguageIdentifier

from ml_engine.text.vocabulary import lines_of

# What the identifier calls English shorthand and lists of medical terms: English, Nigerian Pidgin, Latin.
ENGLISH = {"en", "pcm", "la"}
ENGLISH_WORDS = frozenset(lines_of("english_words.txt"))
WORD = re.compile(r"[^\W\d_]+")
SAMPLE_CHARACTERS = 20_000
# Below this, shorthand and foreign text cannot be told apart. Bytes, since some scripts are very dense.
MIN_BYTES = 60
MAX_ENGLISH_SHARE = 0.03
MIN_CONFIDENCE = 0.6


@cache
def identifier() -> LanguageIdentifier:
    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


def is_foreign(text: str) -> bool:
    """Errs towards English, since a note that is not read raises no alert.

    The identifier alone takes clinical shorthand for other languages, so it is asked only about text that
    has hardly a common English word.
    """
    words = WORD.findall(text[:SAMPLE_CHARACTERS].lower())
    sample = " ".join(words)
    if len(sample.encode()) < MIN_BYTES:
        return False
    if sum(word in ENGLISH_WORDS for word in words) > MAX_ENGLISH_SHARE * len(words):
        return False
    language, confidence = identifier().classify(sample)
    return language not in ENGLISH and confidence >= MIN_CONFIDENCE
