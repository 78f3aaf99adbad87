"""Whether a note is in a language that the reader does not know."""

import re
from functools import cache
from typing import Any

from ml_engine.text.vocabulary import lines_of

# What the identifier calls English shorthand and lists of medical terms: English, Nigerian Pidgin, Latin.
ENGLISH = {"en", "pcm", "la"}
ENGLISH_WORDS = frozenset(lines_of("english_words.txt"))
WORD = re.compile(r"[^\W\d_]+")
SENTENCE = re.compile(r"[^.!?\n]+")
SAMPLE_CHARACTERS = 20_000
# Below this, shorthand and foreign text cannot be told apart. Bytes, since some scripts are very dense.
MIN_BYTES = 60
MIN_ENGLISH_WORDS = 2
MIN_ENGLISH_SHARE = 0.15
MIN_CONFIDENCE = 0.6


@cache
def identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


def is_plain_english(sentence: str) -> bool:
    words = WORD.findall(sentence.lower())
    return len(ENGLISH_WORDS.intersection(words)) >= max(MIN_ENGLISH_WORDS, MIN_ENGLISH_SHARE * len(words))


def is_foreign(text: str) -> bool:
    """Errs towards English, since a note that is not read raises no alert.

    The identifier alone takes clinical shorthand for other languages, so it is asked only about text
    without one plainly English sentence.
    """
    if any(is_plain_english(sentence[0]) for sentence in SENTENCE.finditer(text)):
        return False
    sample = " ".join(WORD.findall(text[:SAMPLE_CHARACTERS].lower()))
    if len(sample.encode()) < MIN_BYTES:
        return False
    language, confidence = identifier().classify(sample)
    return language not in ENGLISH and confidence >= MIN_CONFIDENCE
