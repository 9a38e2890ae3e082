"""Importing the optional cluster libraries."""

import importlib
from typing import Any


def import_extra(module: str, extra: str) -> Any:
    """Import an engine on first use, which keeps `import dialin` fast."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ImportError(
            f"This executor needs {module}, which could not be imported: {error}. In a clone of"
            f' Dialin, run: pip install ".[{extra}]"'
        ) from error
