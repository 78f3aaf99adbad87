"""Any Hugging Face encoder, by name or folder."""

import copy
from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence
from torch.utils.checkpoint import checkpoint

from ml_engine.functioning.encoders import ENCODER, TOKENIZER
from ml_engine.functioning.examples import TrainingError
from ml_engine.functioning.training.export import export

MOST_TOKENS = 256
PIECES_PER_RUN = 32


class Pretrained(nn.Module):
    def __init__(self, name: str) -> None:
        from transformers import AutoModel, AutoTokenizer

        super().__init__()
        try:
            # A repository's own code is never run.
            self.model = AutoModel.from_pretrained(
                name,
                trust_remote_code=False,
                dtype=torch.float32,
                attn_implementation="eager",
            )
            tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        except (OSError, ValueError) as error:
            raise TrainingError(
                f"The encoder “{name}” could not be loaded. Give a Hugging Face name that this server"
                " can reach, or a folder on it that holds the model and its tokenizer."
            ) from error
        self.tokenizer = copy.deepcopy(tokenizer.backend_tokenizer)
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(min(MOST_TOKENS, tokenizer.model_max_length))
        self.width: int = self.model.config.hidden_size

    def forward(self, ids: Tensor) -> Tensor:
        return self.model(input_ids=ids).last_hidden_state

    def states(self, pieces: Sequence[Tensor]) -> list[Tensor]:
        """Each run is worked out again for its gradient, so that a note of any length fits in memory."""
        states = []
        for first in range(0, len(pieces), PIECES_PER_RUN):
            run = pieces[first : first + PIECES_PER_RUN]
            ids = pad_sequence(list(run), batch_first=True)
            mask = pad_sequence([torch.ones_like(each) for each in run], batch_first=True)
            hidden = checkpoint(self.masked, ids, mask, use_reentrant=False)
            states += [rows[: len(piece)] for rows, piece in zip(hidden, run, strict=True)]
        return states

    def masked(self, ids: Tensor, mask: Tensor) -> Tensor:
        return self.model(input_ids=ids, attention_mask=mask).last_hidden_state

    def save(self, folder: Path) -> None:
        self.tokenizer.save(str(folder / TOKENIZER))
        sample = torch.tensor([self.tokenizer.encode("A note of some words.").ids])
        export(self, "ids", sample, varies=1, path=folder / ENCODER)
