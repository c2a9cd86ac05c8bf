"""Choices that depend on the machine."""

import ctypes
import platform
from typing import Any

import torch

from lightning_modules.config import TrainerConfig
from stemfold import StemfoldError

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4


def trainer_arguments(config: TrainerConfig) -> dict[str, Any]:
    """The Trainer's device arguments. ``auto`` means a GPU, in mixed precision, if there is one."""
    gpus = 0 if config.accelerator == "cpu" else torch.cuda.device_count()
    if (gpus or config.accelerator == "gpu") and gpus < config.devices:
        raise StemfoldError(f"{config.devices} GPU(s) are asked for, and torch finds {gpus}")
    precision = config.precision
    if precision == "auto" and gpus:
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        precision = "bf16-mixed" if native else "16-mixed"
    if precision == "bf16-mixed" and not gpus and cpu_lacks_bfloat16():
        raise StemfoldError("this processor has no bfloat16: set trainer.precision=32-true")
    return {
        "accelerator": "cuda" if gpus else "cpu",
        "devices": config.devices,
        "strategy": "ddp" if config.devices > 1 else "auto",
        "precision": "32-true" if precision == "auto" else precision,
    }


def cpu_lacks_bfloat16() -> bool:
    """Whether torch would fail on an LSTM in bfloat16, as it does without AVX-512."""
    return torch.backends.mkldnn.is_available() and not torch.ops.mkldnn._is_mkldnn_bf16_supported()


def tune_process() -> None:
    """Make 32 bits mean 32 on a GPU, and spare a CPU denormal numbers and fresh pages.

    cuDNN would round 32-bit inputs to TF32's 10-bit fractions, so validation would not compute as
    the bundle does. glibc returns large blocks to the kernel, which has to zero them again.
    """
    torch.backends.cudnn.allow_tf32 = False
    torch.set_flush_denormal(True)
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_MAX, 0)
        mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)
