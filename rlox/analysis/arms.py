"""Grouping runs into arms, whose runs differ only in the seed, and naming each by what sets it apart."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

from rlox.analysis.config_file import as_text
from rlox.analysis.runs import Run
from rlox.errors import RloxError, unknown_choice

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)
# The settings that pose the problem. All others belong to the agent.
TASK_GROUPS = ("env", "regime", "steps")
# The label that a study gave, which is treated as one more setting.
STUDY_LABEL = "arm"
_AGENT_NAMES = (STUDY_LABEL, "algo.name", "adapt.name")
# Plain AVG sorts first, which makes it the default baseline.
_PLAIN = {"adapt.name": "none", "algo.name": "avg", "regime.name": "stationary"}


@dataclass(eq=False)
class Arm:
    """Runs with equal settings, length and code, one for each seed. `repeats` are further runs of a seed."""

    runs: list[Run]
    repeats: list[Run]
    task: str = ""
    agent: str = ""

    @property
    def label(self) -> str:
        return f"{self.task} | {self.agent}"

    @cached_property
    def settings(self) -> dict[str, str]:
        """Each setting as the text of its override."""
        texts = {key: as_text(value) for key, value in self.runs[0].settings.items()}
        named = next((run.record.arm for run in self.runs + self.repeats if run.record.arm), None)
        return {STUDY_LABEL: named, **texts} if named else texts

    @cached_property
    def results(self) -> list[Run]:
        """The finished and the diverged runs: the only ones that are ever averaged."""
        return [run for run in self.runs if run.complete]

    @property
    def steps(self) -> int:
        return self.runs[0].steps

    def part(self, *groups: str) -> frozenset[tuple[str, str]]:
        """The settings under the given top-level keys."""
        return frozenset(item for item in self.settings.items() if group_of(item[0]) in groups)


def make_arms(runs: Iterable[Run]) -> list[Arm]:
    """The arms of `runs`, labelled, task by task, with the plainest agent of each task first."""
    alike = group_by(
        runs, lambda run: frozenset((key, as_text(value)) for key, value in run.settings.items())
    )
    arms = [_one_run_per_seed(group) for group in alike.values()]
    task_keys = _label_tasks(arms)
    agent_keys = _label_agents(arms)
    switches = [key for key in varying_keys(arms) if group_of(key) not in TASK_GROUPS]

    def order(arm: Arm) -> tuple[Any, ...]:
        return (
            [_rank(arm, key) for key in task_keys],
            [_rank(arm, key) for key in ("adapt.name", "algo.name")],
            sum(arm.settings.get(key) == "false" for key in switches),
            [_rank(arm, key) for key in agent_keys],
        )

    return sorted(arms, key=order)


def relabel(arms: Sequence[Arm], names: dict[str, str]) -> None:
    """Give the agents and tasks whose labels are keys of `names` their new names."""
    known = dict.fromkeys(label for arm in arms for label in (arm.agent, arm.task))
    for old, new in names.items():
        if old not in known:
            raise unknown_choice("label", old, known)
        # Tables and figures tell arms apart by their labels.
        if sum(names.get(label, label) == new for label in known) > 1:
            raise RloxError(f"Two labels would both become '{new}'.")
    for arm in arms:
        arm.task, arm.agent = names.get(arm.task, arm.task), names.get(arm.agent, arm.agent)


def varying_keys(arms: Sequence[Arm]) -> list[str]:
    """The settings that are not the same in all of `arms`, in the config's order."""
    keys = dict.fromkeys(key for arm in arms for key in arm.settings)
    return [key for key in keys if len({arm.settings.get(key) for arm in arms}) > 1]


def code_has_changed(arms: Sequence[Arm]) -> bool:
    """Whether code hashes differ for another reason than that the arms name different modules of the user's."""
    alike = group_by(arms, lambda arm: arm.runs[0].modules).values()
    was_resumed = any(arm.runs[0].record.earlier_code for arm in arms)
    return was_resumed or any(len({arm.settings["code"] for arm in group}) > 1 for group in alike)


def group_by(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def group_of(key: str) -> str:
    return key.partition(".")[0]


def _with_equal(arms: list[Arm], *keys: str) -> Iterable[list[Arm]]:
    return group_by(arms, lambda arm: tuple(map(arm.settings.get, keys))).values()


def _one_run_per_seed(runs: list[Run]) -> Arm:
    # A seed that was run twice is one sample: counting it twice would narrow the interval.
    arm = Arm([], [])
    for _, twins in sorted(group_by(runs, lambda run: run.seed).items()):
        best, *others = sorted(
            twins, key=lambda run: (not run.complete, -run.record.steps, -len(run.metric_names))
        )
        arm.runs.append(best)
        arm.repeats.extend(others)
    return arm


def _label_tasks(arms: list[Arm]) -> list[str]:
    tasks = group_by(arms, lambda arm: arm.part(*TASK_GROUPS))
    examples = [members[0] for members in tasks.values()]
    varying = [key for key in varying_keys(examples) if group_of(key) in TASK_GROUPS]
    shifted = any(arm.settings.get("regime.name", "stationary") != "stationary" for arm in arms)
    names = ["env.name", *["regime.name"] * shifted]
    # Where the length differs it is said, even if another setting would do.
    keys = _telling_keys([examples], names + ["steps"] * ("steps" in varying), varying)
    for members, label in zip(tasks.values(), _labels(examples, keys), strict=True):
        for arm in members:
            arm.task = label.replace("env=gym", f"env={arm.settings.get('env.id', 'gym')}", 1)
    return keys


def _label_agents(arms: list[Arm]) -> list[str]:
    # Tuned settings follow the environment, so only arms on one environment need telling apart.
    rivals = []
    for members in _with_equal(arms, "env.name", "env.id"):
        agents = group_by(members, lambda arm: frozenset(arm.settings.items()) - arm.part(*TASK_GROUPS))
        rivals.append([twins[0] for twins in agents.values()])
    unsaid = TASK_GROUPS if code_has_changed(arms) else (*TASK_GROUPS, "code")
    varying = [key for key in varying_keys(arms) if group_of(key) not in unsaid]
    if all(STUDY_LABEL in arm.settings for arm in arms):
        names = [STUDY_LABEL]
    else:
        names = [key for key in _AGENT_NAMES if key in varying]
    keys = _telling_keys(rivals, names + ["code"] * ("code" in varying), varying) or ["algo.name"]
    for arm, label in zip(arms, _labels(arms, keys), strict=True):
        arm.agent = label or "default"
    return keys


def _telling_keys(groups: list[list[Arm]], always: list[str], candidates: list[str]) -> list[str]:
    """`always`, and as few of `candidates` as tell apart the arms within each group (a greedy cover)."""

    def told_apart(keys: list[str]) -> int:
        return sum(len({tuple(map(arm.settings.get, keys)) for arm in group}) for group in groups)

    everything = told_apart(always + candidates)
    chosen: list[str] = []
    while told_apart(always + chosen) < everything:
        # Among equals, a group's name says most, and a setting says more than what is derived from it.
        chosen.append(
            max(
                candidates,
                key=lambda k: (told_apart([*always, *chosen, k]), k in _AGENT_NAMES, -k.count(".")),
            )
        )
    for key in list(chosen):
        if told_apart(always + [other for other in chosen if other != key]) == everything:
            chosen.remove(key)
    return always + [key for key in candidates if key in chosen]


def _labels(arms: list[Arm], keys: list[str]) -> list[str]:
    words: dict[Arm, list[str]] = {arm: [] for arm in arms}
    for key in keys:
        name = f"{group_of(key)}.name"
        implied = name != key and name in keys
        for kin in _with_equal(arms, name):
            # `algo=iac` says it all where every IAC arm has the same value.
            if implied and len({arm.settings.get(key) for arm in kin}) == 1:
                continue
            for arm in kin:
                if key in arm.settings:
                    prefix = "" if key == STUDY_LABEL else f"{key.removesuffix('.name')}="
                    words[arm].append(prefix + arm.settings[key])
    return [" ".join(words[arm]) for arm in arms]


def _rank(arm: Arm, key: str) -> tuple[int, float, str]:
    value = arm.runs[0].settings.get(key, arm.settings.get(key))
    if value is None or value is True or value == _PLAIN.get(key):
        return 0, 0, ""
    return (1, value, "") if isinstance(value, int | float) else (2, 0, str(value))
