"""The settings of the `study`, `search` and `cluster` groups. `conf/` has their defaults and meanings."""

from typing import Annotated, Literal, Self

from omegaconf import DictConfig
from pydantic import ConfigDict, Field, JsonValue, model_validator

from rlox.config.compose import resolve_key
from rlox.errors import unknown_choice
from rlox.settings import Count, Positive, Settings, Text, Whole

MAX_JOBS = 100_000


class Study(Settings):
    # The rest of a study's file is for whoever makes its tables.
    model_config = ConfigDict(extra="ignore")

    name: Text
    overrides: list[str] = Field(default_factory=list)
    arms: dict[Text, list[str]]


class Scaled(Settings):
    """A whole number from `first` to `last`, times ten to one of `exponents`."""

    first: Whole = Field(alias="from")
    last: Whole = Field(alias="to")
    exponents: Annotated[list[Annotated[int, Field(ge=-30, le=30)]], Field(min_length=1)]

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.first > self.last:
            raise ValueError("`from` should not be above `to`")
        return self


class Search(Settings):
    name: Text
    draws: Annotated[Count, Field(le=MAX_JOBS)]
    seed: Whole
    seeds: Annotated[list[Whole], Field(min_length=1)]
    measure: str
    space: Annotated[dict[str, Annotated[list[JsonValue], Field(min_length=1)] | Scaled], Field(min_length=1)]


class Serial(Settings):
    name: Literal["serial"]


class Local(Settings):
    name: Literal["local"]
    jobs: Annotated[Count, Field(le=1024)] | None


class Slurm(Settings):
    name: Literal["slurm"]
    partition: Text | None
    account: Text | None
    qos: Text | None
    # The warning to save comes two minutes before the end.
    minutes: Annotated[Count, Field(ge=5)]
    requeues: Whole
    memory_gb: Count | None
    gpus: Count | None
    setup: list[str]
    array_size: Count | None
    jobs: Count
    detach: bool
    poll_seconds: Positive


Cluster = Serial | Local | Slurm
_CLUSTERS: dict[str, type[Cluster]] = {"serial": Serial, "local": Local, "slurm": Slurm}


def read_cluster(config: DictConfig) -> Cluster:
    values = resolve_key(config, "cluster")
    if values.get("name") not in _CLUSTERS:
        raise unknown_choice("cluster.name", values.get("name"), _CLUSTERS)
    return _CLUSTERS[values["name"]].checked(values, "cluster")


def read_search(config: DictConfig) -> Search | None:
    values = resolve_key(config, "search")
    return None if values == {"name": "none"} else Search.checked(values, "search")
