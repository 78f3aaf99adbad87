import pytest

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")
pytest.importorskip("onnx")

from tokenizers import Tokenizer  # noqa: E402

from ml_engine.reader import SHIPPED_MODEL, Reader  # noqa: E402
from ml_engine.reader.training import fitting, stream  # noqa: E402
from ml_engine.reader.training.build import build_pack  # noqa: E402
from ml_engine.reader.training.examples import parse_line  # noqa: E402

LINES = [
    "|Today {low mood=mood.depressed} again.|",
    "|She {fell=falls:present} at home.|",
    "|Denies SI.|suicidal.denied",
    "|The chest is clear.|",
]


def test_a_tiny_model_is_trained_exported_and_served(tmp_path, monkeypatch):
    monkeypatch.setattr(stream, "COMPOSED_SHARE", 0.01)
    monkeypatch.setattr(fitting, "ROWS_PER_BATCH", 2)
    monkeypatch.setattr(fitting, "ENCODER_RATE", 3e-3)
    monkeypatch.setattr(fitting, "HEAD_RATE", 3e-2)
    torch.set_num_threads(1)
    torch.manual_seed(0)
    shape = {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 2, "num_hidden_layers": 1}
    encoder = transformers.BertModel(
        transformers.BertConfig(**shape, attn_implementation="eager"), add_pooling_layer=False
    )
    tokenizer = Tokenizer.from_file(str(SHIPPED_MODEL / "tokenizer.json"))

    build_pack(encoder, tokenizer, [parse_line(line) for line in LINES], tmp_path, steps=200, seed=0)

    text = "Today low mood again. The chest is clear. She fell at home. Denies SI."
    (analysis,) = Reader(tmp_path).read([text])
    assert [mention.code for mention in analysis.factors] == ["mood.depressed", "suicidal.denied"]
    assert [text[m.start : m.end] for m in (analysis.factors[0], *analysis.syndromes)] == ["low mood", "fell"]
