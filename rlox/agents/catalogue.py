"""The settings model of each algorithm that comes with rlox, by its `_target_`. Imports no torch."""

from rlox.agents.batch import settings as batch
from rlox.agents.streaming import settings as streaming
from rlox.settings import AgentSettings

SETTINGS_MODELS: dict[str, type[AgentSettings]] = {
    "rlox.agents.streaming.avg.AVG": streaming.AVGSettings,
    "rlox.agents.streaming.iac.IAC": streaming.IACSettings,
    "rlox.agents.streaming.sac1.SAC1": streaming.SAC1Settings,
    "rlox.agents.streaming.stream_ac.StreamAC": streaming.StreamACSettings,
    "rlox.agents.streaming.stream_rac.StreamRAC": streaming.StreamRACSettings,
    "rlox.agents.streaming.stream_q.StreamQ": streaming.StreamQSettings,
    "rlox.agents.streaming.stream_sarsa.StreamSARSA": streaming.StreamQSettings,
    "rlox.agents.batch.a2c.A2C": batch.A2CSettings,
    "rlox.agents.batch.ppo.PPO": batch.PPOSettings,
    "rlox.agents.batch.sac.SAC": batch.SACSettings,
    "rlox.agents.batch.td3.TD3": batch.TD3Settings,
}


def algorithms_for(action_kind: str) -> list[str]:
    """The names, as in `algo=`, of those that take "continuous" or "discrete" actions."""
    return [
        target.split(".")[-2]
        for target, model in SETTINGS_MODELS.items()
        if action_kind in model.action_kinds
    ]
