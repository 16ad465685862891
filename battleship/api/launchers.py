"""Handing a sweep's jobs to one of Hydra's launchers."""

import os
import traceback
from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any

from hydra._internal.callbacks import Callbacks
from hydra._internal.core_plugins.file_config_source import FileConfigSource
from hydra.core.plugins import Plugins
from hydra.types import HydraContext, RunMode
from joblib import cpu_count
from omegaconf import DictConfig, OmegaConf, open_dict

from battleship.api.compose import hydra_session
from battleship.api.job import Task
from battleship.api.overrides import quote
from battleship.support.errors import BattleshipError
from battleship.support.workers import NEEDS_RAY, cluster_address


def require_launcher(overrides: Sequence[str]) -> None:
    """Hydra would only say that it knows no launcher of that name."""
    if "hydra/launcher=ray" in overrides and not find_spec("hydra_plugins.hydra_ray_launcher"):
        raise BattleshipError(f"hydra/launcher=ray {NEEDS_RAY}")


def prepare(launcher: DictConfig, jobs: int) -> None:
    """Fill in our defaults. Ray starts now, as it would replace any signal handlers set before."""
    if launcher.get("n_jobs") == -1:
        launcher.n_jobs = min(cpu_count(), jobs)
    if launcher.get("batch_size") == "auto":
        launcher.batch_size = "1"
    if "ray" not in launcher or "init" not in launcher.ray:
        return
    if os.environ.get("RAY_ADDRESS"):
        cluster_address()
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    import ray

    settings: Any = OmegaConf.to_container(launcher.ray.init, resolve=True)
    # The launcher's default sets a store size, which Ray refuses on an existing cluster.
    if os.environ.get("RAY_ADDRESS") or settings.get("address"):
        settings["object_store_memory"] = None
    if not ray.is_initialized():
        ray.init(**{"include_dashboard": False, "logging_level": "error", **settings})


def _cause(error: Exception) -> str:
    return " ".join(str(error).split())[:300] or type(error).__name__


def _after_failure(error: Exception, jobs: int) -> list[str | None]:
    """Submitit's launcher gives up at the first lost job, while the others are queued or running.

    It returns no handles, so they are taken from its frame, and each job is waited for.
    """
    frames = (frame.f_locals for frame, _ in traceback.walk_tb(error.__traceback__))
    handles = next((f["jobs"] for f in frames if "executor" in f and "jobs" in f), None)
    if handles is None:
        return [f"The launcher failed: {_cause(error)}"] * jobs
    causes = []
    for handle in handles:
        try:
            causes.append(handle.results()[0].return_value)
        except Exception as lost:
            causes.append(f"Its job was lost: {_cause(lost)}")
    return causes


def launch(task: Task, launcher: DictConfig) -> list[str | None]:
    """Run every job, and say why each failed, or None."""
    where = [f"hydra.sweep.dir={quote(str(task.stop.parent))}"]
    # A worker registers Hydra's plugins anew, and would meet our source of files as a rival.
    with hydra_session(where, files=FileConfigSource) as loader:
        # Workers compose this again, so it must need none of the user's folders.
        config = loader.load_configuration("sweep", where, RunMode.MULTIRUN)
        with open_dict(config.hydra):
            config.hydra.launcher = launcher
        context = HydraContext(loader, Callbacks(config))
        plugin = Plugins.instance().instantiate_launcher(context, task, config)
        try:
            ended = plugin.launch([[f"job={number}"] for number in range(len(task.jobs))], 0)
            return [job.return_value for job in ended]
        except Exception as error:  # each launcher has its own errors for a lost node
            return _after_failure(error, len(task.jobs))
