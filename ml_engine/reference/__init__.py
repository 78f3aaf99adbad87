"""The published methods that the reader is measured against. docs/references.md describes them."""

from ml_engine.reference.apart import ReferenceFailed, train_and_read
from ml_engine.reference.catalogue import REFERENCES, Reference, installed

__all__ = ["REFERENCES", "Reference", "ReferenceFailed", "installed", "train_and_read"]
