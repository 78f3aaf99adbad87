"""Note text: whether it can be read, and where its sections and sentences are."""

from ml_engine.text.acceptance import MAX_NOTE_BYTES, problem_with
from ml_engine.text.sentences import Sentence, split_sentences

__all__ = ["MAX_NOTE_BYTES", "Sentence", "problem_with", "split_sentences"]
