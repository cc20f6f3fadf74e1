"""The settings of the change detector. `conf/detector/` has their defaults and meanings."""

from rlox.settings import Positive, Settings


class DetectorSettings(Settings):
    threshold: Positive
