"""A pack's tokenizer, gate and encoder, before anything that a site has taught."""

import json
from collections.abc import Sequence

from ml_engine.reader.evidence import locate, sentence_scores
from ml_engine.reader.graphs import Encoded, Encoder, Gate
from ml_engine.reader.pack import ENCODER, GATE, LEXICON, TOKENIZER, Pack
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
        self.encoder = Encoder(pack.folder / ENCODER, threads)

    def through_gate(self, passages: Sequence[Passage]) -> list[Passage]:
        tokens = [self.pieces.encode(*passage) for passage in passages]
        return [
            passage
            for passage, sentence, odds in zip(passages, tokens, self.gate.odds(tokens), strict=True)
            if sentence.body and (odds >= GATE_ODDS or passage.may_be_risk)
        ]

    def encode(self, passages: Sequence[Passage]) -> list[Encoded]:
        return self.encoder.encode([self.pieces.encode(*passage) for passage in passages])

    def look(self, passages: Sequence[Passage]) -> dict[Passage, Sight]:
        """Reads each, whatever the gate would say. None may be empty of tokens."""
        sights = {}
        for passage, (logits, states) in zip(passages, self.encode(passages), strict=True):
            scores = sentence_scores(logits)
            bounds = self.pieces.word_bounds(passage.text) if scores else []
            sights[passage] = Sight(locate(passage.text, bounds, logits, scores), states)
        return sights
