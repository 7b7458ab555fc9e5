"""Reading the corpora, and encoding them. Tests of the real ones skip without them."""

import numpy as np
import pandas as pd
import pytest
import torch

from reprobook import inputs
from reprobook.papers.harpo import corpora
from reprobook.papers.harpo.experiments import features


def test_a_text_stays_only_in_the_latest_split_that_any_task_has_it_in():
    rows = [
        ("a", "train", "Oh, my God!"),
        ("a", "validation", "OH MY GOD"),
        ("b", "test", "oh my god."),
        ("a", "train", "We were on a break"),
        ("b", "train", "We were on a break"),
        ("a", "train", "Pivot"),
        ("a", "validation", "Pivot!"),
    ]
    table = pd.DataFrame(rows, columns=["task", "split", "text"])
    assert corpora.without_leaks(table).index.tolist() == [2, 3, 4, 6]


def test_tweeteval_is_rebuilt_under_its_registered_names(tmp_path):
    source, upstream = inputs.source("tweeteval"), tmp_path / ".upstream"
    for name, digest in source.upstream.items():
        (upstream / name).parent.mkdir(parents=True, exist_ok=True)
        (upstream / name).write_text(digest)
    corpora.flatten_tweeteval(upstream, tmp_path)
    assert {file.name: file.read_text() for file in tmp_path.glob("*.txt")} == source.files


def test_the_real_corpora_have_their_published_sizes_and_share_no_text_across_splits():
    if inputs.missing(corpora.CORPORA, download=False):
        pytest.skip("the corpora are not on this machine")
    table = corpora.read_tasks(10**5, 10**5)
    sizes = table.query("split == 'test'")["task"].value_counts()
    expected = {"dialogue emotion": 2610, "tweet emotion": 1421, "tweet irony": 784}
    expected |= {"dialogue sentiment": 2610, "tweet sentiment": 12284, "sarcasm": 690 // 5}
    assert sizes[list(expected)].to_dict() == expected
    assert table.groupby("text")["split"].nunique().max() == 1
    assert set(table.query("split != 'test'")["task"]) == set(corpora.TRAINED)
    for (task, _), labels in table.groupby(["task", "split"])["label"]:
        assert set(labels) == set(corpora.TASKS[task])
    # The labels' numbers mean what their names say.
    for task, word, label in [
        ("tweet emotion", "depress", "sadness"),
        ("tweet emotion", "angry", "anger"),
        ("tweet irony", "#irony", "ironic"),
        ("tweet sentiment", "love", "positive"),
        ("Reddit emotion", "sad", "sadness"),
    ]:
        own = table[(table["task"] == task) & table["text"].str.contains(word)]
        assert own["label"].mode()[0] == label


@pytest.mark.slow
def test_embeddings_are_the_masked_means_of_a_padded_batch():
    if inputs.missing([features.ENCODER], download=False):
        pytest.skip("its model has not been downloaded")
    from transformers import AutoModel, AutoTokenizer

    texts, folder = (
        ["joy", "so " * 99, "What a day.", "", "anger"],
        inputs.model_folder(features.ENCODER),
    )
    options = {"padding": True, "truncation": True, "max_length": 64, "return_tensors": "pt"}
    batch = AutoTokenizer.from_pretrained(folder)(texts, **options)
    with torch.no_grad():
        states = AutoModel.from_pretrained(folder)(**batch).last_hidden_state
    expected = torch.nn.functional.normalize((states * batch["attention_mask"][..., None]).sum(1))
    np.testing.assert_allclose(features.embed(texts, "cpu"), expected, atol=1e-5)
