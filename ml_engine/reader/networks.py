"""A pack's tokenizer, gate and encoder, before anything that a site has taught."""

import json
from collections.abc import Sequence

from ml_engine.reader.evidence import locate, sentence_scores
from ml_engine.reader.graphs import Encoded, Encoder, Gate
from ml_engine.reader.pack import GATE, LEXICON, LOWER, TOKENIZER, UPPER, Pack
from ml_engine.reader.passages import Passage, Sight
from ml_engine.reader.spelling import Speller
from ml_engine.reader.tokens import WordPieces

GATE_ODDS = 0.15


class Networks:
    def __init__(self, pack: Pack, threads: int = 1) -> None:
        from tokenizers import Tokenizer

        speller = Speller(**json.loads((pack.folder / LEXICON).read_bytes()))
        self.pieces = WordPieces(Tokenizer.from_file(str(pack.folder / TOKENIZER)), speller)
        self.gate = Gate(pack.folder / GATE)
        self.encoder = Encoder(pack.folder / LOWER, pack.folder / UPPER, threads)

    def through_gate(self, passages: Sequence[Passage]) -> list[Passage]:
        tokens = [self.pieces.encode(*passage) for passage in passages]
        return [
            passage
            for passage, sentence, odds in zip(passages, tokens, self.gate.odds(tokens), strict=True)
            if sentence.body and (odds >= GATE_ODDS or passage.may_be_risk)
        ]

    def encode(self, passages: Sequence[Passage]) -> list[Encoded]:
        return self.encoder.encode([self.pieces.encode(*passage) for passage in passages])

    def sift(self, passages: Sequence[Passage]) -> dict[Passage, Sight]:
        """Reads those that neither the gate nor the encoder's lower layers stop."""
        passed = self.through_gate(passages)
        promising = self.encoder.encode_promising(
            [self.pieces.encode(*passage) for passage in passed], [passage.may_be_risk for passage in passed]
        )
        return {passed[index]: self.sight_of(passed[index], each) for index, each in promising.items()}

    def look(self, passages: Sequence[Passage]) -> dict[Passage, Sight]:
        """Reads each, however unpromising. None may be empty of tokens."""
        return dict(zip(passages, map(self.sight_of, passages, self.encode(passages)), strict=True))

    def sight_of(self, passage: Passage, encoded: Encoded) -> Sight:
        scores = sentence_scores(encoded.logits)
        bounds = self.pieces.word_bounds(passage.text) if scores else []
        return Sight(locate(passage.text, bounds, encoded.logits, scores), encoded.states)
