"""The transformer's training loop."""

import logging
from itertools import islice

import torch

from ml_engine.reader.tokens import WordPieces
from ml_engine.reader.training.batches import encode, in_batches
from ml_engine.reader.training.stream import ExampleStream
from ml_engine.reader.training.tagger import Tagger

log = logging.getLogger(__name__)

ROWS_PER_BATCH = 16
ENCODER_RATE, HEAD_RATE = 2e-4, 2e-3
WARM_UP_SHARE = 0.05


def fit(tagger: Tagger, stream: ExampleStream, pieces: WordPieces, steps: int) -> None:
    head = [tagger.own_weights, tagger.trait_weights, tagger.bias]
    body = [weights for weights in tagger.encoder.parameters() if weights.requires_grad]
    groups = [{"params": body, "lr": ENCODER_RATE}, {"params": head, "lr": HEAD_RATE}]
    optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.01, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / (WARM_UP_SHARE * steps), 1 - step / steps)
    )
    sentences = (encode(example, pieces, origin) for origin, example in stream)
    batches = in_batches(sentences, ROWS_PER_BATCH, tagger.bias.device)
    tagger.train()
    recent = []
    for step, batch in enumerate(islice(batches, steps), start=1):
        label_losses, evidence_loss = tagger.losses(batch)
        ((label_losses.sum() + evidence_loss) / ROWS_PER_BATCH).backward()
        torch.nn.utils.clip_grad_norm_([*body, *head], 1.0)
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
        stream.record(batch.origins, label_losses.tolist())
        recent.append(label_losses.mean().item())
        if step % 200 == 0:
            log.info(
                "Step %d of %d, pass %d: loss %.3f", step, steps, stream.passes, sum(recent) / len(recent)
            )
            recent.clear()
    tagger.eval()
