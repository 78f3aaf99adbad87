"""Rebuild the reader's model pack from the corpus."""

import argparse
import logging
from pathlib import Path

from tokenizers import Tokenizer
from transformers import AutoTokenizer, BertModel

from ml_engine.files import InputError
from ml_engine.reader.pack import SHIPPED_MODEL
from ml_engine.reader.training.build import build_pack
from ml_engine.reader.training.examples import read_corpus
from ml_engine.reader.training.real_notes import read_real_notes


def load_base(name: str) -> tuple[BertModel, Tokenizer]:
    # On a CPU, the fused attention's backward pass costs as much as all the matrix products together.
    encoder = BertModel.from_pretrained(
        name, add_pooling_layer=False, attn_implementation="eager", attention_probs_dropout_prob=0.0
    )
    return encoder, AutoTokenizer.from_pretrained(name).backend_tokenizer


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m ml_engine.reader.training", description=__doc__)
    parser.add_argument(
        "notes", nargs="?", type=Path, help="the MTSamples notes labelled in corpus/mtsamples"
    )
    parser.add_argument("--out", type=Path, default=SHIPPED_MODEL, help="default: replace the shipped model")
    parser.add_argument(
        "--base", default="sentence-transformers/all-MiniLM-L6-v2", help="a BERT's name or folder"
    )
    parser.add_argument("--steps", type=int, default=28_000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("ml_engine").setLevel(logging.INFO)

    try:
        real = list(read_real_notes(options.notes)) if options.notes else []
    except InputError as error:
        parser.exit(1, f"{error}\n")
    if options.notes and not real:
        parser.exit(1, f"{options.notes}: none of its notes is listed in corpus/mtsamples/notes.csv.\n")
    encoder, tokenizer = load_base(options.base)
    build_pack(encoder, tokenizer, [*read_corpus(), *real], options.out, options.steps, options.seed)


if __name__ == "__main__":
    main()
