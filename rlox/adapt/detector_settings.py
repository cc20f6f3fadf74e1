"""The settings of the change detector. `conf/detector/` has their defaults and meanings."""

from typing import Annotated

from pydantic import Field

from rlox.settings import Count, Positive, Settings


class DetectorSettings(Settings):
    error_ratio: Annotated[Positive, Field(gt=1)]
    error_threshold: Positive
    action_tolerance: Positive
    action_threshold: Positive
    reversal_threshold: Positive
    warm_up_steps: Annotated[Count, Field(ge=1000)]
    memory_steps: Annotated[Count, Field(ge=2000)]
    max_entries: Annotated[Count, Field(le=1024)]
