"""The commands, run for real on the toy book."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from reprobook.publishing import notebooks
from reprobook.runs.records import Record

KEYS = {"chapter", "id", "text", "kind", "verdict", "scope", "basis", "paper_value", "source"}
KEYS |= {"margin", "estimate", "low", "high", "n", "control", "stale"}


def first_claim(toy):
    return json.loads(toy.run("claims", "toy", "--json").stdout)[0]


def test_claims_are_those_of_the_published_file(published_toy):
    claim = first_claim(published_toy)
    errors = pd.read_csv(published_toy.results / "centre.csv").pivot(
        index="seed", columns="arm", values="error"
    )
    test = stats.ttest_rel(np.log(errors["mean"]), np.log(errors["median"]))
    assert [claim["low"], claim["high"]] == pytest.approx(np.exp(test.confidence_interval()))
    assert claim.keys() >= KEYS
    assert [claim[k] for k in ("verdict", "control", "n", "stale")] == [
        "supported",
        "removed",
        12,
        False,
    ]


def test_a_draft_is_ignored_unless_named(toy):
    assert [c["title"] for c in json.loads(toy.run("list", "--json").stdout)] == ["The median"]
    (toy.root / "_toc.yml").write_text("format: jb-book\nroot: book/index\n")
    assert json.loads(toy.run("list", "--json").stdout) == []
    assert json.loads(toy.run("claims", "--json").stdout) == []
    assert toy.run("run", "--all").stdout == ""
    assert first_claim(toy)["id"] == "C1"


def test_run_at_full_adds_the_readers_verdict_and_leaves_the_source(toy):
    before = toy.notebook.read_bytes()
    toy.run("run", "toy", "--profile", "full", "--seed", "3", "--jobs", "2", "--out", "mine")
    cells = notebooks.code_cells(notebooks.read(toy.root / "mine/toy.ipynb"))
    assert "Your own runs" in "".join(notebooks.outputs(cells, "text/html"))
    assert "`full` with seed 3" in "".join(notebooks.outputs(cells, "text/markdown"))
    assert toy.notebook.read_bytes() == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run tyo", "Did you mean toy"),
        ("run", "--all"),
        ("run toy --profile fast", "fast"),
        ("run toy --out book/chapters", "source"),
        ("lab book/chapters", "source"),
        ("verify toy:C9", "C9"),
        ("verify toy:C2", "no published runs"),
        ("publish toy:center", "Did you mean centre"),
        ("data mnist", "mnist"),
        ("bench toy", "no benchmark"),
    ],
)
def test_a_mistake_gets_one_message(published_toy, arguments, message):
    assert message in published_toy.refusal(*arguments.split())


def test_publish_wants_claims_committed_and_computes_only_what_is_lacking(toy):
    toy.notebook.unlink()
    before = Record(toy.results).rows("centre")
    assert "up to date" in toy.run("publish", "toy").stdout
    toy.edit("experiments.py", "runs=12", "runs=14")
    assert first_claim(toy)["stale"]
    assert "amendments" in toy.refusal("publish", "toy")
    toy.edit("claims.py", 'id="C1",', 'id="C1", amendments=("two more runs",),', commit=False)
    assert "claims.py" in toy.refusal("publish", "toy")
    toy.commit()
    assert "8 runs published" in toy.run("publish", "toy").stdout
    pd.testing.assert_frame_equal(Record(toy.results).rows("centre")[: len(before)], before)
    assert [first_claim(toy)[key] for key in ("n", "stale")] == [14, False]


def test_verify_replays_and_reruns(published_toy):
    assert "matches" in published_toy.run("verify", "toy:C1").stdout
    lines = published_toy.run("verify", "toy:C1", "--seed", "1").stdout.splitlines()
    published, new = (line.split(": ")[1] for line in lines[-2:])
    assert published != new
    assert new.startswith("supported")


def test_changed_results_are_stale_and_cannot_be_renewed(toy):
    toy.edit("centres.py", "sample[0]", "sample[1]")  # an arm that quick does not run
    assert "stale" in toy.run("claims").stderr
    assert "Not reproduced: centre" in toy.refusal("verify", "toy")
    assert "Still stale" in toy.refusal("verify", "toy", "--renew")
    toy.notebook.unlink()
    assert "48 runs published" in toy.run("publish", "toy").stdout
    assert "matches" in toy.run("verify", "toy").stdout


def test_a_trained_result_that_differs_is_shown_against_the_spread(toy):
    toy.edit("experiments.py", "exact=True", "exact=False")
    toy.edit("centres.py", "sample[0]", "sample[1]")
    shown = toy.run("verify", "toy").stdout
    published = Record(toy.results).rows("centre").query("arm == 'first'").error
    assert "differs" in shown
    assert f"was published as {published.iloc[0]}." in shown
    assert f"{published.max():.4g}" in shown


def test_a_refactoring_is_renewed_unless_the_full_plan_changed(toy):
    toy.edit("centres.py", "sample[0]", "next(iter(sample))")
    assert first_claim(toy)["stale"]
    assert "renewed" in toy.run("verify", "toy", "--renew").stdout
    assert not first_claim(toy)["stale"]
    toy.edit("experiments.py", "draws=200", "draws=300")
    assert "Still stale" in toy.refusal("verify", "toy", "--renew")


@pytest.mark.slow
def test_a_change_to_the_unused_client_of_served_models_is_renewed_without_a_run(toy):
    toy.notebook.unlink()
    watched = "import reprobook.blocks.language.backends\n\nopen('imported', 'a').write('.')\n"
    toy.edit("centres.py", "import numpy as np\n", f"import numpy as np\n{watched}")
    toy.run("publish", "toy")
    client, imports = "../../blocks/language/endpoint.py", toy.root / "imported"
    for edits, processes in (([client], 1), ([client, "centres.py"], 3)):
        for file in edits:
            toy.edit(file, "\nimport ", "\nassert True\nimport ")
        imports.unlink()
        assert "renewed" in toy.run("verify", "toy", "--renew").stdout
        assert len(imports.read_text()) == processes


@pytest.mark.slow
def test_a_record_is_renewed_after_a_squash_only_if_its_code_survived(toy):
    def squash():
        root = toy.git("commit-tree", "HEAD^{tree}", "-m", "Squashed").strip()
        toy.git("reset", "--soft", root)
        toy.git("reflog", "expire", "--expire=now", "--all")
        toy.git("gc", "--quiet", "--prune=now")

    squash()
    toy.edit("centres.py", "sample[0]", "next(iter(sample))")
    assert "renewed" in toy.run("verify", "toy", "--renew").stdout
    toy.edit("centres.py", "next(iter(sample))", "list(sample)[0]")
    squash()
    refused = toy.python("-m", "reprobook", "verify", "toy", "--renew", check=False)
    assert refused.returncode and "history lacks the code" in refused.stdout


@pytest.mark.slow
def test_a_new_field_is_renewed_only_where_quick_rows_vouch_for_it(toy):
    toy.edit("experiments.py", "samples: int = 50", "samples: int = 50\n    scale: float = 1.0")
    toy.edit("experiments.py", "laplace(", "laplace(scale=config.scale, ")
    toy.edit("experiments.py", "draws=200", "draws=200, scale=2.0")  # quick cannot see this
    assert "Still stale" in toy.refusal("verify", "toy", "--renew")
    toy.edit("experiments.py", "draws=50", "draws=50, scale=2.0")  # it sees it, and differs
    assert "Still stale" in toy.refusal("verify", "toy", "--renew")
    toy.edit("experiments.py", "draws=200, scale=2.0", "draws=200")
    toy.edit("experiments.py", "draws=50, scale=2.0", "draws=50")
    assert "renewed" in toy.run("verify", "toy", "--renew").stdout
    toy.notebook.unlink()
    assert "up to date" in toy.run("publish", "toy").stdout


def test_claims_fails_on_an_invalid_check_and_not_on_a_reversed_claim(toy):
    toy.edit("claims.py", 'treatment="median"', 'treatment="trimmed"')
    toy.edit("claims.py", 'baseline="mean"', 'baseline="median"')
    assert first_claim(toy)["verdict"] == "reversed"
    toy.edit("claims.py", "Claim, ", "Bound, Claim, ")
    toothless = (
        'Bound(value="error", bound=99, control=Control("none", bound=98)), experiment="centre"'
    )
    toy.edit("claims.py", 'Untestable("a telescope")', toothless)
    assert "toy:C2" in toy.refusal("claims")


def test_a_claim_cannot_be_moved_or_dropped_unseen(toy):
    toy.edit("claims.py", "margin=1.2", "margin=5")
    assert "toy:C1 has other terms" in toy.run("claims").stderr
    assert "toy:C1 has other terms" in toy.refusal("publish", "toy")
    toy.edit("claims.py", 'id="C1"', 'id="C3"')
    assert "toy:C1 was judged" in toy.refusal("publish", "toy")


def test_publish_trusts_no_run_that_a_notebook_stored(toy):
    toy.notebook.unlink()
    before = Record(toy.results).rows("centre")
    shutil.rmtree(toy.results)
    patched = "import numpy; numpy.median = max; import reprobook.papers.toy.experiments as e"
    toy.python("-c", f"{patched}; e.CENTRE.run('full')")
    toy.run("publish", "toy")
    pd.testing.assert_frame_equal(Record(toy.results).rows("centre"), before)


def test_a_misspelt_claim_stops_publishing_after_one_seed(toy):
    shutil.rmtree(toy.results)
    toy.edit("claims.py", 'metric="error"', 'metric="eror"')
    assert "claim C1 on centre" in toy.refusal("publish", "toy")
    assert len(list(toy.root.glob(".cache/runs/*/*"))) == 4


@pytest.mark.slow
def test_timings_are_not_replayed_and_dull_quick_rows_renew_nothing(toy):
    toy.notebook.unlink()
    toy.edit("experiments.py", '[{"error": ', '[{"at": __import__("time").time(), "error": ')
    toy.edit("experiments.py", "exact=True", 'exact=True, timings=("at",)')
    toy.edit("centres.py", "np.sort(sample)[1:-1]", "sample if len(sample) < 99 else sample[1:]")
    toy.run("publish", "toy")
    assert "matches" in toy.run("verify", "toy").stdout
    toy.edit("centres.py", "sample[1:]", "sample[9:]")
    assert (
        "too alike" in toy.python("-m", "reprobook", "verify", "toy", "--renew", check=False).stdout
    )


def test_a_stored_verdict_never_outlives_its_rows_claim_or_rule(toy):
    assert first_claim(toy)["verdict"] == "supported"
    toy.edit("claims.py", "margin=1.2", "margin=9", commit=False)
    assert first_claim(toy)["verdict"] == "smaller"
    rule = toy.root / "src/reprobook/evidence/verdicts.py"
    rule.write_text(rule.read_text().replace("MIN_RUNS = 10", "MIN_RUNS = 100"))
    assert first_claim(toy)["verdict"] == "inconclusive"
    manifest = toy.results / "manifest.json"
    manifest.write_text(manifest.read_text().replace('"format": 1', '"format": 2'))
    assert "manifest.json has format 2" in toy.refusal("claims")
