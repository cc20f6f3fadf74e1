"""Streaming reinforcement learning when the world changes."""

from importlib import import_module
from typing import Any

# Loaded on first use: `rlox-run --help` and config errors must not wait for torch.
_HOMES = {
    "Trainer": "rlox.trainer",
    "A2CConfig": "rlox.config.a2c",
    "Callback": "rlox.run.callback",
    "StreamingAgent": "rlox.agents.streaming.base",
    "with_regime": "rlox.standalone",
    "Shift": "rlox.regimes.shift",
    "Trigger": "rlox.adapt.triggers",
    "Response": "rlox.adapt.response",
    "module_parts": "rlox.nn.torch_parts",
    "load_runs": "rlox.analysis.load",
    "Part": "rlox.part",
    "RloxError": "rlox.errors",
    "DivergedError": "rlox.errors",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'rlox' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
