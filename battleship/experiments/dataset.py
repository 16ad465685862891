"""Writing games as a Minari dataset, which opens whatever stops the writing."""

import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import gymnasium
import minari
import numpy as np
from minari.data_collector import EpisodeBuffer
from minari.dataset.minari_dataset import parse_dataset_id
from minari.dataset.minari_storage import MinariStorage
from minari.namespace import create_namespace, list_local_namespaces

from battleship.envs import BattleshipEnv
from battleship.game.board import Board
from battleship.game.placers import anchored
from battleship.support.errors import BattleshipError
from battleship.support.files import new_file
from battleship.support.importing import reference
from battleship.support.signals import on_stop_signal

BATCH = 20  # games held in memory, and then written together
OVERHEAD = 40_000  # bytes; HDF5 takes about half of this for a game, whatever its size


def _dataset_id(out: Path) -> str:
    """The folder's path below Minari's root, or elsewhere its name."""
    root = os.environ.get("MINARI_DATASETS_PATH", Path.home() / ".minari/datasets")
    for spell in (os.path.abspath, os.path.realpath):
        if Path(spell(root)) in Path(spell(out)).parents:
            return Path(spell(out)).relative_to(spell(root)).as_posix()
    return out.resolve().name


def check_folder(out: Path) -> None:
    """Refuse a folder that is in use, or that would break Minari's list of datasets."""
    if os.path.isdir(out) and any(out.iterdir()):  # noqa: PTH112 - no error on a long name
        raise BattleshipError(f"{out} is not empty. Choose another folder, or delete it.")
    new_file(out / "data", overwrite=False)
    name = _dataset_id(out)
    try:
        parse_dataset_id(name)
    except (ValueError, TypeError):
        raise BattleshipError(
            f"Minari cannot list a dataset named {name}. Use letters, digits, - and _, end with a "
            "version, and give any namespace two letters or more: mine/density-v0."
        ) from None
    for above in out.absolute().parents[: name.count("/")]:
        if above.name == "data" or (above / "data").exists():
            raise BattleshipError(
                f"Minari takes any folder that holds data/ for a dataset, so it could not list "
                f"{name}. Choose another namespace."
            )


def _from_anywhere(choice: Any) -> Any:
    """An observation, reward or placer, with the whole path of any file that it names."""
    if isinstance(choice, dict) and "name" in choice:
        return choice | {"name": _from_anywhere(choice["name"])}
    if not isinstance(choice, str):
        return choice
    module, title = reference(choice) or ("", "")
    if Path(f"{module}.py").is_file():  # a module in the working folder
        choice = f"{module}.py:{title}"
    return anchored(choice)


def episode(board: Board, arrays: Mapping[str, Any]) -> EpisodeBuffer:
    """A game as Minari stores it. Its `options` make `reset` deal the same map."""
    ships = np.array([(ship.x, ship.y, ship.length, ship.horizontal) for ship in board.ships])
    steps = {key: rows for key, rows in arrays.items() if key != "masks"}
    infos = {"action_mask": arrays["masks"].view("int8")}
    return EpisodeBuffer(options={"ships": ships}, infos=infos, **steps)


def _append(storage: MinariStorage, batch: Sequence[EpisodeBuffer]) -> None:
    """Add the games that there is room for.

    HDF5 can ruin the whole file if the disk fills while it writes. So the room is taken first, as
    zeros at the file's end, which HDF5 writes over and then trims.
    """
    file, fitting = storage.data_path / "main_data.hdf5", []
    try:
        for game in batch:
            size = game.observations.nbytes + game.infos["action_mask"].nbytes
            with file.open("ab") as stream:
                stream.write(bytes(3 * size + OVERHEAD))  # an array's last chunks are padded
            fitting.append(game)
    finally:
        signals: list[int] = []
        with on_stop_signal(signals.append):
            storage.update_episodes(fitting)
    if signals:
        raise KeyboardInterrupt


def write(
    out: Path,
    env: BattleshipEnv,
    arguments: Mapping[str, Any],
    metadata: Mapping[str, Any],
    episodes: Iterator[EpisodeBuffer],
) -> MinariStorage:
    """Write the games as they come. `arguments` are those that `env` was made with."""
    folder, name, kept = out.absolute() / "data", _dataset_id(out), 0  # Minari needs a whole path
    parts = {key: _from_anywhere(arguments[key]) for key in ("obs", "reward", "placer")}
    spec = gymnasium.spec("Battleship-v1")
    spec = replace(spec, kwargs={**arguments, **parts}, max_episode_steps=env.rules.turn_cap)
    try:
        folder.mkdir(parents=True)
        if (namespace := name.rpartition("/")[0]) and namespace not in list_local_namespaces():
            create_namespace(namespace)
        storage = MinariStorage.new(folder, env.observation_space, env.action_space, spec)
        storage.update_metadata(
            {**metadata, "dataset_id": name, "minari_version": minari.__version__}
        )
        storage.update_episodes([])  # it starts the file
        while batch := list(islice(episodes, BATCH)):
            try:
                _append(storage, batch)
            finally:
                kept = storage.total_episodes
    except OSError as error:  # h5py's names no file
        cause = os.strerror(error.errno) if error.errno else error
        rest = f"The {kept:,} games so far are kept." if kept else "Nothing was written."
        raise BattleshipError(f"Cannot write {out}: {cause}. {rest}") from None
    finally:
        if not kept:
            shutil.rmtree(folder, ignore_errors=True)
    return storage
