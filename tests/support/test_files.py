import errno
import os
import shutil
from pathlib import Path
from unittest.mock import Mock

import pytest

from battleship import BattleshipError
from battleship.support.files import user_path, write_atomically, write_together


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


@pytest.mark.parametrize("old", [{}, {"a": "old", "gone": "old", "last": "old"}])
def test_files_written_together_are_all_old_or_all_new_at_every_step(old, tmp_path, monkeypatch):
    names, new = ("a", "gone", "added", "last"), {"a": "new", "added": "new", "last": "new"}
    folder, kills = tmp_path / "out", []

    def write(into, contents=new):
        for name, text in contents.items():
            (into / name).write_text(text)

    def read(place):
        return {name: (place / name).read_text() for name in names if (place / name).exists()}

    def copying(change):
        def copy_first(*arguments, **keys):  # the copy is what a kill at this moment would leave
            kills.append(shutil.copytree(folder, tmp_path / str(len(kills)), symlinks=True))
            return change(*arguments, **keys)

        return copy_first

    folder.mkdir()
    write(folder, old)
    with monkeypatch.context() as patch:
        for change in ("replace", "unlink"):
            patch.setattr(Path, change, copying(getattr(Path, change)))
        write_together(folder, names, write)
    seen = list(map(read, kills))
    assert seen == [old] * seen.count(old) + [new] * seen.count(new)
    assert (seen[0], seen[-1]) == (old, new)
    for place in (*kills, folder):  # the next save cleans up after a kill
        write_together(place, names, write)
        assert {file.name: file.read_text() for file in place.iterdir()} == new
        assert not any(file.is_symlink() for file in place.iterdir())


def test_files_are_written_together_where_there_are_no_links(tmp_path, monkeypatch):
    monkeypatch.setattr(Path, "symlink_to", Mock(side_effect=OSError))
    (tmp_path / "old").touch()
    write_together(tmp_path, ["old", "new"], lambda into: (into / "new").touch())
    assert [file.name for file in tmp_path.iterdir()] == ["new"]
