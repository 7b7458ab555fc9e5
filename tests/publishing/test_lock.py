"""The lock installs on the oldest Python that the package accepts."""

import importlib.metadata

from packaging.specifiers import SpecifierSet

from reprobook import paths


def test_no_locked_version_needs_a_later_python():
    locked = set((paths.root() / "requirements.lock").read_text().splitlines())
    needs = {
        pin: SpecifierSet(each.metadata.get("Requires-Python") or "")
        for each in importlib.metadata.distributions()
        if (pin := f"{each.name}=={each.version}") in locked
    }
    assert needs
    assert [pin for pin, versions in needs.items() if "3.11.0" not in versions] == []
