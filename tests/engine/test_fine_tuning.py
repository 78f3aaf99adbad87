import pytest

torch = pytest.importorskip("torch")

from benchmarks.lesson_sets import LessonSet  # noqa: E402
from ml_engine.reader import SHIPPED_MODEL, Reader  # noqa: E402
from ml_engine.reader.pack import UPPER, open_pack  # noqa: E402
from ml_engine.reader.passages import Passage  # noqa: E402
from ml_engine.reader.training.batches import Encoded, in_batches  # noqa: E402
from ml_engine.teaching.full import full_fine_tune  # noqa: E402
from ml_engine.teaching.tuning.thawing import ThawedEncoder  # noqa: E402

CPU = torch.device("cpu")
HOARDING = LessonSet.named("hoarding")


def test_the_thawed_encoder_is_the_shipped_one(reader):
    encoder = ThawedEncoder(SHIPPED_MODEL, CPU)
    assert encoder.frozen() == (SHIPPED_MODEL / UPPER).read_bytes()
    passages = [Passage("mental", "Affect is flat and he denies SI."), Passage("", "Her mother fell.")]
    windows = [list(reader.classifier.pieces.encode(*each).windows()) for each in passages]
    (batch,) = in_batches([Encoded(None, each, [], {}) for each in windows], 1, CPU)
    served = torch.cat([torch.tensor(each.logits) for each in reader.classifier.encode(passages)])
    # They differ by the rounding of activations, which training leaves out.
    assert (encoder(batch)[0] - served).abs().mean() < 0.05 * served.abs().mean()


def test_a_fine_tune_changes_the_encoder_learns_a_site_factor_and_keeps_the_rest(tmp_path):
    pack = full_fine_tune(SHIPPED_MODEL, HOARDING.taught, HOARDING.factors, tmp_path, steps=3)
    assert pack.encoder_digest != open_pack(SHIPPED_MODEL).encoder_digest
    (analysis,) = Reader(tmp_path).read(["Still hoarding. Reports suicidal ideation. Denies hallucinations."])
    codes = [each.code for each in analysis.factors]
    assert codes == ["site.hoarding", "suicidal.ideation", "thought.hallucinations_denied"]


def test_a_cancelled_fine_tune_writes_nothing(tmp_path):
    def cancel(share, step):
        if step == "Fine-tuning the transformer":
            raise InterruptedError

    with pytest.raises(InterruptedError):
        full_fine_tune(SHIPPED_MODEL, HOARDING.taught, HOARDING.factors, tmp_path / "out", cancel)
    assert not (tmp_path / "out").exists()
