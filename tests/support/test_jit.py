"""The kernels' disk cache. Dropping the modules stands in for starting a new process."""

import importlib
import sys

import pytest

from battleship.support import jit

INNER = """
import numpy as np
from battleship.support.jit import kernel
WHOLE, REAL, PAIR, TABLE = {whole}, {real}, (0, {pair}), np.array([{table}])
@kernel
def callee():
    return {callee}
"""
OUTER = """
from battleship.support.jit import kernel
from inner_kernels import WHOLE, REAL, PAIR, TABLE{imports}
@kernel
def total():
    return WHOLE + REAL + PAIR[1] + TABLE[0]{terms}
"""


@pytest.fixture
def build(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(jit, "cache_root", lambda: tmp_path / "cache")

    def import_afresh(calls=False, **changes):
        values = {"whole": 1, "real": 1.0, "pair": 1, "table": 1, "callee": 1} | changes
        (tmp_path / "inner_kernels.py").write_text(INNER.format(**values))
        outer = tmp_path / "outer_kernels.py"
        if not outer.exists():
            outer.write_text(OUTER.format(imports=", callee" * calls, terms=" + callee()" * calls))
        monkeypatch.setattr(jit, "_digests", {})
        for name in ("inner_kernels", "outer_kernels"):
            monkeypatch.delitem(sys.modules, name, raising=False)
        importlib.invalidate_caches()
        return importlib.import_module("outer_kernels").total

    return import_afresh


def test_the_cache_is_used_until_a_callee_in_another_file_changes(build):
    assert build(calls=True)() == 5
    again = build(calls=True)
    assert again() == 5
    assert again.stats.cache_hits.total() == 1
    assert build(calls=True, callee=2)() == 6


def test_a_changed_constant_in_another_file_is_noticed(build):
    assert build()() == 4
    for change in ({"whole": 2}, {"real": 2.0}, {"pair": 2}, {"table": 2}):
        assert build(**change)() == 5


def test_kernels_run_with_no_writable_cache(build, tmp_path):
    (tmp_path / "cache").write_text("a file where the folder should be")
    assert build()() == 4
    assert not list(tmp_path.rglob("*.nbi"))
