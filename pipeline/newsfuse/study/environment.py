"""The machine and the cache in words, for `newsfuse doctor`."""

import platform
import shutil
from contextlib import suppress
from importlib import metadata

import torch

from newsfuse import __version__
from newsfuse.files import cache_folder
from newsfuse.machine import Machine, cpu_instructions, workers
from newsfuse.store.upkeep import cache_entries, limit_bytes


def describe(machine: Machine) -> str:
    lines = {
        "Versions": _versions(),
        "Device": _device(machine),
        "Precision": _precision(machine),
        "Cache": _cache(),
    }
    return "\n".join(f"{name:11}{value}" for name, value in lines.items())


def _precision(machine: Machine) -> str:
    if machine.int8:
        return f"int8 for encoders that allow it, otherwise {machine.precision}"
    if machine.device == "cpu" and "int8" not in cpu_instructions():
        return f"{machine.precision} (int8 needs an x86 CPU with VNNI)"
    return machine.precision


def _versions() -> str:
    versions = [f"newsfuse {__version__}", f"Python {platform.python_version()}"]
    for library in ("torch", "transformers", "openvino"):
        with suppress(metadata.PackageNotFoundError):  # OpenVINO is installed on x86 only.
            versions.append(f"{library} {metadata.version(library)}")
    return ", ".join(versions)


def _device(machine: Machine) -> str:
    cpu = f"cpu ({', '.join(cpu_instructions()) or platform.machine()}), {workers()} workers"
    if machine.device == "cuda":
        gpu = torch.cuda.get_device_properties()
        return f"cuda ({gpu.name}, {gpu.total_memory / 1e9:.0f} GB); {cpu}"
    return cpu if machine.device == "cpu" else f"{machine.device}; {cpu}"


def _cache() -> str:
    folder = cache_folder().absolute()
    used = sum(entry.size for entry in cache_entries("features/*", "converted/*"))
    free = shutil.disk_usage(next(path for path in (folder, *folder.parents) if path.exists())).free
    return f"{folder}: {used / 1e9:,.1f} of {limit_bytes() / 1e9:,.0f} GB used, {free / 1e9:,.0f} GB free on its disk"
