"""Telling a user's own code from libraries."""

import site
import sys
import sysconfig
from pathlib import Path

_LIBRARY_FOLDERS = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())


def is_library_file(path: Path) -> bool:
    return any(path.is_relative_to(folder) for folder in _LIBRARY_FOLDERS)


def is_users_class(cls: type) -> bool:
    file = getattr(sys.modules.get(cls.__module__), "__file__", None)
    if cls.__module__ == "__main__" or file is None:
        return cls.__module__ == "__main__"
    return cls.__module__.partition(".")[0] != "rlox" and not is_library_file(Path(file))
