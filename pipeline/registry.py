"""Corpora, encoders and heads register by being a file in their package."""

import importlib
import pkgutil
from typing import Any

from pipeline.errors import UserError, unknown


def lookup(package: str, name: str, export: str) -> Any:
    """What pipeline/<package>/<name>.py exports. Only files of that package are ever imported."""
    found = _export(package, name, export) if name in _modules(package) else None
    if found is None:
        raise UserError(unknown(f"file of pipeline/{package}", name, registered(package, export)))
    return found


def registered(package: str, export: str) -> list[str]:
    return [name for name in _modules(package) if _export(package, name, export)]


def _modules(package: str) -> list[str]:
    return [module.name for module in pkgutil.iter_modules(importlib.import_module(f"pipeline.{package}").__path__)]


def _export(package: str, name: str, export: str) -> Any:
    return getattr(importlib.import_module(f"pipeline.{package}.{name}"), export, None)
