import json
import os
import re
import shutil
import signal
import sys
from dataclasses import replace

import pytest
import torch
from hydra.errors import ConfigCompositionException

from datamodules.toy import toy_set
from lightning_modules.fit import fit
from lightning_modules.hardware import cpu_lacks_bfloat16, trainer_arguments
from lightning_modules.kinds.two_drna.network import CoupledNetwork
from lightning_modules.progress import Progress
from stemfold import Predictor, StemfoldError, evaluate
from stemfold.models.bundle import Bundle, write_combined
from sweeps.command.settings import trial_of
from sweeps.trial import Trial
from tests.helpers import (
    ROOT,
    TINY,
    compose,
    run_here,
    toy_trial,
    train,
    train_afresh,
    wandb_records,
    write_records,
)

TOY = ("experiment=toy", "trainer.accelerator=cpu")


def scored_as_reported(folder, tolerance):
    predictor = Predictor(folder / "bundle", decoder="cutoff", cutoff=0.5)
    mcc = evaluate(toy_set("toy-val"), predictor).scores("2drna").mcc
    assert mcc == pytest.approx(Trial.open(folder).best()["val/mcc@0.5"], abs=tolerance)
    return mcc


def test_a_killed_run_resumes_to_the_very_same_network(tmp_path, monkeypatch):
    def die(_, trainer, *__):
        if trainer.global_step == 5:  # halfway through the third epoch
            os.kill(os.getpid(), signal.SIGKILL)

    options = (*TOY, *TINY, "trainer.max_epochs=4", "logger=none")
    killed, unbroken = tmp_path / "killed", tmp_path / "unbroken"
    with monkeypatch.context() as patch:
        patch.setattr(Progress, "on_train_batch_end", die)
        train(*options, output=killed, code=-signal.SIGKILL)
    assert not (killed / "bundle").exists()
    resumed = train(*options, output=killed).err
    assert "epoch 2:" not in resumed and "epoch 3:" in resumed
    run_here(*options, output=unbroken)
    assert Trial.open(killed).best()["epoch"] > 2
    assert Trial.open(killed).bundle().fingerprint == Trial.open(unbroken).bundle().fingerprint


def test_a_finished_run_is_neither_repeated_nor_overwritten(toy_run, tmp_path):
    copy = shutil.copytree(toy_run, tmp_path / "run", symlinks=True)
    before = (copy / "result.json").stat().st_mtime_ns
    run_here(*TOY, f"output_dir={copy}")
    with pytest.raises(StemfoldError, match="differs in seed"):
        run_here(*TOY, "seed=1", f"output_dir={copy}")
    assert (copy / "result.json").stat().st_mtime_ns == before


def test_seeds_differ(tmp_path):
    trials = [toy_trial(tmp_path, *TINY, "trainer.max_epochs=1", f"seed={seed}") for seed in (0, 1)]
    assert len({fit(t.config, t.folder, "t", tmp_path).bundle.fingerprint for t in trials}) == 2


def test_ddp_on_two_processes_whose_threads_sleep_while_they_wait(tmp_path, monkeypatch):
    monkeypatch.delenv("OMP_WAIT_POLICY", raising=False)
    monkeypatch.setenv("OMP_DISPLAY_ENV", "VERBOSE")
    options = "trainer.devices=2", "trainer.max_epochs=4", "data.batch_size=4"
    ran = train_afresh(*TOY, *options, output=tmp_path)
    assert scored_as_reported(tmp_path, 1e-5) > 0.1
    assert len(wandb_records(tmp_path)) == 1
    if sys.platform == "linux":  # where torch has GNU's OpenMP
        assert set(re.findall(r"GOMP_SPINCOUNT = '(\d+)'", ran.err)) == {"0"}


@pytest.mark.gpu
@pytest.mark.parametrize("precision", ["auto", "16-mixed"])
def test_mixed_precision_on_a_gpu(tmp_path, precision):
    train_afresh(
        "experiment=toy",
        "trainer.accelerator=gpu",
        f"trainer.precision={precision}",
        output=tmp_path,
    )
    assert scored_as_reported(tmp_path, 0.01) > 0.7


@pytest.mark.skipif(cpu_lacks_bfloat16(), reason="this processor has no bfloat16")
def test_validation_is_in_full_precision_whatever_training_is_in(tmp_path, monkeypatch):
    seen, forward = set(), CoupledNetwork.forward

    def watched(network, *inputs):
        rounds = torch.is_autocast_enabled("cpu"), torch.backends.cudnn.allow_tf32
        seen.add((network.training, any(rounds)))
        return forward(network, *inputs)

    monkeypatch.setattr(CoupledNetwork, "forward", watched)
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", True)  # torch's default
    trial = toy_trial(tmp_path, *TINY, "trainer.max_epochs=1", "trainer.precision=bf16-mixed")
    fit(trial.config, trial.folder, "t", tmp_path)
    assert seen == {(True, True), (False, False)}


def test_init_from_gives_its_sizes_and_weights_for_own_files(toy_bundle, tmp_path):
    own = write_records(tmp_path / "own.ct", toy_set("toy-test"), "ct")
    options = [
        f"init_from={toy_bundle}",
        f"data.train={own}",
        "trainer.max_epochs=1",
        "logger=none",
    ]
    run_here(*options, "model.optimizer.lr=1e-5", f"output_dir={tmp_path / 'run'}")
    trial = Trial.open(tmp_path / "run")
    (member,) = trial.bundle().members
    assert trial.best()["val/mcc@0.5"] > 0.6 and member.network["hidden"] == 32
    assert [stage["set"] for stage in member.lineage] == ["toy-train", "own.ct (kept)"]
    assert len(trial.bundle().training_sets) == 2
    assert str(tmp_path) not in (trial.bundle().path / "manifest.json").read_text()
    with pytest.raises(StemfoldError, match="init_from fixes it at 32"):
        run_here(*options, "model.network.hidden=64")


def test_a_few_structures_change_weights_only_if_data_val_is_given(toy_bundle, tmp_path, caplog):
    other_labels = [replace(r, pairs=((0, 9), (1, 8))) for r in toy_set("toy-test")[:12]]
    own, parent = write_records(tmp_path / "own.dbn", other_labels), Bundle.open(toy_bundle)
    options = [*TOY, f"init_from={toy_bundle}", f"data.train={own}", "logger=none"]
    run_here(*options, output=tmp_path / "alone")
    run_here(*options, f"data.val={own}", output=tmp_path / "judged")
    alone, judged = (Trial.open(tmp_path / name) for name in ("alone", "judged"))
    last, start = alone.history()[-1], alone.best()
    assert last["val/mcc@0.5"] >= start["val/mcc@0.5"] and last["val/loss"] < start["val/loss"]
    assert caplog.text.count("too few unrelated RNAs") == 1
    assert alone.best()["epoch"] == 0 < judged.best()["epoch"]
    assert alone.bundle().fingerprint == parent.fingerprint != judged.bundle().fingerprint
    assert alone.bundle().cutoffs == judged.bundle().cutoffs == parent.cutoffs


def test_training_that_spoils_its_parent_gives_the_parent_back(toy_bundle, tmp_path):
    options = "trainer.max_epochs=1", "data.keep_shortest=8", "model.optimizer.lr=3", "logger=none"
    run_here(*TOY, *options, f"init_from={toy_bundle}", output=tmp_path)
    assert Trial.open(tmp_path).bundle().fingerprint == Bundle.open(toy_bundle).fingerprint


def test_init_from_a_routed_ensemble(toy_bundle, tmp_path):
    first = toy_trial(tmp_path, "data.keep_shortest=8", "trainer.max_epochs=1")
    a, b = Bundle.open(toy_bundle), fit(first.config, first.folder, "t", tmp_path).bundle
    routed = write_combined(tmp_path / "ld", {30: [a, b], 100: [b, a]})
    for options, expected in [
        (["data.max_length=30"], a),
        (["data.min_length=31"], b),
        (["data.min_length=31", "init_member=1"], a),
    ]:
        trial = toy_trial(tmp_path, f"init_from={routed.path}", *options)
        assert trial.recipe["init_from"] == expected.members[0].sha256


@pytest.mark.parametrize(
    ("override", "cause"),
    [
        ("+trainer.epochs=3", "no setting called trainer.epochs"),
        ("sweep=top5", "add -m"),
        ("chain.top=2", "add -m"),
        ("init_member=1", "needs init_from"),
        ("init_from=absent", "not a model bundle"),
        ("data.hold_out=sequences", "cannot apply"),
        ("trainer.max_epochs=0", "1 or more"),
        ("trainer.precision=8", "must be one of"),
        ("model.network.dropout=1", "below 1"),
        ("data.train=absent", "neither a file nor a data set"),
    ],
)
def test_settings_that_cannot_apply_are_refused(tmp_path, override, cause):
    with pytest.raises(StemfoldError, match=cause):
        run_here(*TOY, override, f"output_dir={tmp_path / 'run'}")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "override", ["trainer.epochs=3", "seed=many", "model=loglinear model.pair_weight=2"]
)
def test_configs_are_typed(override):
    with pytest.raises(ConfigCompositionException):
        compose(*override.split())


def test_a_malformed_training_file_gives_no_traceback(tmp_path):
    (tmp_path / "bad.dbn").write_text(">a\nGAAAC\n((..)\n")
    ran = train(*TOY, f"data.train={tmp_path / 'bad.dbn'}", output=tmp_path / "run", code=1)
    assert "bad.dbn, line 3" in ran.err and "Traceback" not in ran.err


WITHOUT_REAL_SETS = {
    "loglinear": ["further_sets=[]", "further_shares=[]", "draws=16"],
    "typed": ["further_sets=[]", "knot_sets=[]", "publish=false", "calibrate=false"],
}


@pytest.mark.parametrize("name", sorted(path.stem for path in (ROOT / "conf/experiment").iterdir()))
def test_every_experiment_trains_a_batch(tmp_path, name):
    small = ["data.train=toy-train", "data.keep_shortest=4", "trainer.max_epochs=1"]
    small += ["data.val=toy-val", *(f"model.network.{x}" for x in WITHOUT_REAL_SETS.get(name, []))]
    overrides = [f"experiment={name}", "trainer.accelerator=cpu", "trainer.precision=auto", *small]
    trial = trial_of(compose(*overrides), overrides, tmp_path, name, "grid", "test")
    loss = fit(trial.config, trial.folder, name, tmp_path).history[0]["train/loss"]
    assert loss == 0 if name == "typed" else loss > 0  # on so little data, its guide stays as it is


def test_bfloat16_is_refused_on_a_processor_without_it(monkeypatch):
    monkeypatch.setattr("lightning_modules.hardware.cpu_lacks_bfloat16", lambda: True)
    with pytest.raises(StemfoldError, match="precision=32-true"):
        trainer_arguments(compose("experiment=cpu").trainer)


def test_without_a_login_wandb_keeps_an_offline_run(toy_run):
    (entries,) = wandb_records(toy_run)
    run = next(entry.run for entry in entries if entry.HasField("run"))
    config = {item.key: json.loads(item.value_json) for item in run.config.update}
    rows = [
        {i.key or i.nested_key[0] for i in e.history.item} for e in entries if e.HasField("history")
    ]
    assert config["model"]["network"]["hidden"] == 32
    assert sum({"train_loss", "val_mcc_0_5", "val_1_100_mcc_0_3"} <= row for row in rows) == 10
    assert "contact_maps" in rows[-1] and len(list(toy_run.glob("wandb/off*/**/*.png"))) == 3
    assert [e.artifact.type for e in entries if e.HasField("artifact")] == ["model"]


def test_a_failing_wandb_stops_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr("wandb.init", lambda **_: 1 / 0)
    run_here(*TOY, *TINY, "trainer.max_epochs=1", f"output_dir={tmp_path}")
    assert Trial.open(tmp_path).finished


def test_loglinear_weights_train_bundle_and_train_on(tmp_path):
    options = ["model=loglinear", "data.train=toy-train", "data.batch_size=8", "logger=none"]
    run_here(*options, "trainer.max_epochs=4", f"output_dir={tmp_path / 'a'}")
    first = scored_as_reported(tmp_path / "a", 1e-5)
    assert first > 0.7 and Predictor(tmp_path / "a/bundle", decoder="best").fold("GC").pairs == ()
    again = [
        f"init_from={tmp_path / 'a/bundle'}",
        "trainer.max_epochs=1",
        "model.optimizer.lr=1e-9",
    ]
    run_here(*options, *again, f"output_dir={tmp_path / 'b'}")
    assert scored_as_reported(tmp_path / "b", 1e-5) == pytest.approx(first)
    with pytest.raises(StemfoldError, match="add model=loglinear"):
        run_here(*TOY, again[0])
