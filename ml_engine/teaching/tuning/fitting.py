"""The fine-tuning loop.

Wherever the lessons are silent, and on the corpus, the target is what the encoder said before. That keeps
what it learnt from notes which a site does not have.
"""

import random
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from ml_engine.reader.labels import LABELS
from ml_engine.reader.tokens import WordPieces
from ml_engine.reader.training.batches import Batch, Encoded, in_batches
from ml_engine.reader.training.stream import ExampleStream
from ml_engine.reader.training.tagger import fast_precision, pooled
from ml_engine.teaching.aims import Sheet
from ml_engine.teaching.corpus import Corpus
from ml_engine.teaching.lessons import Report
from ml_engine.teaching.tuning.thawing import ThawedEncoder

ROWS_PER_BATCH = 12
RATE, SITE_FACTOR_RATE, STARTING_BIAS = 3e-5, 5e-3, -6.0
WARM_UP_SHARE = 0.1
# Of the sentences met, these shares are lessons that the reader gets wrong, and lessons of any kind.
WRONG_SHARE, LESSON_SHARE = 0.12, 0.15
KEEPING_WEIGHT = 2.0


def tune(
    folder: Path, sheets: list[Sheet], corpus: Corpus, pieces: WordPieces, steps: int, report: Report
) -> bytes:
    """Site factors get outputs for the time being, so that the states learn to show them to the head."""
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    encoder, before = ThawedEncoder(folder, device), ThawedEncoder(folder, device).requires_grad_(False)
    site_codes = sorted({label for sheet in sheets for label in sheet.verdict.held}.difference(LABELS))
    labels = [*LABELS, *site_codes]
    width = encoder.width
    site_weights = nn.Parameter(torch.zeros(width, len(site_codes), device=device))
    groups: list[dict[str, Any]] = [
        {"params": encoder.parameters()},
        {"params": [site_weights], "lr": SITE_FACTOR_RATE},
    ]
    optimizer = torch.optim.Adam(groups, RATE, betas=(0.9, 0.98), fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / (WARM_UP_SHARE * steps), 1 - step / steps)
    )
    for step, batch in enumerate(
        islice(in_batches(mixed(sheets, corpus, pieces), ROWS_PER_BATCH, device), steps)
    ):
        report(step / steps)
        with fast_precision(device):
            logits, states = encoder(batch)
            earlier = before(batch)[0].float().sigmoid()
        logits = torch.cat([logits.float(), states.float() @ site_weights + STARTING_BIAS], 1)
        earlier = nn.functional.pad(earlier, (0, len(site_codes)))
        (loss_of(logits, earlier, batch, sheets, labels, pieces) / ROWS_PER_BATCH).backward()
        nn.utils.clip_grad_norm_(encoder.parameters(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
    return encoder.frozen()


def mixed(sheets: list[Sheet], corpus: Corpus, pieces: WordPieces) -> Iterator[Encoded]:
    """Varied corpus sentences, among which come the lessons, each with its place as its origin."""
    chance = random.Random(0)
    wrong = [at for at, s in enumerate(sheets) if s.verdict.missed(s.found) or s.verdict.wrong(s.found)]
    for _, example in ExampleStream(corpus.examples, seed=0):
        yield Encoded(None, list(pieces.encode(example.heading, example.text).windows()), [], {})
        for places, share in (wrong, WRONG_SHARE), (range(len(sheets)), LESSON_SHARE):
            if places and chance.random() < share:
                origin = chance.choice(places)
                yield Encoded(origin, list(pieces.encode(*sheets[origin].passage).windows()), [], {})


def loss_of(
    logits: Tensor,
    earlier: Tensor,
    batch: Batch,
    sheets: list[Sheet],
    labels: Sequence[str],
    pieces: WordPieces,
) -> Tensor:
    """A label that a lesson corrects is learnt for the sentence, from within its mark. All else is kept."""
    is_corrected = torch.zeros(len(batch.origins), len(labels), dtype=torch.bool, device=logits.device)
    wanted = torch.zeros_like(is_corrected, dtype=torch.float)
    is_outside_mark = torch.zeros_like(logits, dtype=torch.bool)
    for row, origin in enumerate(batch.origins):
        if origin is None:
            continue
        sheet = sheets[origin]
        for label in sheet.verdict.wrong(sheet.found):
            is_corrected[row, labels.index(label)] = True
        for label in sheet.verdict.missed(sheet.found):
            column = labels.index(label)
            is_corrected[row, column], wanted[row, column] = True, 1
            marked = {sheet.words.spans[place] for place in sheet.places_marked(label)}
            is_outside = [bounds not in marked for bounds in pieces.word_bounds(sheet.passage.text)]
            if marked:
                is_outside_mark[batch.sentence == row, column] = torch.tensor(
                    is_outside, device=logits.device
                )
    is_kept = ~is_corrected[batch.sentence] | is_outside_mark
    sentence_logits = pooled(logits.masked_fill(is_outside_mark, -40), batch.sentence, len(wanted))
    taught = cross_entropy(sentence_logits, wanted, is_corrected.float(), reduction="sum")
    return taught + KEEPING_WEIGHT * cross_entropy(logits, earlier, is_kept.float(), reduction="sum")
