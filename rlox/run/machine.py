"""The settings of the process that training needs, and puts back."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import torch
from threadpoolctl import ThreadpoolController

from rlox.envs.physics import mujoco_profiler_off, mujoco_warnings_to_stderr
from rlox.errors import RloxError


@contextmanager
def training_mode(threads: int) -> Iterator[None]:
    """Gradients on, denormals flushed to zero, and a fixed number of threads, on which the last bits depend."""
    host_threads, host_flushes = torch.get_num_threads(), sys.float_info.min / 2 == 0
    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)
    try:
        with (
            torch.inference_mode(False),
            torch.enable_grad(),
            _thread_pools().limit(limits=threads, user_api="blas"),
            mujoco_warnings_to_stderr(),
            mujoco_profiler_off(),
        ):
            yield
    finally:
        torch.set_flush_denormal(host_flushes)
        torch.set_num_threads(host_threads)


def check_device(device: str) -> None:
    if device != "cpu":
        try:
            torch.zeros(1, device=device)
        except (RuntimeError, AssertionError) as error:
            raise RloxError(f"device={device} is not available: {str(error).splitlines()[0]}") from None


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()
