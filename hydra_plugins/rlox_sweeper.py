"""Where Hydra finds rlox's sweeper. Every Hydra program imports this file, so rlox is loaded only on use."""

from hydra.plugins.sweeper import Sweeper
from hydra.types import HydraContext, TaskFunction
from omegaconf import DictConfig


class RloxSweeper(Sweeper):
    def setup(self, *, hydra_context: HydraContext, task_function: TaskFunction, config: DictConfig) -> None:
        self._context, self._config = hydra_context, config

    def sweep(self, arguments: list[str]) -> int:
        """Returns the number of jobs that failed."""
        if "contrasts" in self._config.study:
            from rlox.studies.launch import run_studies

            return run_studies(self._context, self._config, arguments)
        from rlox.sweep.sweeper import sweep

        return sweep(self._context, self._config, arguments)
