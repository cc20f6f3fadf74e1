"""Imported once by the process from which jobs are forked, so that no job waits for torch.

It also reads all of rlox's source now. A sweep then goes on with the code that it started with, under that
code's hash, while its files are being edited.
"""

import atexit
import os
import pkgutil
import signal
from contextlib import suppress
from importlib import import_module

from rlox.startup import lasting_imports


def _load() -> None:
    import rlox
    from rlox import jit
    from rlox.config.code_hash import code_hash

    code_hash({})
    jit.kernel_sources()
    modules = (module.name for module in pkgutil.walk_packages(rlox.__path__, "rlox."))
    for name in modules:
        if not name.startswith(("rlox.analysis", "rlox.studies", "rlox.sweep")):
            # The job that needs a broken module reports it.
            with suppress(Exception):
                import_module(name)
                jit.module_source(name)
    # joblib, because a process that its workers start is told to use joblib's own start method.
    for name in ("rlox.sweep.train", "rlox.sweep.local", "joblib", "wandb", "matplotlib.figure"):
        with suppress(Exception):
            import_module(name)
    with suppress(Exception):
        import_module("numba.core.registry").cpu_target.target_context.refresh()


# Until there is a job to save, Ctrl-C ends this process at once. From then on it ends with its parent.
signal.signal(signal.SIGINT, signal.SIG_DFL)
signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])
with lasting_imports():
    _load()
for _number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
    signal.signal(_number, signal.SIG_IGN)
# Unloading torch would keep this process alive for a while after its sweep.
atexit.register(os._exit, 0)
