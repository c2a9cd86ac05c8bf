import json
import shutil

import numpy as np
import pytest

from stemfold import StemfoldError, fold, load_model
from stemfold.models.bundle import Bundle, write_combined, write_network
from stemfold.probabilities import Cutoffs

SEQUENCE = "GGGCGCAAGCCUAUGCGCUUCGGCGCAU"


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    import torch

    from lightning_modules.coupled import CoupledConfig
    from lightning_modules.export import to_onnx

    bundles = []
    for seed in range(2):
        torch.manual_seed(seed)
        graph = to_onnx(CoupledConfig(1, 4, 2, 0).build())
        about = {
            "network": {"kind": "2drna"},
            "recipe": {},
            "lineage": [],
            "training_sets": {str(seed): "set"},
        }
        bundles.append(
            write_network(
                tmp_path_factory.mktemp("b") / "b", graph, cutoffs=Cutoffs(0.3, 0.5), **about
            )
        )
    return bundles


def dense(bundle, length):
    return load_model(bundle.path).probabilities(SEQUENCE[:length]).to_dense()


def test_members_are_averaged_and_lengths_routed(pair, tmp_path):
    a, b = pair
    combined = write_combined(
        tmp_path / "ld", {10: [a], 20: [a, b], 25: [b]}, lambda _: Cutoffs(0.2, 1)
    )
    np.testing.assert_array_equal(dense(combined, 10), dense(a, 10))
    np.testing.assert_allclose(dense(combined, 11), (dense(a, 11) + dense(b, 11)) / 2, atol=1e-7)
    np.testing.assert_array_equal(dense(combined, 28), dense(b, 28))
    assert Bundle.open(combined.path) == combined
    assert (combined.cutoffs.nested, list(combined.training_sets)) == (0.2, ["0", "1"])
    assert len(list(combined.path.glob("*.onnx"))) == 2


def test_a_rewritten_bundle_is_loaded_afresh(pair, tmp_path):
    for source in pair:
        copy = write_combined(tmp_path / "b", {100: [source]})
        np.testing.assert_array_equal(dense(copy, 20), dense(source, 20))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format_version": 2}, "upgrade stemfold"),
        ({"routes": []}, "damaged"),
        ({"cutoffs": "x"}, "damaged"),
    ],
)
def test_a_bad_manifest_is_refused(pair, tmp_path, change, cause):
    manifest = json.loads((pair[0].path / "manifest.json").read_text())
    (tmp_path / "manifest.json").write_text(json.dumps(manifest | change))
    with pytest.raises(StemfoldError, match=cause):
        fold(SEQUENCE, tmp_path)


def test_a_damaged_network_stops_the_command_once(pair, tmp_path, stemfold):
    copy = shutil.copytree(pair[0].path, tmp_path / "b")
    next(copy.glob("*.onnx")).write_bytes(b"cut")
    ran = stemfold("fold", "--model", copy, "--sequence", SEQUENCE, "--sequence", SEQUENCE)
    assert (ran.code, ran.out, ran.err.count("checksum")) == (1, "", 1)
