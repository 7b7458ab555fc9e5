"""The system's limit on a file's size makes writes fail part of the way, as a full disk does."""

import pytest

from reprobook.runs.records import Record

pytest.importorskip("resource")
LIMITED = """
import resource, sys
from reprobook.cli import main
sys.dont_write_bytecode = True
resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv.pop(1)), resource.RLIM_INFINITY))
main()
"""


def refusal(toy, size, *arguments):
    done = toy.python("-c", LIMITED, size, *arguments, check=False)
    assert done.returncode == 1
    assert "Traceback" not in done.stderr
    assert not list(toy.root.rglob("*.tmp"))
    return done.stderr


@pytest.mark.slow
def test_a_run_that_cannot_be_stored_is_reported_and_later_computed(toy):
    toy.edit("experiments.py", "samples: int = 50", "samples: int = 60\n    note: str = 'x' * 9000")
    before = Record(toy.results).rows("centre")
    assert ".cache/runs" in refusal(toy, 80, "publish", "toy")
    assert Record(toy.results).rows("centre").equals(before)

    # With more room the store's entries fit, and then the rows, but not the long manifest.
    for size, file in [(500, "centre.csv"), (5000, "manifest.json")]:
        assert file in refusal(toy, size, "publish", "toy")
        assert Record(toy.results).rows("centre").equals(before)

    toy.run("publish", "toy")
    assert "matches" in toy.run("verify", "toy").stdout
    assert not Record(toy.results).rows("centre").equals(before)
    assert sorted(file.name for file in toy.results.iterdir()) == ["centre.csv", "manifest.json"]


def test_verdicts_need_no_room(toy):
    assert "supported" in toy.python("-c", LIMITED, 0, "claims").stdout
