"""The records of `adapt=auto` as plain values. Their arrays are never written to, so they are not copied."""

from dataclasses import is_dataclass
from typing import Any

from rlox.adapt.auto.diagnosis import Diagnosis
from rlox.adapt.auto.evidence import Evidence, Moments
from rlox.adapt.auto.inquiry import Inquiry
from rlox.adapt.auto.regimes import Present, Regime
from rlox.adapt.auto.units import Units

_RECORDS = {each.__name__: each for each in (Diagnosis, Evidence, Inquiry, Moments, Present, Regime, Units)}


def pack(value: Any) -> Any:
    if type(value) in _RECORDS.values():
        fields = vars(value) if is_dataclass(value) else value._asdict()
        return type(value).__name__, {name: pack(field) for name, field in fields.items()}
    return list(map(pack, value)) if type(value) is list else value


def unpack(value: Any) -> Any:
    if type(value) is tuple:
        return _RECORDS[value[0]](**{name: unpack(field) for name, field in value[1].items()})
    return list(map(unpack, value)) if type(value) is list else value
