"""The transformer that is trained: a BERT encoder with a logit for each label on each token."""

from math import ceil

import torch
from torch import nn
from torch.nn.functional import binary_cross_entropy_with_logits, normalize
from transformers import BertModel

from ml_engine.codebook import FACTORS, SYNDROMES
from ml_engine.reader.labels import LABELS, parts_of
from ml_engine.reader.tokens import WordPieces
from ml_engine.reader.training.batches import Batch

# Nearly every label is absent from nearly every token.
STARTING_BIAS = -9.0
# The lookout sits above this share of the layers, and says whether the rest are worth running.
LOOKOUT_DEPTH, LOOKOUT_WEIGHT = 1 / 3, 0.3


def traits_of(label: str) -> list[str]:
    """What a label shares with others, so that rare labels learn from common ones."""
    if factor := FACTORS.get(label):
        return [factor.category, factor.kind]
    return list(parts_of(label))


# Naming the category or syndrome teaches the gate and the lookout more than a bare yes or no.
TOPIC_OF = {label: traits_of(label)[0] for label in LABELS}
TOPICS = sorted(set(TOPIC_OF.values()))


def description_of(label: str) -> str:
    concept = FACTORS.get(label) or SYNDROMES[parts_of(label)[0]]
    return f"{concept.label}. {concept.definition}"


class Tagger(nn.Module):
    traits: torch.Tensor
    topics: torch.Tensor

    def __init__(self, encoder: BertModel, pieces: WordPieces) -> None:
        super().__init__()
        self.encoder = encoder
        # Words that training never sees keep their place among the words that it does.
        encoder.embeddings.word_embeddings.requires_grad_(False)
        names = sorted({trait for label in LABELS for trait in traits_of(label)})
        traits = [[float(name in traits_of(label)) for name in names] for label in LABELS]
        self.register_buffer("traits", torch.tensor(traits))
        self.trait_weights = nn.Parameter(torch.zeros(len(names), encoder.config.hidden_size))
        self.own_weights = nn.Parameter(self.embed_descriptions(pieces))
        self.bias = nn.Parameter(torch.full([len(LABELS)], STARTING_BIAS))
        topics = [[float(TOPIC_OF[label] == topic) for topic in TOPICS] for label in LABELS]
        self.register_buffer("topics", torch.tensor(topics))
        self.lower_layers = ceil(LOOKOUT_DEPTH * encoder.config.num_hidden_layers)
        self.lookout = nn.Linear(encoder.config.hidden_size, len(TOPICS))
        nn.init.constant_(self.lookout.bias, STARTING_BIAS)

    @torch.no_grad()
    def embed_descriptions(self, pieces: WordPieces) -> torch.Tensor:
        """Each label starts out pointing at the meaning of its definition in the codebook."""
        self.encoder.eval()
        rows = [next(pieces.encode("", description_of(label)).windows()).ids for label in LABELS]
        meanings = torch.cat([self.encoder(torch.tensor([row])).last_hidden_state.mean(1) for row in rows])
        return normalize(meanings - meanings.mean(0))

    @property
    def label_weights(self) -> torch.Tensor:
        return self.own_weights + self.traits @ self.trait_weights

    def forward(self, batch: Batch) -> tuple[torch.Tensor, torch.Tensor]:
        """For each of the batch's scored tokens, its labels' logits, and the lookout's for each topic."""
        apart = batch.window[:, None, :, None] != batch.window[:, None, None, :]
        with fast_precision(batch.ids.device):
            layers = self.encoder(
                batch.ids,
                attention_mask=(apart * -1e4).bfloat16(),
                token_type_ids=batch.in_heading,
                position_ids=batch.positions,
                output_hidden_states=True,
            ).hidden_states
        early, last = (layers[at].flatten(0, 1)[batch.places].float() for at in (self.lower_layers, -1))
        return last @ self.label_weights.T + self.bias, self.lookout(early)

    def losses(self, batch: Batch) -> tuple[torch.Tensor, torch.Tensor]:
        """Each sentence's loss on its labels, and the whole batch's on its evidence and its lookout."""
        logits, early_logits = self(batch)
        sentence_logits = pooled(logits, batch.sentence, len(batch.labels))
        label_losses = binary_cross_entropy_with_logits(sentence_logits, batch.labels, reduction="none")
        evidence_loss = binary_cross_entropy_with_logits(
            logits, batch.evidence, batch.evidence_weights, reduction="sum"
        )
        lookout_loss = binary_cross_entropy_with_logits(
            pooled(early_logits, batch.sentence, len(batch.labels)),
            (batch.labels @ self.topics).clamp(max=1),
            reduction="sum",
        )
        return label_losses.sum(1), evidence_loss + LOOKOUT_WEIGHT * lookout_loss


def pooled(logits: torch.Tensor, sentence: torch.Tensor, count: int) -> torch.Tensor:
    """Log-sum-exp over each sentence's tokens."""
    odds = logits.new_full((count, logits.shape[1]), 1e-20)
    return odds.index_add(0, sentence, logits.clamp(-40, 40).exp()).log()


def fast_precision(device: torch.device) -> torch.autocast:
    """bfloat16 only where the hardware has it: emulated, it is far slower than float32."""
    if device.type == "cuda":
        is_native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        is_native = torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(device.type, torch.bfloat16, enabled=is_native)
