"""What a batch leaves behind, however it ends."""

import csv
import gzip
import io
import os
import pty
import resource
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

import stemfold as api
from stemfold._runtime.outputs import to_path
from stemfold.models import network
from tests.helpers import ROOT, wait_for

FOLD = [sys.executable, "-m", "stemfold", "fold", "--model", "loglinear"]
HAIRPIN = "GGGGCUUCGGCCCC"


@pytest.fixture
def many(tmp_path):
    api.fold(HAIRPIN, "loglinear")  # compiled before any limit applies
    (tmp_path / "in.fa").write_text("".join(f">{k}\n{HAIRPIN * 9}\n" for k in range(20_000)))
    return tmp_path / "in.fa"


def whole_and_in_order(path):
    records = api.read(path)
    assert [r.name for r in records] == list(map(str, range(len(records))))
    assert path.read_text() == "".join(map(api.render, records))


def test_names_never_overwrite_or_leave_the_folder(stemfold, tmp_path):
    names = [
        "1",
        "1",
        "1_2",
        "../up",
        "/etc/x",
        "a/b",
        "a_b",
        "",
        ".",
        "..",
        "-n",
        "é" * 300,
        "old",
    ]
    (tmp_path / "in.fa").write_text("".join(f">{name}\n{HAIRPIN}\n" for name in names))
    out = tmp_path / "deep/out"
    out.mkdir(parents=True)
    (out / "old.ct").write_text("mine")
    assert stemfold("fold", tmp_path / "in.fa", "--format", "ct", "-o", out) == (0, "", "")
    files = [path for path in tmp_path.rglob("*") if path.is_file() and path.name != "in.fa"]
    assert {path.parent for path in files} == {out} and len(files) == len(names) + 1
    assert (out / "old.ct").read_text() == "mine" and api.read(out / "up.ct")[0].name == "../up"
    assert stemfold("convert", out / "1.ct", "-o", f"{tmp_path}/new/").code == 0
    assert [path.name for path in (tmp_path / "new").iterdir()] == ["1.dbn"]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_keeps_the_finished_results_and_the_earlier_file(many, tmp_path, stop):
    (tmp_path / "out").write_text("earlier")
    command = [*FOLD, many, "-o", tmp_path / "out"]
    heed = partial(signal.signal, stop, signal.SIG_DFL)  # a background job ignores it
    with subprocess.Popen(command, stderr=subprocess.PIPE, preexec_fn=heed) as run:
        wait_for(lambda: any(p.stat().st_size for p in tmp_path.glob("out.partial")))
        run.send_signal(stop)
        message = run.stderr.read().decode()
    assert run.returncode == 128 + stop and message.count("\n") == 1 and "out.partial" in message
    assert (tmp_path / "out").read_text() == "earlier" and len([*tmp_path.iterdir()]) == 3
    whole_and_in_order(tmp_path / "out.partial")


@pytest.mark.parametrize(("cut", "kept"), [(None, b"one\ntwo\n"), (2, b"one\n")])
def test_an_interrupt_during_a_write_keeps_just_the_whole_results(tmp_path, monkeypatch, cut, kept):
    class Interrupted(io.FileIO):
        def write(self, content):
            if bytes(content) != b"two\n":
                return super().write(content)
            super().write(content[:cut])
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Path, "open", lambda path, *_, **__: Interrupted(path, "w"))
        with pytest.raises(KeyboardInterrupt), to_path(str(tmp_path / "out"), [], "dbn") as put:
            put("a", b"one\n")
            put("b", b"two\n")
    assert (tmp_path / "out.partial").read_bytes() == kept


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_failed_allocation_keeps_the_finished_results(stemfold, monkeypatch, tmp_path, jobs):
    bundle = ROOT / "tests/released/stored/2drna-1/bundle"
    api.fold(HAIRPIN, bundle)
    session = network._runtime().InferenceSession
    run = session.run

    def short_of_memory(self, outputs, inputs):
        if len(inputs["bases"]) > 50:
            raise RuntimeError("BFCArena: Failed to allocate memory for requested buffer")
        return run(self, outputs, inputs)

    monkeypatch.setattr(session, "run", short_of_memory)
    (tmp_path / "in.fa").write_text(f">0\n{HAIRPIN}\n>1\n{HAIRPIN}\n>2\n{HAIRPIN * 9}\n")
    ran = stemfold("fold", tmp_path / "in.fa", "--model", bundle, "-o", tmp_path / "o", "-j", jobs)
    assert ran.code == 1 and "not enough memory" in ran.err and "o.partial" in ran.err
    assert [record.name for record in api.read(tmp_path / "o.partial")] == ["0", "1"]


@pytest.mark.parametrize("packed", [bytes, gzip.compress])
def test_a_pipe_arrives_whole(packed):
    text = "".join(f">{k}\nGAAAC\n(...)\n" for k in range(2000)).encode()
    command = [sys.executable, "-m", "stemfold", "convert", "-"]
    assert subprocess.run(command, input=packed(text), capture_output=True).stdout == text


def test_no_input_is_written_over(stemfold, monkeypatch, tmp_path):
    (tmp_path / "in/deep").mkdir(parents=True)
    mine, text = tmp_path / "in/deep/a.dbn", ">a\nGAAAC\n(...)\n"
    mine.write_text(text)
    (tmp_path / "link").symlink_to(mine)
    for arguments in [
        ["fold", tmp_path / "in", "-o", mine],
        ["fold", "--sequence", HAIRPIN, "--templates", tmp_path / "in", "-o", mine],
        ["convert", mine, "--format", "ct", "-o", tmp_path / "link"],
        ["fold", "-o", mine],
    ]:
        with mine.open() as stdin:
            monkeypatch.setattr(sys, "stdin", stdin)
            ran = stemfold(*arguments)
        assert ran.code == 1 and "input too" in ran.err and mine.read_text() == text


@pytest.mark.parametrize("target", ["out", "out/"])
def test_a_full_disk_leaves_only_whole_results(many, tmp_path, target):
    def limit():
        size = 200 if target.endswith("/") else 5000
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    command = [*FOLD, many, "-o", f"{tmp_path}/{target}"]
    ran = subprocess.run(command, capture_output=True, text=True, preexec_fn=limit)
    assert ran.returncode == 1 and "too large" in ran.stderr and "Traceback" not in ran.stderr
    if target.endswith("/"):
        assert not any((tmp_path / "out").iterdir())
    else:
        whole_and_in_order(tmp_path / "out.partial")


def test_a_terminal_gets_a_progress_bar(many, tmp_path):
    ours, theirs = pty.openpty()
    command, shown = [*FOLD, many, "-o", tmp_path / "out"], b""
    with subprocess.Popen(command, stderr=theirs, env=os.environ | {"TERM": "xterm"}) as run:
        os.close(theirs)
        while b"records" not in shown:
            shown += os.read(ours, 1000)
        run.kill()
    os.close(ours)
    assert "━".encode() in shown


def test_tables_of_probabilities_are_numbers_and_names_stay_text(stemfold, tmp_path):
    (tmp_path / "in.fa").write_text(f'>=1+1\n{HAIRPIN}\n>a\t"b\n{HAIRPIN}\n')
    made = api.fold(HAIRPIN)

    def rows(*options):
        out = stemfold("fold", tmp_path / "in.fa", "--format", "tsv", *options).out
        return list(csv.DictReader(out.splitlines(), delimiter="\t"))

    bases, pairs = rows(), rows("--posteriors", 0.1)
    assert [row["name"] for row in bases] == ["'=1+1"] * 14 + ['a\t"b'] * 14
    assert [int(row["partner"]) - 1 for row in bases[:14]] == made.structure.partners()
    paired = [float(row["paired"]) for row in bases[:14]]
    assert paired == pytest.approx(made.probabilities.paired(), abs=1e-4)
    dense = made.probabilities.to_dense()
    assert len(pairs) == (dense > 0.1).sum()
    for row in pairs:
        i, j = int(row["i"]) - 1, int(row["j"]) - 1
        assert float(row["probability"]) == pytest.approx(dense[i, j], abs=1e-6)


def test_input_past_the_limits_is_refused(stemfold, tmp_path):
    line = "ACGU" * 20 + "\n"
    (tmp_path / "in.fa").write_text(
        f">long\n{line * 1300}>fine\n{HAIRPIN}\n>huge\n{line * 130_000}"
    )
    code, out, err = stemfold("fold", tmp_path / "in.fa")
    assert (code, out.splitlines()[0], out.count(">")) == (1, ">fine", 1)
    assert "104,000 nt, and typed takes 100,000" in err and "over 10,000,000 characters" in err
