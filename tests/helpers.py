import multiprocessing
import os
import runpy
import shutil
import struct
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import strategies

from stemfold import PairProbabilities, Record, Structure, render
from stemfold._runtime.downloads import Download

ROOT = Path(__file__).parent.parent
TINY = ("data.keep_shortest=16", "model.network.hidden=8", "model.network.base_channels=4")


class Ran(NamedTuple):
    code: int
    out: str
    err: str


def shared_file(name):
    path = Download(name, "").locate()
    return path or pytest.skip(f"{name} is not on this machine")


def start_training(*overrides, output, log):
    """train.py in a fork of this process, which saves seconds of imports. It leads a process
    group, writes its messages to the open file ``log``, and gives each trial one thread."""
    from sweeps.command import multirun, single  # noqa: F401
    from sweeps.launching import launch

    def main():
        os.setsid()
        os.dup2(log.fileno(), 2)
        sys.stderr, launch.available_cores = log, lambda: 1
        sys.argv = [str(ROOT / "train.py"), *overrides, f"output_dir='{output}'"]
        try:
            runpy.run_path(sys.argv[0], run_name="__main__")
        finally:  # unlike an interpreter, a fork would wait for joblib's idle workers
            for worker in multiprocessing.active_children():
                worker.terminate()

    process = multiprocessing.get_context("fork").Process(target=main)
    process.start()
    return process


def train(*overrides, output, code=0):
    with tempfile.TemporaryFile("a+", buffering=1) as log:
        process = start_training(*overrides, output=output, log=log)
        process.join()
        log.seek(0)
        ran = Ran(process.exitcode, "", log.read())
    assert ran.code == code, ran.err
    return ran


def train_afresh(*overrides, output):
    """train.py in an interpreter of its own, as CUDA and DDP need."""
    command = [sys.executable, str(ROOT / "train.py"), *overrides, f"output_dir='{output}'"]
    ran = subprocess.run(command, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    return Ran(ran.returncode, ran.stdout, ran.stderr)


def make(*arguments):
    """Runs a target with the programs of this environment, and gives what it printed."""
    if not shutil.which("make"):
        pytest.skip("make is not installed")
    command = ["make", "--silent", f"BIN={Path(sys.executable).parent}", "READY=", *arguments]
    ran = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    return ran.stdout


def compose(*overrides):
    import hydra

    from sweeps.command.settings import register_schemas

    register_schemas()
    with hydra.initialize_config_dir(str(ROOT / "conf")):
        return hydra.compose("config", list(overrides), return_hydra_config=True)


def run_here(*overrides, output=None):
    """A single run in this process, which saves importing torch again."""
    from sweeps.command.single import train_one

    overrides = [*overrides, *([f"output_dir='{output}'"] if output else [])]
    train_one(compose(*overrides), overrides)


def toy_trial(parent, *overrides, name="t"):
    from sweeps.command.settings import trial_of

    overrides = ("experiment=toy", "logger=none", "trainer.accelerator=cpu", *overrides)
    return trial_of(compose(*overrides), overrides, parent, name, "grid", "test")


def wait_for(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.01)
    return result


def write_records(path, records, format="dbn"):
    path.write_text("".join(render(record, format) for record in records))
    return path


def wandb_records(folder):
    """The records of each offline run under a folder. The files are LevelDB logs."""
    from wandb.proto.wandb_internal_pb2 import Record as Entry

    runs = []
    for path in sorted(folder.rglob("run-*.wandb")):
        data, at, pending, entries = path.read_bytes(), 7, b"", []
        while at + 7 <= len(data):
            if (room := -at % 32768) and room < 7:
                at += room
                continue
            _, size, kind = struct.unpack_from("<IHB", data, at)
            pending, at = pending + data[at + 7 : at + 7 + size], at + 7 + size
            if kind in (1, 4):
                entries.append(Entry.FromString(pending))
                pending = b""
        runs.append(entries)
    return runs


def cross(a, b):
    return a[0] < b[0] < a[1] < b[1] or b[0] < a[0] < b[1] < a[1]


def nested_subsets(pairs):
    """Every subset in which no two pairs cross or share a base."""
    subsets = [()]
    for pair in pairs:
        fits = [s for s in subsets if not any(cross(pair, o) or {*pair} & {*o} for o in s)]
        subsets += [(*subset, pair) for subset in fits]
    return subsets


def random_probabilities(seed, length, density=0.3):
    chance = np.random.default_rng(seed)
    matrix = chance.random((length, length)) * (chance.random((length, length)) < density)
    return PairProbabilities.from_dense(matrix)


@strategies.composite
def structures(draw, longest=40):
    length = draw(strategies.integers(1, longest))
    bases = draw(strategies.permutations(range(length)))
    count = draw(strategies.integers(0, length // 2))
    return Structure(length, zip(bases[:count], bases[count : 2 * count], strict=True))


@strategies.composite
def records(draw):
    structure = draw(structures())
    size = structure.length
    sequence = draw(strategies.text("ACGUTacguNRY", min_size=size, max_size=size))
    name = draw(strategies.from_regex(r"[a-zA-Z0-9é/|=.]{1,8}( [a-z]{1,5})?", fullmatch=True))
    return Record(name, sequence, structure.pairs)
