"""The kernels' disk cache. Dropping the modules stands in for starting a new process."""

import importlib
import sys

import numba
import pytest

from battleship.support import jit
from battleship.support.errors import BattleshipWarning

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
    monkeypatch.setattr(jit, "cache_folder", lambda: tmp_path / "cache")

    def import_afresh(calls=False, **changes):
        values = {"whole": 1, "real": 1.0, "pair": 1, "table": 1, "callee": 1} | changes
        (tmp_path / "inner_kernels.py").write_text(INNER.format(**values))
        outer = tmp_path / "outer_kernels.py"
        if not outer.exists():
            outer.write_text(OUTER.format(imports=", callee" * calls, terms=" + callee()" * calls))
        monkeypatch.setattr(jit, "_digests", {})
        jit._is_usable.cache_clear()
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


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_damaged_cache_is_passed_over_and_its_folder_is_named(build, tmp_path, suffix):
    assert build()() == 4
    [file] = tmp_path.rglob(f"*.{suffix}")
    for damaged in (b"", file.read_bytes()[:40], b"junk"):
        file.write_bytes(damaged)
        with pytest.warns(BattleshipWarning, match=f"Delete {file.parents[1]}$"):
            assert build()() == 4


def test_code_that_checks_bounds_is_cached_apart(build, monkeypatch):
    hits = []
    for checked in (0, 1, 1, 0):
        monkeypatch.setattr(numba.config, "BOUNDSCHECK", checked)
        total = build()
        total()
        hits.append(total.stats.cache_hits.total())
    assert hits == [0, 0, 1, 1]


def test_compiling_is_announced_once_and_only_for_a_command(build, monkeypatch, capsys):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    build()()
    with jit.announce_compiling():
        build()()  # from the cache
    assert capsys.readouterr().err == ""
    with jit.announce_compiling():
        build(whole=2)()
        build(whole=3)()
    assert capsys.readouterr().err == f"{jit.NOTICE}\n"
