"""From examples to a sealed model pack."""

import json
import logging
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import torch
from tokenizers import Tokenizer
from transformers import BertModel

from ml_engine.reader.pack import GATE, LEXICON, TOKENIZER, seal_pack
from ml_engine.reader.spelling import Speller
from ml_engine.reader.tokens import WordPieces
from ml_engine.reader.training.batches import encode, in_batches
from ml_engine.reader.training.examples import Example
from ml_engine.reader.training.export import export_encoder, export_gate
from ml_engine.reader.training.fitting import ROWS_PER_BATCH, fit
from ml_engine.reader.training.gate import GateNetwork, fit_gate
from ml_engine.reader.training.lexicon import lexicon_of
from ml_engine.reader.training.stream import ExampleStream
from ml_engine.reader.training.tagger import Tagger

log = logging.getLogger(__name__)

CALIBRATION_BATCHES = 20
GATE_STEPS_PER_STEP = 0.35


def build_pack(
    encoder: BertModel, tokenizer: Tokenizer, examples: Sequence[Example], folder: Path, steps: int, seed: int
) -> None:
    torch.manual_seed(seed)
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    lexicon = lexicon_of(examples)
    pieces = WordPieces(tokenizer, Speller(**lexicon))

    log.info("Training the transformer on %d sentences (%s)", len(examples), device)
    tagger = Tagger(encoder, pieces).to(device)
    fit(tagger, ExampleStream(examples, seed), pieces, steps)

    log.info("Training the gate")
    gate = GateNetwork(encoder.get_input_embeddings().weight).to(device)
    fit_gate(gate, ExampleStream(examples, seed), pieces, round(steps * GATE_STEPS_PER_STEP))

    folder.mkdir(parents=True, exist_ok=True)
    samples = (encode(example, pieces) for _, example in ExampleStream(examples, seed))
    export_encoder(tagger, islice(in_batches(samples, ROWS_PER_BATCH, device), CALIBRATION_BATCHES), folder)
    export_gate(gate, folder / GATE)
    tokenizer.save(str(folder / TOKENIZER), pretty=False)
    (folder / LEXICON).write_text(json.dumps(lexicon), encoding="utf-8")
    seal_pack(
        folder, {"base": encoder.name_or_path, "sentences": len(examples), "steps": steps, "seed": seed}
    )
