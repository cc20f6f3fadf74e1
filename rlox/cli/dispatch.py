"""From the arguments of `rlox-run` to help, a run or a sweep."""

import sys
from pathlib import Path
from statistics import fmean
from typing import Any

from hydra._internal.callbacks import Callbacks
from hydra._internal.hydra import Hydra
from hydra._internal.utils import get_args_parser
from hydra.core.plugins import Plugins
from hydra.core.utils import setup_globals
from hydra.types import HydraContext, RunMode
from omegaconf import DictConfig, OmegaConf

from rlox import run_format
from rlox.cli import EXIT_DIVERGED, EXIT_FAILED, fail
from rlox.config.compose import PRIMARY, ConfigLoader, own_hydra_globals, quote_paths, resolve
from rlox.config.schema import RunConfig
from rlox.errors import RloxError
from rlox.signals import exit_on_stop
from rlox.startup import lasting_imports
from rlox.sweep.composer import Composer
from rlox.sweep.settings import read_cluster, read_search


def dispatch() -> int:
    parser = get_args_parser()
    args = parser.parse_intermixed_args()
    args.overrides = quote_paths(args.overrides)
    # A user's own environments and `_target_` classes. Last, so that they hide no library.
    sys.path += [str(Path(folder).absolute()) for folder in (".", args.config_dir) if folder]
    if args.config_path or args.config_name or args.experimental_rerun or args.shell_completion:
        raise RloxError(
            "rlox-run has one primary config. Add your own files to its groups with --config-dir."
        )
    if not (args.help or args.hydra_help or args.cfg or args.info):
        return _run_or_sweep(args.overrides, args.config_dir, args.multirun)
    with own_hydra_globals():
        hydra = Hydra("rlox-run", ConfigLoader(args.config_dir))
        if args.help:
            hydra.app_help(PRIMARY, parser, args)
        elif args.hydra_help:
            hydra.hydra_help(PRIMARY, parser, args)
        elif args.cfg:
            hydra.show_cfg(PRIMARY, args.overrides, args.cfg, args.package, args.resolve)
        else:
            hydra.show_info(args.info, PRIMARY, args.overrides)
    return 0


def _run_or_sweep(overrides: list[str], config_dir: str | None, multirun: bool) -> int:
    with own_hydra_globals():
        setup_globals()
        loader = ConfigLoader(config_dir)
        composer = Composer(loader)
        config = composer.sweep_config(overrides)
        _refuse_idle_hydra_settings(config)
        chosen = config.hydra.runtime.choices
        # A study or a search is a sweep, with or without -m.
        is_plural = chosen.get("study") != "none" or chosen.get("search") != "none" or config.study.arms
        if multirun or is_plural or config.hydra.mode == RunMode.MULTIRUN:
            return _sweep(loader, config, overrides)
        read_cluster(config), read_search(config)
        if config.hydra.sweep.dir:
            raise RloxError("hydra.sweep.dir is the folder of a sweep. Add -m, or for one run set run_dir.")
        run_config = RunConfig.from_values(
            resolve(loader.load_configuration(PRIMARY, overrides, RunMode.RUN))
        )
    return _run(run_config)


def _refuse_idle_hydra_settings(config: DictConfig) -> None:
    """Those that people bring from other Hydra programs, and that would do nothing here."""
    hydra: Any = OmegaConf.to_container(config.hydra)
    if config.hydra.runtime.choices["hydra/sweeper"] != "rlox":
        raise RloxError("rlox-run has its own sweeper, so hydra/sweeper cannot be changed.")
    for key, is_set, advice in (
        (
            "sweeper",
            len(hydra["sweeper"]) > 1,
            "To keep a sweep in a file, write a study: see docs/sweeps.md.",
        ),
        ("sweep.subdir", hydra["sweep"]["subdir"] != "${hydra.job.num}", "A sweep names its jobs' folders."),
        ("run.dir", not hydra["run"]["dir"].startswith("outputs/${now:"), "In a file, set run_dir."),
        ("job.chdir", hydra["job"]["chdir"], "Runs stay in the working folder."),
        ("job.env_set", hydra["job"]["env_set"], "Set the variables in the shell, or in cluster.setup."),
    ):
        if is_set:
            raise RloxError(f"rlox-run does not use hydra.{key}. {advice}")


def _sweep(loader: ConfigLoader, config: DictConfig, overrides: list[str]) -> int:
    callbacks = Callbacks(config)
    callbacks.on_multirun_start(config=config, config_name=PRIMARY)
    sweeper = Plugins.instance().instantiate_sweeper(
        hydra_context=HydraContext(loader, callbacks), task_function=_run, config=config
    )
    failures = sweeper.sweep(overrides)
    callbacks.on_multirun_end(config=config, config_name=PRIMARY)
    return EXIT_FAILED if failures else 0


def _run(config: RunConfig) -> int:
    # Here, so that --help and config errors do not wait for torch.
    with exit_on_stop(), lasting_imports():
        from rlox.run.experiment import Experiment
        from rlox.run.folder import RunFolder
        from rlox.run.launch import launch

    experiment = Experiment(config)
    folder = (
        RunFolder(config.run_dir) if config.run_dir else RunFolder.create_under(Path("outputs/runs"), config)
    )
    print(f"Run folder: {folder.path}", file=sys.stderr, flush=True)
    try:
        outcome = launch(experiment, config.steps, folder)
    except KeyboardInterrupt:
        print(
            f"Interrupted at step {experiment.step}. To go on, run the same command with run_dir set to {folder.path}",
            file=sys.stderr,
        )
        raise
    if outcome.status == "diverged":
        return fail(
            f"diverged {outcome.cause}. The logs and the last good checkpoint are kept.", EXIT_DIVERGED
        )
    if outcome.status == "failed":
        details = folder.path / run_format.TRACEBACK
        return fail(f"failed {outcome.cause}" + f" (details in {details})" * details.exists(), EXIT_FAILED)
    returns = experiment.recent_returns
    recent = f" Mean return of the last {len(returns)} episodes: {fmean(returns):.1f}." if returns else ""
    print(f"Finished at step {experiment.step}.{recent}")
    return 0
