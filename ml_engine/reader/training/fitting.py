"""The transformer's training loop."""

import logging
from itertools import islice
from statistics import fmean

import torch

from ml_engine.reader.tokens import WordPieces
from ml_engine.reader.training.batches import Batch, encode, in_batches
from ml_engine.reader.training.pruning import prune_heads, prune_neurons
from ml_engine.reader.training.stream import ExampleStream
from ml_engine.reader.training.tagger import Tagger

log = logging.getLogger(__name__)

ROWS_PER_BATCH = 16
ENCODER_RATE, HEAD_RATE = 1.1e-4, 1.3e-3
WARM_UP_SHARE, COOLING_SHARE = 0.03, 0.7
# Once the task is known, and with much of training left to recover in.
NEURON_PRUNING_TIMES, HEAD_PRUNING_TIMES = (0.15, 0.19, 0.22, 0.26, 0.3), (0.5, 0.53, 0.56)
PRUNED_EACH_TIME = 0.1


def fit(tagger: Tagger, stream: ExampleStream, pieces: WordPieces, steps: int) -> None:
    head = [tagger.own_weights, tagger.trait_weights, tagger.bias, *tagger.lookout.parameters()]
    body = [weights for weights in tagger.encoder.parameters() if weights.requires_grad]
    groups = [{"params": body, "lr": ENCODER_RATE}, {"params": head, "lr": HEAD_RATE}]
    optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.01, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer,
        lambda step: min((step + 1) / (WARM_UP_SHARE * steps), 1, (1 - step / steps) / COOLING_SHARE),
    )
    sentences = (encode(example, pieces, origin) for origin, example in stream)
    batches = in_batches(sentences, ROWS_PER_BATCH, tagger.bias.device)
    tagger.train()
    recent = []
    for step, batch in enumerate(islice(batches, steps), start=1):
        losses = learn_from(batch, tagger, optimizer)
        schedule.step()
        stream.record(batch.origins, losses)
        for prune, times in (prune_neurons, NEURON_PRUNING_TIMES), (prune_heads, HEAD_PRUNING_TIMES):
            if step in {round(when * steps) for when in times}:
                prune(tagger.encoder, optimizer, PRUNED_EACH_TIME)
        recent += losses
        if step % 200 == 0:
            log.info("Step %d of %d, pass %d: loss %.3f", step, steps, stream.passes, fmean(recent))
            recent.clear()
    tagger.eval()


def learn_from(batch: Batch, tagger: Tagger, optimizer: torch.optim.Optimizer) -> list[float]:
    label_losses, other_losses = tagger.losses(batch)
    ((label_losses.sum() + other_losses) / ROWS_PER_BATCH).backward()
    torch.nn.utils.clip_grad_norm_(tagger.parameters(), 1.0)
    optimizer.step()
    optimizer.zero_grad()
    return label_losses.tolist()
