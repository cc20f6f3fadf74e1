"""The hidden layers that any agent's settings may ask for."""

from typing import Annotated

from pydantic import Field

from rlox.settings import Count

MAX_WIDTH = 8192
MAX_DEPTH = 32

Width = Annotated[Count, Field(le=MAX_WIDTH)]
Widths = Annotated[list[Width], Field(min_length=1, max_length=MAX_DEPTH)]
