"""The kernels' disk cache. Dropping the modules stands in for starting a new process."""

import errno
import importlib
import os
import subprocess
import sys

import numba
import pytest

from battleship.support import jit
from battleship.support.compiling import NOTICE, announce_compiling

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


def flip_the_middle(data):
    middle = len(data) // 2
    return data[:middle] + bytes(b ^ 1 for b in data[middle : middle + 8]) + data[middle + 8 :]


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_damaged_cache_is_compiled_again_and_mended(build, tmp_path, suffix):
    assert build()() == 4
    for damage in (lambda _: b"", lambda data: data[:40], lambda _: b"junk", flip_the_middle):
        [file] = tmp_path.rglob(f"*.{suffix}")
        file.write_bytes(damage(file.read_bytes()))
        for hits in (0, 1):
            total = build()
            assert (total(), total.stats.cache_hits.total()) == (4, hits)


def test_kernels_run_on_a_full_disk_even_with_a_damaged_cache(build, tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    assert build(calls=True)() == 5
    for file in tmp_path.rglob("*.nbi"):
        file.write_bytes(b"")
    monkeypatch.setattr(os, "replace", refuse)
    assert build(calls=True)() == 5
    assert not list(tmp_path.rglob("*.nbi"))


def test_code_that_checks_bounds_is_cached_apart(build, monkeypatch):
    hits = []
    for checked in (0, 1, 1, 0):
        monkeypatch.setattr(numba.config, "BOUNDSCHECK", checked)
        total = build()
        total()
        hits.append(total.stats.cache_hits.total())
    assert hits == [0, 0, 1, 1]


def test_compiling_is_announced_once_and_only_for_a_command(build, monkeypatch, capfd):
    monkeypatch.setattr(jit, "SIZEABLE", 0)
    monkeypatch.setattr(sys, "__stderr__", sys.stderr)
    build()()
    with announce_compiling():
        build()()  # from the cache
    assert capfd.readouterr().err == ""
    with announce_compiling(), announce_compiling():
        build(whole=2)()
        build(whole=3)()
    assert capfd.readouterr().err == f"{NOTICE}\n"


def test_one_worker_speaks_for_all_and_a_captured_one_for_none(monkeypatch, capfd):
    monkeypatch.setattr(sys, "__stderr__", sys.stderr)
    module = sys.modules[announce_compiling.__module__].__file__
    worker = [sys.executable, "-c", f"import runpy; runpy.run_path({module!r})['say_compiling']()"]
    with announce_compiling():
        assert subprocess.run(worker, capture_output=True, check=True).stderr == b""
        for _ in range(2):
            subprocess.run(worker, check=True)
    assert capfd.readouterr().err == f"{NOTICE}\n"
