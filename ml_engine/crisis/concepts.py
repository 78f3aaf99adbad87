"""Concepts from the last six months of notes and prescriptions, as tf-idf weights and LDA topics."""

import numpy as np
import polars as pl
from scipy import sparse
from scipy.special import digamma
from sklearn.decomposition import LatentDirichletAllocation
from sklearn.feature_extraction.text import TfidfTransformer

from ml_engine.crisis.calendar import OPEN
from ml_engine.crisis.catalogue import FINDING_LABELS, MEDICATION, NOTE_MEMORY, OWN, TFIDF, TOPIC
from ml_engine.crisis.histories import Histories
from ml_engine.crisis.history import Rows, keys_of
from ml_engine.crisis.modelfile import Vocabulary

CANDIDATES, EACH_PATIENTS_BEST, SELECTED = 3000, 10, 100
TOPICS, TOPIC_CONCEPTS, TOPIC_DOCUMENTS, TOPIC_PASSES = 20, 250, 3000, 20
# A rarer concept could point to a person, and the vocabulary travels in the model's file.
FEWEST_PATIENTS = 10


def fit_vocabulary(histories: Histories, before: int, seed: int) -> Vocabulary | None:
    """Selects the concepts most often among a patient's ten weightiest. None if there are too few."""
    mentions = histories.mentions.filter(pl.col("known") < before)
    spread = mentions.group_by("code").agg(patients=pl.n_unique("patient"))
    common = spread.filter(pl.col("patients") >= FEWEST_PATIENTS).sort(
        ["patients", "code"], descending=[True, False]
    )
    codes = common["code"].head(CANDIDATES).to_list()
    if len(codes) < 2:
        return None
    by_day = counts_by(mentions, ["patient", "day"], codes)
    weighting = TfidfTransformer().fit(by_day)
    weights = sparse.coo_array(weighting.transform(counts_by(mentions, ["patient"], codes)))
    ranked = pl.DataFrame({"patient": weights.row, "concept": weights.col, "weight": weights.data})
    best = ranked.filter(
        pl.col("weight").rank("ordinal", descending=True).over("patient") <= EACH_PATIENTS_BEST
    )
    votes = np.bincount(best["concept"], minlength=len(codes))
    order = np.argsort(-votes, kind="stable")[:TOPIC_CONCEPTS]

    documents = by_day[np.random.default_rng(seed).permutation(by_day.shape[0])[:TOPIC_DOCUMENTS]][:, order]
    lda = LatentDirichletAllocation(TOPICS, max_iter=6, max_doc_update_iter=TOPIC_PASSES, random_state=seed)
    chosen = [codes[each] for each in order]
    names = dict(histories.records.concepts.select(OWN + pl.col("code"), "name").unique().iter_rows())
    return Vocabulary(
        codes=chosen,
        labels=[names.get(code) or label_of(code) for code in chosen],
        idf=weighting.idf_[order[:SELECTED]].round(5).tolist(),
        topics=lda.fit(documents).components_.round(5).tolist(),
    )


def label_of(code: str) -> str:
    if code.startswith(MEDICATION):
        return code.removeprefix(MEDICATION).capitalize()
    return FINDING_LABELS.get(code) or f"Concept {code.removeprefix(OWN)}"


def numbered(mentions: pl.DataFrame, codes: list[str]) -> pl.DataFrame:
    return mentions.join(pl.DataFrame({"code": codes}).with_row_index("concept"), on="code")


def counts_by(mentions: pl.DataFrame, document: list[str], codes: list[str]) -> sparse.csr_array:
    table = numbered(mentions, codes).select("concept", row=pl.struct(document).rank("dense") - 1)
    places = table["row"].to_numpy().astype(np.int32), table["concept"].to_numpy().astype(np.int32)
    return sparse.csr_array((np.ones(len(table)), places), (places[0].max() + 1, len(codes)))


def counts_at(histories: Histories, rows: Rows, codes: list[str]) -> np.ndarray:
    """A mention counts for the run of rows from when it was known until six months after its end."""
    mentions = numbered(histories.mentions, codes)
    expiry = mentions.select((pl.col("end") + NOTE_MEMORY).clip("known", OPEN)).to_series()
    steps = np.zeros((len(rows) + 1, len(codes)), np.float32)
    for day, step in ((mentions["known"], 1), (expiry, -1)):
        first_row = np.searchsorted(rows.keys, keys_of(mentions["patient"], day))
        np.add.at(steps, (first_row, mentions["concept"].to_numpy()), step)
    return np.cumsum(steps[:-1], axis=0)


def topic_shares(counts: np.ndarray, topics: np.ndarray) -> np.ndarray:
    """LDA's variational step for all rows at once; scikit-learn's goes row by row, which is too slow."""
    of_concept = expected(topics).astype(np.float32)
    shares = np.ones((len(counts), len(topics)), np.float32)
    for _ in range(TOPIC_PASSES):
        of_topic = expected(shares)
        shares = 1 / len(topics) + of_topic * ((counts / (of_topic @ of_concept + 1e-30)) @ of_concept.T)
    return shares / shares.sum(axis=1, keepdims=True)


def expected(dirichlet: np.ndarray) -> np.ndarray:
    # Floored, since arithmetic on subnormal numbers is many times slower.
    return np.exp(digamma(dirichlet) - digamma(dirichlet.sum(axis=1, keepdims=True))).clip(1e-12)


def columns(histories: Histories, rows: Rows, vocabulary: Vocabulary) -> dict[str, np.ndarray]:
    """Rows with no concept at all are missing."""
    counts = counts_at(histories, rows, vocabulary.codes)
    has_any = counts.any(axis=1)
    counts = counts[has_any]
    weights = counts[:, : len(vocabulary.idf)] * np.array(vocabulary.idf, np.float32)
    weights /= np.linalg.norm(weights, axis=1, keepdims=True).clip(1e-9)
    found: dict[str, np.ndarray] = {}
    for group, values in ((TFIDF, weights), (TOPIC, topic_shares(counts, np.array(vocabulary.topics)))):
        table = np.full((len(rows), values.shape[1]), np.nan, np.float32, order="F")
        table[has_any] = values
        found |= {f"{group}:{number}": column for number, column in enumerate(table.T)}
    return found
