"""Hydra's launchers, given planned jobs in place of overrides.

A launcher composes each job's config where and when the job starts. By then the files may have been edited, so
it is handed a loader that reads none.
"""

import copy
from collections.abc import Callable
from functools import partial
from typing import Any

from hydra.core.plugins import Plugins
from hydra.types import HydraContext
from omegaconf import DictConfig, OmegaConf, open_dict

from rlox.sweep.folder import SweepFolder
from rlox.sweep.job import Job

Task = Callable[[SweepFolder, Job], None]


def make_launcher(context: HydraContext, config: DictConfig, folder: SweepFolder, task: Task) -> Any:
    """The launcher that `config` names. Launch `[job.encode()]` with it, and it calls `task`."""
    config = copy.deepcopy(config)
    config.hydra.sweep.dir = str(folder.path).replace("${", r"\${")
    config.hydra.sweep.subdir = "."
    loader: Any = _PlannedLoader()
    return Plugins.instance().instantiate_launcher(
        HydraContext(loader, context.callbacks), partial(_call, task, folder), config
    )


class _PlannedLoader:
    def load_sweep_config(self, master_config: DictConfig, sweep_overrides: list[str]) -> DictConfig:
        config = OmegaConf.masked_copy(master_config, ["hydra", "cluster"])
        with open_dict(config):
            # Bytes, so that no text in it is taken for an interpolation.
            config.job = sweep_overrides[0].encode()
        return config


def _call(task: Task, folder: SweepFolder, config: DictConfig) -> None:
    task(folder, Job.decode(config.job))
