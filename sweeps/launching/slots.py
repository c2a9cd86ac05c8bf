"""Hands each trial a free GPU, or its share of the cores.

A job's number modulo the GPU count would collide as soon as trials differ in length, so each
place on a GPU is a file lock. The locks are the user's, machine-wide, so two sweeps also share.
"""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from socket import gethostname

from filelock import FileLock, Timeout
from platformdirs import user_cache_path

from stemfold import StemfoldError
from stemfold._runtime.parallel import available_cores
from sweeps.launching.gpus import Gpu, visible_gpus

_POLL_SECONDS = 0.05


@dataclass
class SlotsConfig:
    """See ``conf/launcher/joblib.yaml``."""

    per_gpu: int = 1
    cpu_jobs: int | None = None


@dataclass(frozen=True)
class Slots:
    """``jobs`` trials run at once, each on one of ``gpus`` if there are any."""

    gpus: tuple[Gpu, ...]
    jobs: int
    locks: Path

    @classmethod
    def here(cls, config: SlotsConfig, accelerator: str, trial_bytes: int = 1) -> Slots:
        """This machine's slots. ``CUDA_VISIBLE_DEVICES`` chooses among its GPUs.

        Without a GPU there is one a core, or as many as have ``trial_bytes`` of memory each.
        """
        if config.per_gpu < 1 or (config.cpu_jobs is not None and config.cpu_jobs < 1):
            raise StemfoldError("slots.per_gpu and slots.cpu_jobs must be 1 or more")
        gpus = () if accelerator == "cpu" else visible_gpus()
        if gpus and config.cpu_jobs is not None:
            raise StemfoldError("slots.cpu_jobs cannot apply on GPUs: use slots.per_gpu")
        if not gpus and (config.per_gpu != 1 or accelerator == "gpu"):
            raise StemfoldError("slots.per_gpu and trainer.accelerator=gpu need a GPU")
        memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
        fitting = max(1, min(available_cores(), int(0.85 * memory / trial_bytes)))
        jobs = len(gpus) * config.per_gpu or config.cpu_jobs or fitting
        return cls(gpus, jobs, user_cache_path("stemfold") / "slots" / gethostname())

    @contextmanager
    def hold(self) -> Iterator[str | None]:
        """Wait for a free place and give its GPU's name. The holder's death frees the place."""
        if not self.gpus:
            yield None
            return
        gpu, lock = self._acquire()
        try:
            yield gpu
        finally:
            lock.release()

    def _acquire(self) -> tuple[str, FileLock]:
        self.locks.mkdir(parents=True, exist_ok=True)
        places = [(gpu, k) for k in range(self.jobs // len(self.gpus)) for gpu in self.gpus]
        while True:
            for gpu, k in places:
                lock = FileLock(self.locks / f"{gpu.uuid}-{k}.lock")
                with suppress(Timeout):
                    lock.acquire(blocking=False)
                    return gpu.name, lock
            time.sleep(_POLL_SECONDS)
