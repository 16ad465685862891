import errno
import os
from pathlib import Path

import pytest

from battleship import BattleshipError
from battleship.support.files import user_path, write_atomically


def test_a_full_disk_keeps_the_old_file_and_leaves_no_litter(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    file = tmp_path / "new folder/file"
    write_atomically(file, b"old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(BattleshipError, match="No space left"):
        write_atomically(file, b"new")
    assert [path.read_bytes() for path in file.parent.iterdir()] == [b"old"]


def test_links_and_pipes_are_not_replaced(tmp_path):
    (tmp_path / "link").symlink_to("file")
    write_atomically(tmp_path / "link", b"data")
    assert (tmp_path / "file").read_bytes() == b"data"
    os.mkfifo(tmp_path / "pipe")
    for name, cause in [("pipe", "not a plain file"), ("file/inner", "file is not a folder")]:
        with pytest.raises(BattleshipError, match=cause):
            write_atomically(tmp_path / name, b"")
    assert (tmp_path / "pipe").is_fifo()


def test_paths_as_typed(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "a\\b").touch()
    assert user_path("~/a\\b") == tmp_path / "a\\b"
    assert user_path("~/a\\c") == tmp_path / "a/c"
    assert str(user_path("~no such user")) == "~no such user"


def test_a_file_that_is_being_read_is_replaced_a_moment_later(tmp_path, monkeypatch):
    replace, refusals = Path.replace, [PermissionError(), PermissionError()]

    def as_on_windows(source, target):
        if refusals:
            raise refusals.pop()
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", as_on_windows)
    write_atomically(tmp_path / "file", b"new")
    assert (tmp_path / "file").read_bytes() == b"new"
