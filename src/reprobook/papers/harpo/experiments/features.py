"""The tasks as arrays. Every arm and seed reads the same embeddings, so they are stored."""

from collections.abc import Sequence

import numpy as np

from reprobook import inputs
from reprobook.blocks.sentences import Encoder
from reprobook.inputs import access
from reprobook.runs import shared

from ..corpora import CORPORA, NAMES, TASKS, read_tasks

ENCODER = "all-minilm-l6-v2"
INPUTS = (*CORPORA, ENCODER)

_latest: dict[str, dict[str, np.ndarray]] = {}


def embed(texts: Sequence[str], device: str) -> np.ndarray:
    """Unit sentence embeddings: the mean of MiniLM's last layer over at most 64 tokens."""
    return Encoder(inputs.model_folder(ENCODER), device).embed(texts, max_tokens=64)


def _encode(train: int, test: int, device: str) -> dict[str, np.ndarray]:
    table = read_tasks(train, test)
    places, texts = table["text"].factorize()
    vectors = embed([*texts, *NAMES], device)
    return {
        "features": vectors[places],
        "names": vectors[len(texts) :],
        "task": table["task"].map(list(TASKS).index).to_numpy(dtype=int),
        "label": table["label"].map(NAMES.index).to_numpy(dtype=int),
        "split": table["split"].to_numpy(dtype=str),
    }


def encoded(train: int, test: int, device: str) -> dict[str, np.ndarray]:
    """Each example's features, task, label and split, and the embeddings of the label names."""
    key = repr((train, test, device, access.current()))
    if key not in _latest:  # so that a sweep reads the store once, and not once a run
        _latest.clear()
        _latest[key] = shared(_encode, train, test, device)
    return _latest[key]
