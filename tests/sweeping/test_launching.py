"""Where trials run: on stand-ins for GPUs, and for Slurm."""

import logging
import multiprocessing
import os
import time
from types import SimpleNamespace

import hydra
import pytest
from submitit.core.utils import UncompletedJobError

from stemfold import StemfoldError
from sweeps.launching.launch import HydraLaunch
from sweeps.launching.slots import Slots, SlotsConfig
from sweeps.launching.worker import Job
from tests.helpers import ROOT, TINY, compose, toy_trial


def slots_of(installed, visible, per_gpu=1, accelerator="auto"):
    """The slots on a machine with GPUs of these UUIDs. Torch itself counts the visible ones."""

    def properties(index):
        return SimpleNamespace(uuid=installed[int(visible.split(",")[index]) if visible else index])

    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
        if visible is not None:
            patch.setenv("CUDA_VISIBLE_DEVICES", visible)
        patch.setattr("torch.cuda._is_compiled", lambda: True)
        patch.setattr("torch.cuda._raw_device_count_nvml", lambda: len(installed))
        patch.setattr("torch.cuda.get_device_properties", properties)
        return Slots.here(SlotsConfig(per_gpu=per_gpu), accelerator)


@pytest.mark.parametrize(
    ("installed", "visible", "found"),
    [
        ("ab", None, [("0", "a"), ("1", "b")]),
        ("abc", "2, 0", [("2", "c"), ("0", "a")]),
        ("ab", "0,-1,1", [("0", "a")]),
        ("ab", "1,2", [("1", "b")]),
        ("ab", "none", []),
        ("ab", "", []),
        ("", "0", []),
    ],
)
def test_only_gpus_that_cuda_finds_get_trials(installed, visible, found):
    assert list(slots_of(installed, visible).gpus) == found
    if not found:
        with pytest.raises(StemfoldError, match="need a GPU"):
            slots_of(installed, visible, accelerator="gpu")


def test_a_gpu_is_locked_by_its_uuid_whatever_number_it_has(monkeypatch):
    first, other, same = slots_of("a", "0"), slots_of("b", "0"), slots_of("ca", "1")
    monkeypatch.setattr("sweeps.launching.slots.time.sleep", lambda _: 1 / 0)
    with first.hold() as one, other.hold() as two:
        assert one == two == "0"
        with pytest.raises(ZeroDivisionError), same.hold():  # it has to wait
            pass


def hold_for(slots, seconds):
    with slots.hold() as gpu:
        start = time.monotonic()
        time.sleep(seconds)
        return gpu, start, time.monotonic()


@pytest.mark.parametrize(("visible", "per_gpu"), [("0,1,2,3", 1), ("5,7", 2)])
def test_no_slot_is_doubly_held_and_none_idles(visible, per_gpu):
    slots = slots_of("abcdefgh", visible, per_gpu)
    work = [(slots, seconds) for seconds in [1.5, 0.2, 0.6, 0.3] + [0.1, 0.4, 0.2] * 4]
    with multiprocessing.get_context("fork").Pool(6) as pool:  # more askers than slots
        held = pool.starmap(hold_for, work, chunksize=1)
    for gpu, start, _ in held:
        assert sum(g == gpu and a <= start < b for g, a, b in held) <= per_gpu
    # Work conservation, by order alone: short trials pass through while the long one holds on.
    assert {gpu for gpu, *_ in held} == set(visible.split(","))
    assert sum(start < held[0][2] for _, start, _ in held) > 6


def test_a_trial_sees_only_its_slots_gpu(tmp_path):
    slots = slots_of("abcdefgh", "4,6")
    trial = toy_trial(tmp_path, *TINY, "trainer.max_epochs=1")
    trial.save()
    with slots.hold() as taken:
        Job(None, slots, 1, None).run(trial)
    assert (taken, trial.result().device) == ("4", "6")


@pytest.fixture
def slurm(tmp_path, monkeypatch):
    """Launches a trial as if on Slurm, and gives it with the numbers of squeue's unused answers
    at each submission and at the end. ``job`` stands for what the cluster does with a job."""
    answers, unused = tmp_path / "answers", []
    squeue = tmp_path / "squeue"
    squeue.write_text(
        f"#!/bin/sh\ncd '{tmp_path}'; next=$(head -n 1 answers)\n"
        'tail -n +2 answers > rest; mv rest answers; eval "$next"\n'
    )
    squeue.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setattr("sweeps.launching.slurm._POLL_SECONDS", 0)
    monkeypatch.setattr("submitit.JobEnvironment", lambda: SimpleNamespace(job_id="1"))
    monkeypatch.setattr("hydra.core.utils.configure_log", lambda *_, **__: None)

    def launch(queue, job=lambda work, arguments: work(*arguments)):
        def submit(work, *columns):
            unused.append(len(answers.read_text().splitlines()))
            (tmp_path / ".submitit/90_0").mkdir(parents=True)
            rows = zip(*columns, strict=True)
            return [SimpleNamespace(results=lambda row=row: [job(work, row)]) for row in rows]

        answers.write_text("".join(f"{answer}\n" for answer in queue))
        executor = SimpleNamespace(update_parameters=lambda **_: None, map_array=submit)
        monkeypatch.setattr("submitit.AutoExecutor", lambda **_: executor)
        trial = toy_trial(tmp_path, *TINY, "trainer.max_epochs=1")
        config = compose("launcher=slurm", "hydra.launcher.partition=gpu", f"output_dir={tmp_path}")
        config.hydra.job.config_name = "config"
        with hydra.initialize_config_dir(str(ROOT / "conf")):
            HydraLaunch(config)([trial])
        return trial, [*unused, len(answers.read_text().splitlines())]

    return launch


def test_nothing_is_submitted_while_an_earlier_job_may_be_queued(slurm, tmp_path, caplog):
    (tmp_path / ".submitit/41_3").mkdir(parents=True)
    queue = ["echo 7; echo 41", "echo 41", "echo timed out >&2; exit 1", "echo 410", "echo unused"]
    with caplog.at_level(logging.INFO, "sweeps.launching.slurm"):
        trial, unused = slurm(queue)
    assert trial.finished and unused == [1, 1]
    assert [message for message in caplog.messages if message.startswith("Waiting")] == [
        "Waiting for this sweep's jobs in Slurm's queue: 41",
        "Waiting for squeue to answer: timed out",
    ]


def test_a_cancelled_job_is_recorded_once_its_array_has_left_the_queue(slurm):
    def cancelled(*_):
        raise UncompletedJobError("CANCELLED")

    trial, unused = slurm(["echo 90", "echo 90", "true"], cancelled)
    assert unused == [3, 0]
    assert trial.result().status == "killed" and "CANCELLED" in trial.result().cause
