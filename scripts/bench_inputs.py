"""Times a whole training step, as `bench.py` does, on small and large inputs that nothing was tuned to."""

from bench import (
    BARE_TURN_STEPS,
    CARTPOLE,
    HALFCHEETAH,
    HUMANOID,
    STEP_COLUMNS,
    Case,
    measure,
    step_cells,
)
from bench_tables import asked_for, print_table

PENDULUM, DOG = "Pendulum-v1", "dm_control/dog-walk-v0"
THREE_STEPS = "+env.kwargs.max_episode_steps=3"
LEARN_AT_ONCE = "algo.learning_starts=0"
CASES = [
    Case("avg", PENDULUM, turn_steps=3000),
    Case("avg", PENDULUM, "algo.hidden=[32,32]", 5000),
    Case("avg", HALFCHEETAH, "algo.hidden=[256,256,256]", 2000),
    Case("avg", HALFCHEETAH, THREE_STEPS, 2000),
    Case("avg", DOG, turn_steps=30),
    Case("iac", PENDULUM, turn_steps=3000),
    Case("sac1", HUMANOID, turn_steps=400),
    Case("stream_ac", HUMANOID, turn_steps=500),
    Case("stream_ac", HALFCHEETAH, THREE_STEPS, 2000),
    Case("stream_rac", PENDULUM, turn_steps=3000),
    Case("stream_q", CARTPOLE, THREE_STEPS, 5000),
    Case("stream_sarsa", CARTPOLE, "algo.hidden=[1024,1024]", 500),
    Case("a2c", CARTPOLE, THREE_STEPS, 5000),
    Case("a2c", HUMANOID, turn_steps=1000),
    Case("ppo", PENDULUM, turn_steps=2048),
    Case("sac", PENDULUM, f"{LEARN_AT_ONCE} algo.hidden=[32,32]", 200),
    Case("td3", HUMANOID, LEARN_AT_ONCE, 40),
]


def row(case: Case) -> list[str]:
    return step_cells(case, measure(case, min(case.turn_steps, BARE_TURN_STEPS)))


if __name__ == "__main__":
    print_table(STEP_COLUMNS, map(row, asked_for(CASES, __doc__)))
