"""Whole sweeps, through train.py."""

import json
import os
import re
import shutil
import signal
import subprocess
from collections import Counter
from functools import cache

import pytest

from datamodules.toy import toy_set
from stemfold import Evaluation, Predictor, evaluate
from stemfold.evaluation import CANDIDATE_CUTOFFS
from sweeps.plan import Sweep
from sweeps.report.leaderboard import chain_rows
from tests.helpers import TINY, make, start_training, train, train_afresh, wait_for, wandb_records

SMALL = (
    "-m",
    "experiment=toy",
    "sweep=toy",
    "trainer.accelerator=cpu",
    "trainer.max_epochs=2",
    "model.network.base_channels=4",
    "model.network.hidden=16",
    "chain.top=2",
    "chain.finetune_epochs=1",
    "chain.transfer_epochs=1",
    "chain.control=true",
    "chain.intervals=[35,100,200]",
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sweeps") / "<b> a,b=c"
    train(*SMALL, "slots.cpu_jobs=1", output=folder)
    return folder


def outcome(folder):
    bundles = {name: bundle.fingerprint for name, bundle in Sweep.open(folder).bundles().items()}
    return (folder / "selection.json").read_text(), bundles


def stamps(folder):
    return {path: path.stat().st_mtime_ns for path in folder.glob("trials/*/*.json")}


def children_of(pid):
    listed = subprocess.run(["pgrep", "-P", str(pid)], capture_output=True, text=True)
    return [int(child) for child in listed.stdout.split()]


def test_the_chain_selects_fine_tunes_and_routes(folder):
    sweep = Sweep.open(folder)
    top = sorted(sweep.trials, key=lambda trial: -trial.best()["val/mcc@0.5"])[:2]
    parents = [trial.bundle().members[0] for trial in top]
    bundles = sweep.bundles()
    assert len(sweep.trials) == 3 and list(bundles) == ["lid", "ld", "control", "lid-pdb", "ld-pdb"]
    assert bundles["lid"].members == parents
    *tuned, without_data = bundles["ld"].routes
    assert list(without_data.members) == parents
    for route in tuned:
        for child, parent in zip(route.members, parents, strict=True):
            assert child.recipe["init_from"] == parent.sha256
            assert child.recipe["model"] == parent.recipe["model"]
    assert sum(route.members[0].lineage[1]["records"] for route in tuned) == 168
    first, second, _ = bundles["ld-pdb"].routes
    assert list(second.members) == bundles["lid-pdb"].members != list(first.members)


def test_stored_scores_are_what_evaluate_gives(folder):
    rows = json.loads((folder / "scores.json").read_text())["rows"]
    wanted = {"bundle": "ld", "role": "test", "interval": "all", "convention": "headline"}
    (row,) = (row for row in rows if wanted.items() <= row.items())
    assert row["f1"] == evaluate(toy_set("toy-test"), Predictor(folder / "bundles/ld")).scores().f1


def test_make_ensembles_scores_the_test_set_at_the_cutoff_that_validation_chooses(folder):
    @cache
    def folded(bundle, data):
        predictor = Predictor(folder / "bundles" / bundle, decoder="cutoff", cutoff=0.05)
        return [predictor.fold(record).probabilities for record in toy_set(data)]

    def mcc(bundle, data, cutoff):
        pairs = [each.above(cutoff) for each in folded(bundle, data)]
        return Evaluation(toy_set(data), pairs).scores("2drna").mcc

    lines = make("ensembles", f"DIR={folder}").splitlines()
    rows = {tuple(cells[1:3]): cells[3:-1] for cells in (re.split(r" ?\| ?", x) for x in lines)}
    ours = {}
    for bundle in ("lid", "control", "ld"):
        cutoff = max(CANDIDATE_CUTOFFS, key=lambda t, bundle=bundle: mcc(bundle, "toy-val", t))
        ours[bundle] = mcc(bundle, "toy-test", cutoff)
        assert rows[bundle, f"{cutoff}, toy-val's choice"][-1].startswith(f"{ours[bundle]:.3f} (")
    assert rows["ld", "0.1"][-1] == f"{mcc('ld', 'toy-test', 0.1):.3f}"
    assert len(set(ours.values())) == 3
    for other in ("lid", "control"):
        *intervals, overall = rows[f"ld - {other}", "toy-val's choice"]
        assert len(intervals) == 2 and overall.startswith(f"{ours['ld'] - ours[other]:+.3f} (")
    assert not any("quoted" in line for line in lines) and (folder / "ensembles.md").is_file()


def test_wandb_has_one_run_a_trial_and_a_summary(folder):
    runs = wandb_records(folder)
    heads = [next(entry.run for entry in run if entry.HasField("run")) for run in runs]
    stages = {"grid": 3, "ld": 4, "control": 2, "lid-pdb": 2, "ld-pdb": 2, "summary": 1}
    assert Counter(head.job_type for head in heads) == stages
    assert {head.run_group for head in heads} == {folder.name}
    assert len({head.run_id for head in heads}) == len(heads)
    models = {e.artifact.name for e in runs[0] if e.artifact.type == "model"}
    assert models == set(Sweep.open(folder).bundles())
    (table,) = folder.glob("published/*/wandb/off*/files/media/table/leaderboard*")
    assert len(json.loads(table.read_text())["data"]) == 3


def test_the_report_is_one_page_of_escaped_text(folder):
    page = (folder / "report.html").read_text()
    assert "&lt;b&gt; a,b=c" in page and "<b>" not in page and "src=" not in page
    assert page.count("<svg") == 3 and page.count("<tr data-trial") == 3


def test_run_again_it_trains_nothing(folder):
    before = stamps(folder), outcome(folder), len(wandb_records(folder))
    assert ", epoch" not in train(*SMALL, output=folder).err
    assert (stamps(folder), outcome(folder), len(wandb_records(folder))) == before


def test_a_step_runs_alone_on_a_moved_folder(folder, tmp_path):
    moved = shutil.copytree(folder, tmp_path / "moved", symlinks=True)
    train("-m", "steps=[select,finetune]", "chain.top=1", output=moved)
    assert {name: len(b.members) for name, b in Sweep.open(moved).bundles().items()} == {
        "lid": 1,
        "ld": 3,
        "control": 1,
    }
    assert len(stamps(moved)) == len(stamps(folder))
    assert len(list(moved.glob("earlier/*/bundles/*"))) == 5


def test_killed_at_any_stage_it_comes_to_the_same_end(tmp_path, monkeypatch):
    # Forked workers need no imports. The next test has the launcher's own.
    monkeypatch.setattr("joblib.externals.loky.backend.context._DEFAULT_START_METHOD", "fork")
    options = ("-m", "experiment=toy", "sweep=toy", "trainer.accelerator=cpu", *TINY, "logger=none")
    options += ("trainer.max_epochs=3", "chain.top=1", "chain.transfer=null", "slots.cpu_jobs=2")
    options += ("chain.intervals=[35,100]", "steps=[search,select,finetune]")
    folder, unbroken = tmp_path / "killed", tmp_path / "unbroken"

    def checkpoints():
        return list(folder.glob("trials/*/last.ckpt"))

    with (tmp_path / "log").open("a", buffering=1) as log:
        sweep = start_training(*options, output=folder, log=log)
        wait_for(lambda: list(folder.glob("trials/*/result.json")) and checkpoints())
        os.killpg(sweep.pid, signal.SIGKILL)  # in the grid: everything at once
        sweep = start_training(*options, output=folder, log=log)
        wait_for(lambda: (folder / "bundles/lid").exists() and checkpoints())
        sweep.kill()  # in the fine-tuning: the first process alone
        sweep = start_training(*options, output=folder, log=log)
        busy = wait_for(lambda: [pid for pid in children_of(sweep.pid) if children_of(pid)])
        os.kill(busy[0], signal.SIGKILL)  # one of the launcher's workers, which the sweep outlives
        sweep.join()
    train(*options, output=unbroken)
    text = (tmp_path / "log").read_text()
    assert sweep.exitcode == 0, text
    assert outcome(folder) == outcome(unbroken)
    assert all(row.trial.finished for row in chain_rows(Sweep.open(folder)))
    epochs = Counter(line.split(":")[0] for line in text.splitlines() if ", epoch" in line)
    assert max(epochs.values()) == 1


def test_failed_trials_are_recorded_and_the_chain_runs_on_the_survivors(tmp_path):
    grid = ["sweep=none", "model.optimizer.lr=0.01,1e30", "chain.transfer=null", "logger=none"]
    grid += [*TINY, "chain.intervals=[100]", "slots.cpu_jobs=2"]
    train(
        "-m",
        "experiment=toy",
        "trainer.max_epochs=1",
        "chain.finetune_epochs=1",
        *grid,
        output=tmp_path,
    )
    sweep = Sweep.open(tmp_path)
    assert [trial.result().status for trial in sweep.trials] == ["finished", "diverged"]
    assert len(sweep.bundles()["lid"].members) == 1
    assert "the loss is" in (tmp_path / "report.html").read_text()


def test_a_chain_that_fails_exits_non_zero(tmp_path):
    grid = "sweep=none", "model.optimizer.lr=1e30", "slots.cpu_jobs=1", "logger=none"
    ran = train("-m", "experiment=toy", *grid, output=tmp_path, code=1)
    assert "the select step failed: no trial finished" in ran.err and "Traceback" not in ran.err
    assert "diverged" in (tmp_path / "report.html").read_text()


def test_ddp_is_refused_with_the_reason(tmp_path):
    ran = train("-m", "experiment=toy", "sweep=none", "trainer.devices=2", output=tmp_path, code=1)
    assert "every rank would start a sweep" in ran.err and not list(tmp_path.iterdir())


@pytest.mark.gpu
def test_trials_share_a_gpu(tmp_path):
    train_afresh("-m", "experiment=toy", "sweep=toy", "slots.per_gpu=3", output=tmp_path)
    results = [trial.result() for trial in Sweep.open(tmp_path).trials]
    assert all(result.status == "finished" and result.device for result in results)


def test_a_dry_run_starts_no_step_of_the_chain(tmp_path):
    ran = train("-m", "experiment=toy", "sweep=toy", "dry_run=true", output=tmp_path / "sweep")
    assert "Cost" in ran.err and "error" not in ran.err and not (tmp_path / "sweep").exists()
