import json
import subprocess
import sys

import pytest

import stemfold as api
from datamodules.toy import toy_set
from tests.helpers import write_records


@pytest.fixture
def labelled(tmp_path):
    return write_records(tmp_path / "val.dbn", toy_set("toy-val"))


@pytest.fixture
def fold(stemfold, toy_bundle):
    return lambda *arguments: stemfold("fold", "--model", toy_bundle, *arguments)


def test_fold_prints_three_lines_with_the_users_own_letters(fold, tmp_path):
    record = toy_set("toy-test")[0]
    dna = record.sequence.lower().replace("u", "t")
    (tmp_path / "in.fa").write_bytes(b">caf\xe9 1/2\r\n" + dna.encode() + b"\r\n")
    code, out, err = fold(tmp_path / "in.fa")
    name, sequence, structure = out.splitlines()
    assert (code, err, sequence) == (0, "", dna)
    assert name.encode(errors="surrogateescape") == b">caf\xe9 1/2"
    assert structure == fold("--sequence", record.sequence).out.splitlines()[2] != "." * len(dna)


@pytest.mark.parametrize("format", ["dbn", "ct", "bpseq", "json"])
def test_the_command_and_the_api_agree(fold, toy_bundle, labelled, tmp_path, format):
    assert fold(labelled, "--format", format, "-o", tmp_path / "out", "-j", 2) == (0, "", "")
    expected = [api.fold(record, toy_bundle).record for record in api.read(labelled)]
    assert api.read(tmp_path / "out") == expected
    assert any(record.pseudoknot_pairs for record in expected)


def test_training_fold_and_evaluate_give_one_figure(fold, stemfold, toy_run, labelled, tmp_path):
    options = ["--decoder", "cutoff", "-t", 0.3]
    fold(labelled, *options, "--format", "json", "-o", tmp_path / "p.json")
    score = ["evaluate", labelled, "--convention", "2drna", "--format", "json"]
    direct = json.loads(stemfold(*score, "--model", toy_run / "bundle", *options).out)
    stored = json.loads(stemfold(*score, "--predictions", tmp_path / "p.json").out)
    best = max(json.loads((toy_run / "history.json").read_text()), key=lambda e: e["val/mcc@0.5"])
    assert direct["mcc"] == stored["mcc"] == pytest.approx(best["val/mcc@0.3"], abs=1e-5)
    assert direct["mcc"] > 0.8


def test_gamma_is_the_cutoff(fold, labelled):
    assert fold(labelled, "-g", 0.25) == fold(labelled, "-t", 0.8) != fold(labelled, "-t", 0.1)


def test_bad_records_are_reported_and_the_rest_folded(fold, tmp_path):
    (tmp_path / "in.fa").write_text(f">a\nACGU\n>b\nAC?U\n>long\n{'A' * 40000}\n>c\nG\n")
    code, out, err = fold(tmp_path / "in.fa")
    assert (code, out) == (1, ">a\nACGU\n....\n>c\nG\n.\n")
    assert "in.fa, line 4: record 'b': '?'" in err and "line 5: record 'long': it has 40,000" in err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--decoder", "cutoff"], "only --format json"),
        (["--decoder", "magic"], "no decoder"),
        (["-g", 1, "-t", 0.5], "not both"),
        (["-t", 1.5], "below 1"),
        (["-j", 0], "1 or more"),
        (["--format", "xml"], "xml"),
        (["--colour"], "colour"),
    ],
)
def test_options_that_cannot_apply_are_refused(fold, arguments, cause):
    ran = fold("--sequence", "ACGU", *arguments)
    assert ran.code != 0 and ran.out == "" and cause in ran.err


def test_evaluate_refuses_what_it_cannot_score(stemfold, toy_bundle, labelled, tmp_path):
    (tmp_path / "bare.fa").write_text(">a\nACGU\n")
    for arguments, cause in [
        ([tmp_path / "bare.fa", "--model", toy_bundle], "no structure"),
        (["TS9", "--model", toy_bundle], "neither a file nor a data set"),
        ([labelled, "--predictions", labelled, "-t", 0.3], "scored as they are"),
        ([labelled, "--predictions", labelled, "--max-length", 3], "no record"),
    ]:
        ran = stemfold("evaluate", *arguments)
        assert (ran.code, ran.out) == (1, "") and cause in ran.err


def test_no_earlier_file_is_lost(fold, stemfold, labelled, tmp_path):
    before = labelled.read_text()
    assert fold(labelled, "-o", labelled).code == 1
    assert stemfold("convert", tmp_path / "absent", "-o", labelled).code == 1
    assert labelled.read_text() == before and list(tmp_path.iterdir()) == [labelled]


def test_a_pipe_is_folded_without_the_training_stack(toy_bundle):
    banned = "import sys; sys.modules.update(torch=None, hydra=None, pytorch_lightning=None)"
    script = f"{banned}; from stemfold.cli import main; main()"
    command = [sys.executable, "-c", script, "fold", "-", "--model", toy_bundle]
    ran = subprocess.run(command, input=">a\nAAAA\n", capture_output=True, text=True)
    assert (ran.returncode, ran.stdout, ran.stderr) == (0, ">a\nAAAA\n....\n", "")


def test_folding_leaves_no_telemetry_identifier(tmp_path):
    home = {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
    command = [sys.executable, "-m", "stemfold", "fold", "--sequence", "GGGAAACCC"]
    subprocess.run(command, env=home, check=True, capture_output=True)
    assert [path for path in tmp_path.iterdir() if path.name != "numba"] == []


def test_a_closed_pipe_is_quiet(tmp_path):
    many = write_records(tmp_path / "many.dbn", toy_set("toy-train") * 5)
    command = [sys.executable, "-m", "stemfold", "convert", many, "--format", "ct"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""
