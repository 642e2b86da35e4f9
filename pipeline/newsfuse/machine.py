"""Choices of the machine. They come from the environment, so changing them invalidates no stage."""

import ctypes
import os
import platform
from dataclasses import dataclass
from typing import TYPE_CHECKING

from newsfuse.errors import UserError, unknown

if TYPE_CHECKING:
    import torch

FLOAT_TYPES = ("float32", "bfloat16", "float16")
ISAS_WITHOUT_INT8 = ("SSE41", "AVX", "AVX2", "AVX512_CORE")
ISAS_WITHOUT_BFLOAT16 = (*ISAS_WITHOUT_INT8, "AVX2_VNNI", "AVX2_VNNI_2", "AVX512_CORE_VNNI")


def workers() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    value = os.environ.get("NEWSFUSE_WORKERS") or str(cores)
    if not value.isdecimal() or int(value) < 1:
        raise UserError(f"NEWSFUSE_WORKERS must be a whole number above 0, not {value!r}")
    return int(value)


def keep_freed_memory() -> None:
    """Stop glibc from handing each batch's buffers back to the system, only to fault them in again."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        ctypes.CDLL(None).mallopt(trim_threshold, 512 * 2**20)
        ctypes.CDLL(None).mallopt(mmap_threshold, 32 * 2**20)


@dataclass(frozen=True)
class Machine:
    device: str
    precision: str  # The float type that is fast on the device.
    int8: bool = False  # Whether encoders may use int8 there.

    @property
    def dtype(self) -> torch.dtype:
        import torch

        return getattr(torch, self.precision)


PLAIN = Machine("cpu", "float32")


def cpu_instructions() -> list[str]:
    """Which of "x86", "int8" and "bfloat16" the CPU offers, within any limit that ONEDNN_MAX_CPU_ISA sets."""
    import torch

    has = torch.cpu.get_capabilities()
    limit = os.environ.get("ONEDNN_MAX_CPU_ISA", "").upper()
    offers = {
        "x86": has["architecture"] == "x86_64" and platform.system() != "Darwin",  # Where OpenVINO is installed.
        # Without VNNI, int8 products overflow and are slower than float32.
        "int8": (has.get("avx512_vnni") or has.get("avx_vnni")) and limit not in ISAS_WITHOUT_INT8,
        "bfloat16": has.get("avx512_bf16") and limit not in ISAS_WITHOUT_BFLOAT16,
    }
    return [name for name, offered in offers.items() if offered]


def detect(device: str | None = None) -> Machine:
    """The given device or the best one, and the precisions that are fast on it."""
    import torch

    # Asking NVML leaves CUDA uninitialised, which forked workers need.
    os.environ.setdefault("PYTORCH_NVML_BASED_CUDA_CHECK", "1")
    available = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    usable = [name for name, found in available.items() if found]
    device = device or os.environ.get("NEWSFUSE_DEVICE") or usable[0]
    if device not in usable:
        raise UserError(f"NEWSFUSE_DEVICE: {unknown('or unavailable device', device, usable)}")
    if forced := os.environ.get("NEWSFUSE_PRECISION"):
        if forced not in FLOAT_TYPES:
            raise UserError(f"NEWSFUSE_PRECISION: {unknown('precision', forced, FLOAT_TYPES)}. params.yaml sets int8")
        return Machine(device, forced)
    if device != "cpu":
        return Machine(device, "float16")
    offered = cpu_instructions()
    return Machine(device, "bfloat16" if "bfloat16" in offered else "float32", int8="int8" in offered)
