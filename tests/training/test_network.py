from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.autograd import grad
from torch.nn import functional
from torch.nn.utils import parameters_to_vector

from benchmarks.literal import LiteralNetwork
from datamodules.batches import Batches
from datamodules.toy import toy_set
from lightning_modules.export import load_weights
from lightning_modules.hardware import cpu_lacks_bfloat16, tune_process
from lightning_modules.kinds.two_drna.module import TwoDRNAModule, joint_loss
from lightning_modules.kinds.two_drna.network import CoupledNetwork, CoupledSizes, to_graph
from lightning_modules.metrics import PairScores
from lightning_modules.module import OptimizerConfig
from lightning_modules.padding import NormReLU
from lightning_modules.replay import ReplayedGradients
from stemfold import Evaluation, PairProbabilities, Record, load_model
from stemfold.models.bundle import Bundle
from tests.helpers import random_probabilities

DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)]


def batch_of(records):
    return Batches(records)[range(len(records))]


def random_records(lengths):
    chance = np.random.default_rng(0)
    return [Record("r", "".join(chance.choice(list("ACGUACGUN"), n)), ()) for n in lengths]


@pytest.fixture(scope="module")
def trained(toy_bundle):
    bundle = Bundle.open(toy_bundle)
    network = CoupledNetwork(CoupledSizes(**bundle.members[0].network))
    load_weights(network, bundle.content(bundle.members[0]))
    return network.eval()


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("training", [True, False])
def test_the_fast_network_is_the_literal_one_in_value_and_gradient(device, training):
    torch.manual_seed(0)
    fast = CoupledNetwork(CoupledSizes(2, 6, 3, 0)).double().to(device)
    for norm in fast.modules():
        if isinstance(norm, NormReLU):
            norm.eps = 1e-12  # padding scales it
    batch = batch_of(toy_set("toy-val")[::9]).to(device)
    results = []
    for network, told in ((fast, [batch.shortest]), (LiteralNetwork(fast, exact=True), [])):
        network.train(training).zero_grad()
        with torch.backends.cudnn.flags(enabled=training):  # cuDNN's LSTM has no eval backward
            logits = network(batch.bases, batch.lengths, *told)
            joint_loss(logits, batch, 0.5).backward()
        results.append([logits.pairs, *(p.grad.clone() for p in fast.parameters())])
    torch.testing.assert_close(*results, rtol=1e-5, atol=1e-7)


def small_module():
    torch.manual_seed(0)
    return TwoDRNAModule(CoupledNetwork(CoupledSizes(2, 8, 8, 0)), OptimizerConfig(1, 0), 1, 0.5, 2)


def test_a_standard_shape_changes_no_loss():
    module, shapes = small_module().double(), set()
    multiplets = tuple((i, j) for i in range(4) for j in range(10, 16))
    for size, pairs in ((17, ()), (21, ((0, 9), (1, 8))), (24, ((3, 23),)), (17, multiplets)):
        batch = batch_of([replace(*random_records([size]), pairs=pairs)])
        standard = batch.in_standard_shape()
        torch.testing.assert_close(module.loss(standard), module.loss(batch))
        shapes.add(tuple(each.shape for each in standard.tensors().values()))
    assert len(shapes) == 2


@pytest.mark.gpu
@pytest.mark.parametrize(("mixed", "tolerance"), [(False, 1e-3), (True, 0.1)])
def test_replayed_steps_follow_new_batches_and_new_weights(mixed, tolerance):
    tune_process()
    module = small_module().cuda()
    parameters = list(module.parameters())
    replayed = ReplayedGradients(module.loss, parameters)
    records = sorted(toy_set("toy-train"), key=len)
    for step in np.random.default_rng(0).permutation(len(records) // 4)[:30]:
        batch = batch_of(records[4 * step : 4 * step + 4]).to("cuda")
        with torch.autocast("cuda", torch.bfloat16, mixed):
            found, loss = replayed(batch), module.loss(batch)
        expected = parameters_to_vector(g.contiguous() for g in grad(loss, parameters))
        loss = loss.detach()
        replayed.hand_over()
        error = parameters_to_vector(p.grad for p in parameters) - expected
        assert found.item() == pytest.approx(loss.item(), rel=tolerance / 10)
        assert error.norm() < tolerance * expected.norm()
        torch.optim.SGD(parameters, 0.05).step()
    assert 1 < len(replayed.recordings) < 15


def test_the_timed_literal_network_differs_only_by_padding():
    fast = CoupledNetwork(CoupledSizes(2, 6, 3, 0)).eval()
    batch = batch_of(random_records([24, 24]))
    timed = LiteralNetwork(fast, exact=False).eval()
    torch.testing.assert_close(*(n(batch.bases, batch.lengths) for n in (fast, timed)))


@torch.no_grad()
def test_probabilities_are_the_same_alone_padded_and_through_the_bundle(trained, toy_bundle):
    records = random_records([1, 2, 3, 7, 8, 9, 13, 64, 101, 255]) + toy_set("toy-test")[::14]
    batch, model = batch_of(records), load_model(toy_bundle)
    together = trained(batch.bases, batch.lengths).pairs.sigmoid().numpy()
    assert together.max() > 0.9
    for record, padded in zip(records, together, strict=True):
        one, size = batch_of([record]), len(record)
        alone = trained(one.bases, one.lengths).pairs[0].sigmoid().numpy()
        exported = np.triu(model.probabilities(record.sequence).to_dense())
        np.testing.assert_allclose(padded[:size, :size], alone, atol=1e-4)
        np.testing.assert_allclose(exported, alone, atol=1e-4)
        assert not padded[:, size:].any()


def test_every_weight_comes_back_out_of_the_graph():
    source, target = (CoupledNetwork(CoupledSizes(3, 4, 2, 0)) for _ in range(2))
    for tensor in target.state_dict().values():
        tensor += tensor.is_floating_point()
    load_weights(target, to_graph(source))
    torch.testing.assert_close(target.state_dict(), source.state_dict(), rtol=0, atol=0)


def test_the_loss_is_the_two_cross_entropies():
    records = [*toy_set("toy-val")[::20], Record("triple", "GGGAAACCC", ((0, 7), (0, 8)))]
    batch = batch_of(records)
    logits = CoupledNetwork(CoupledSizes(1, 4, 2, 0))(batch.bases, batch.lengths)
    expected = 0
    for k, record in enumerate(records):
        i, j = torch.triu_indices(len(record), len(record), 1)
        target = torch.tensor([p in record.pairs for p in zip(i.tolist(), j.tolist(), strict=True)])
        cells = logits.pairs[k, i, j]
        expected += functional.binary_cross_entropy_with_logits(cells, target.float()) * len(i)
        expected += 0.5 * functional.cross_entropy(logits.states[k], batch.states[k]) * len(record)
    missed = -logits.pairs[tuple(batch.pairs)].sigmoid().log().sum()
    weighted = (expected + 2 * missed) / sum(map(len, records))
    torch.testing.assert_close(joint_loss(logits, batch, 0.5, 3), weighted)
    torch.testing.assert_close(joint_loss(logits, batch, 0.5), expected / sum(map(len, records)))


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("mixed", [False, True])
def test_the_network_memorises_a_tiny_set(device, mixed):
    if mixed and device == "cpu" and cpu_lacks_bfloat16():
        pytest.skip("this processor has no bfloat16")
    torch.manual_seed(0)
    records = toy_set("toy-val")[0:24:6]
    batch, network = (
        batch_of(records).to(device),
        CoupledNetwork(CoupledSizes(1, 16, 8, 0)).to(device),
    )
    optimizer = OptimizerConfig(0.01, 0).build(network.parameters())
    for _ in range(120):
        optimizer.zero_grad()
        with torch.autocast(device, torch.bfloat16, mixed):
            loss = joint_loss(network(batch.bases, batch.lengths), batch, 0.5)
        loss.backward()
        optimizer.step()
    logits = network.eval()(batch.bases, batch.lengths)
    for record, matrix in zip(records, logits.pairs.sigmoid().detach().cpu().numpy(), strict=True):
        assert PairProbabilities.from_dense(matrix).above(0.5) == record.pairs
    assert (logits.states.argmax(-1) == batch.states)[batch.states >= 0].all()


def test_the_metric_is_the_scorers_mean_over_sequences():
    records = toy_set("toy-val")
    found = [random_probabilities(k, len(record)) for k, record in enumerate(records)]
    metric = PairScores([30, 100])
    metric.update(found[:5], records[:5])
    metric.update(found[5:], records[5:])
    for prefix, longest in (("", 100), ("1-30/", 30)):
        kept = [(r, p.above(0.3)) for r, p in zip(records, found, strict=True) if len(r) <= longest]
        expected = Evaluation(*zip(*kept, strict=True)).scores("2drna")
        assert metric.compute()[f"{prefix}sty@0.3"] == pytest.approx(expected.sty, abs=1e-6)
