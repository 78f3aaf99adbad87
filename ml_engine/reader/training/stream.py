"""The order in which training meets its examples."""

import random
from collections.abc import Iterator, Sequence

from ml_engine.reader.training.composing import Composer
from ml_engine.reader.training.examples import Example
from ml_engine.reader.training.varying import joined, varied

# Most real sentences are plainly about something else. Once learnt, they return only now and then.
LEARNT_LOSS = 0.02
RETURN_CHANCE_WITH_LABELS, RETURN_CHANCE_WITHOUT = 0.8, 0.15
COMPOSED_SHARE = 0.17
JOINED_SHARE = 0.06


class ExampleStream:
    """Endless shuffled passes over the examples, varied afresh each time and mixed with composed ones."""

    def __init__(self, examples: Sequence[Example], seed: int) -> None:
        self.examples = examples
        self.labelled = [example for example in examples if example.labels]
        self.chance = random.Random(seed)
        self.composer = Composer(self.chance)
        self.losses = [LEARNT_LOSS if example.labels else LEARNT_LOSS / 2 for example in examples]
        self.passes = 0

    def __iter__(self) -> Iterator[tuple[int | None, Example]]:
        while True:
            self.passes += 1
            for origin in self.chance.sample(range(len(self.examples)), len(self.examples)):
                if self.is_due(origin):
                    yield origin, varied(self.examples[origin], self.chance)
                    yield from ((None, varied(made, self.chance)) for made in self.made_up(origin))

    def is_due(self, origin: int) -> bool:
        least = RETURN_CHANCE_WITH_LABELS if self.examples[origin].labels else RETURN_CHANCE_WITHOUT
        return self.chance.random() < max(least, self.losses[origin] / LEARNT_LOSS)

    def made_up(self, origin: int) -> Iterator[Example]:
        if self.chance.random() < COMPOSED_SHARE:
            yield self.composer.compose()
        if self.chance.random() < JOINED_SHARE:
            pair = [self.examples[origin], self.chance.choice(self.labelled)]
            self.chance.shuffle(pair)
            if both := joined(pair[0], pair[1], self.chance):
                yield both

    def record(self, origins: Sequence[int | None], losses: Sequence[float]) -> None:
        for origin, loss in zip(origins, losses, strict=True):
            if origin is not None:
                self.losses[origin] = loss
