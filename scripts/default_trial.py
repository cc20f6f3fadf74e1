"""The trial behind AVG's settings for tasks that have no published ones. Prints a Markdown table.

Each cell is the mean return of the last 100 episodes after 60k steps, for seeds 100, 101 and 102.
"""

from rlox.trainer import Trainer

TASKS = ["Pendulum-v1", "InvertedPendulum-v5", "InvertedDoublePendulum-v5", "Reacher-v5"]
SEEDS = [100, 101, 102]
STEPS = 60_000
SETTINGS = ("actor_lr", "critic_lr", "entropy_coef", "gamma")
# The first is HalfCheetah's, and the second Hopper's.
CANDIDATES = [
    (6.3e-3, 8.7e-3, 0.07, 0.99),
    (1.1e-5, 7.7e-5, 0.3, 0.99),
    *(
        (*rates, 0.07, gamma)
        for gamma in (0.99, 0.95)
        for rates in ((1e-3, 3e-3), (3e-4, 3e-3), (1e-4, 1e-3))
    ),
]


def final_return(task: str, seed: int, candidate: tuple[float, ...]) -> str:
    settings = dict(zip(SETTINGS, candidate, strict=True))
    trainer = Trainer("avg", task, seed, settings, log={"progress": False, "diagnostics": False})
    return f"{trainer.train(STEPS)['mean_reward']:.0f}"


def main() -> None:
    print("|", " / ".join(SETTINGS), "|", " | ".join(TASKS), "|")
    print("|---" * (len(TASKS) + 1) + "|")
    for candidate in CANDIDATES:
        cells = (", ".join(final_return(task, seed, candidate) for seed in SEEDS) for task in TASKS)
        print("|", " / ".join(f"{value:g}" for value in candidate), "|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
