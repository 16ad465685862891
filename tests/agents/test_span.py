"""The span network, and its kernels against plain torch."""

import copy

import pytest
import torch
from torch.nn.utils import parametrizations, prune

from battleship.agents.networks.span import NeighbourLayer, SpanBody


def twins(size=(6, 6), games=3, **options):
    """A body with its planes, and the same in float64, which no kernel takes."""
    torch.manual_seed(0)
    body, planes = SpanBody(5, **options), 2 * torch.randn(games, 5, *size)
    return (body, planes), (copy.deepcopy(body).double(), planes.double())


def assert_close(ours, exact):
    for found, wanted in zip(ours, exact, strict=True):
        assert (found - wanted).abs().max() <= 2e-4 * wanted.abs().max() + 1e-6


@pytest.mark.parametrize("size", [(1, 1), (1, 17), (18, 1), (2, 8), (7, 3), (10, 10), (20, 20)])
@pytest.mark.parametrize(
    "options",
    [{}, {"channels": 7, "layers": 3, "heads": 2, "near": 2}, {"channels": 1, "near": 1}],
)
def test_the_kernels_give_torchs_features_and_gradients(size, options):
    answers = []
    for body, planes in twins(size, **options):
        features = body(planes)
        loss = (features * torch.linspace(-1, 2, features.numel()).view(features.shape)).sum()
        answers.append([features, *torch.autograd.grad(loss, list(body.parameters()))])
    assert_close(*answers)


def test_the_kernels_serve_and_two_threads_share_the_games(monkeypatch):
    (body, planes), (twin, exact) = twins(games=37, near=1)
    twin(exact).square().mean().backward()
    monkeypatch.setattr(body, "_in_torch", lambda _: pytest.fail("no kernel"))
    body(planes).square().mean().backward()
    assert_close(*([weight.grad for weight in each.parameters()] for each in (body, twin)))


def test_a_gradient_can_be_differentiated_and_a_layer_frozen():
    answers = []
    for body, planes in twins(near=1):
        body.embed.requires_grad_(False)
        weights = [weight for weight in body.parameters() if weight.requires_grad]
        grads = torch.autograd.grad(body(planes).square().mean(), weights, create_graph=True)
        answers.append(torch.autograd.grad(sum(grad.square().sum() for grad in grads), weights))
    assert_close(*answers)


def test_gradients_by_the_planes_and_torch_func_work():
    answers = []
    for body, planes in twins(near=1):

        def loss(weights, body=body, planes=planes):
            return torch.func.functional_call(body, weights, planes).square().mean()

        by_weights = torch.func.grad(loss)(dict(body.named_parameters()))
        by_factor = torch.func.grad(lambda f, b=body, p=planes: (f * b(p)).mean())(torch.ones(1))
        each = torch.func.vmap(body)(planes[:, None])
        (by_planes,) = torch.autograd.grad(body(planes.requires_grad_()).sum(), planes)
        answers.append([*by_weights.values(), by_factor, each, by_planes])
    assert_close(*answers)


def test_a_neighbour_layer_hears_the_twelve_cells_within_two_steps():
    torch.manual_seed(0)
    layer, features = NeighbourLayer(16), torch.randn(16, 8, 6 * 7, requires_grad=True)
    layer(features, 6, 7)[:, :, 3 + 7 * 2].square().sum().backward()
    heard = features.grad.abs().sum((0, 1)).view(6, 7).nonzero().tolist()
    assert heard == [[y, x] for y in range(6) for x in range(7) if abs(y - 2) + abs(x - 3) <= 2]


def silence(layer):
    layer.register_forward_hook(lambda _, __, out: out * 0)


@pytest.mark.parametrize(
    "change",
    [
        lambda layer: prune.l1_unstructured(layer.read, "weight", 0.9),
        lambda layer: parametrizations.orthogonal(layer.board),
        lambda layer: silence(layer.score),
        lambda layer: setattr(layer, "score", torch.nn.Sequential(layer.score, torch.nn.ReLU())),
    ],
)
def test_a_changed_span_body_plays_as_changed(change):
    (body, planes), (twin, exact) = twins()
    whole = body(planes)
    for each in (body, twin):
        change(each.layers[0])
    assert_close([body(planes)], [twin(exact)])
    assert not torch.allclose(body(planes), whole, atol=1e-2)
