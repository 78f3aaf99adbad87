"""A model pack: a folder of ONNX graphs and JSON, with a manifest that holds the hash of each file."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ml_engine.reader.labels import LABELS

SHIPPED_MODEL = Path(__file__).with_name("model")
MANIFEST = "manifest.json"
# The encoder is in two parts, so that a sentence can stop between them.
LOWER, UPPER, GATE, TOKENIZER, LEXICON = FILES = (
    "lower.onnx",
    "upper.onnx",
    "gate.onnx",
    "tokenizer.json",
    "lexicon.json",
)
# Only in a pack that a site has taught.
TAUGHT = "taught.npz"


class PackError(Exception):
    """The folder does not hold a model that can be trusted."""


@dataclass(frozen=True, slots=True)
class Pack:
    folder: Path
    digest: str
    encoder_digest: str  # Models that read the encoder's states are tied to this. A quick update keeps it.
    site_codes: tuple[str, ...]  # The site's own factors that it has been taught.


def open_pack(folder: Path) -> Pack:
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        hashes = hashes_in(folder)
        sealed = manifest["sha256"]
        damaged = [name for name in (*FILES, TAUGHT) if sealed.get(name) != hashes.get(name)]
        labels, site_codes = tuple(manifest["labels"]), tuple(manifest.get("site_codes", ()))
    except OSError as error:
        raise PackError(
            f"The reader's model cannot be opened: {error.filename}: {error.strerror}."
        ) from error
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise PackError(f"The reader's model is corrupt: {folder / MANIFEST} is not a manifest.") from error
    if damaged:
        raise PackError(f"The reader's model is corrupt: {folder / damaged[0]} does not match its hash.")
    if labels != LABELS:
        raise PackError(f"The reader's model in {folder} was trained for another codebook.")
    digest = hashlib.sha256("".join(hashes.values()).encode()).hexdigest()
    return Pack(folder, digest, hashes[UPPER], site_codes)


def seal_pack(folder: Path, training: dict[str, object], site_codes: Sequence[str] = ()) -> None:
    manifest = {"sha256": hashes_in(folder), "training": training, "labels": LABELS, "site_codes": site_codes}
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=1) + "\n", encoding="utf-8")


def hashes_in(folder: Path) -> dict[str, str]:
    names = (*FILES, TAUGHT) if (folder / TAUGHT).exists() else FILES
    return {name: hashlib.sha256((folder / name).read_bytes()).hexdigest() for name in names}
