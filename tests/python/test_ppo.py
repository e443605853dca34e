"""The captured update against rsl_rl's: real graphs on a GPU, and their stand-in on the CPU."""

import pytest

torch = pytest.importorskip("torch")
pytest.importorskip("rsl_rl")

from replay import replayed  # noqa: F401
from runners import fill, runner_for, weights
from torch.testing import assert_close

from tilestep import _ppo
from tilestep._tracing import Trace

pytestmark = pytest.mark.usefixtures("replayed")
# A step of Adam moves a weight by up to the rate, 1e-3, so a wrong step is far outside this.
ROUNDING = {"rtol": 1e-4, "atol": 1e-5}


def pair(device, **options):
    stock, ours = runner_for(device, **options), runner_for(device, **options)
    return stock, ours, _ppo.accelerate(ours.alg)


def update_both(stock, ours, seeds, tolerance=ROUNDING):
    """It returns the learning rates."""
    rates = []
    for seed in seeds:
        results = []
        for runner in stock, ours:
            fill(runner.alg, seed)
            results.append((runner.alg.update(), runner.alg.actor.output_std, weights(runner)))
        assert_close(*results, **tolerance)
        assert ours.alg.learning_rate == pytest.approx(stock.alg.learning_rate, rel=1e-12)
        rates.append(ours.alg.learning_rate)
    return rates


@pytest.mark.parametrize(
    "options",
    [
        {"desired_kl": 1e-3},
        {"schedule": "fixed", "optimizer": "adamw", "use_clipped_value_loss": False},
        {"normalize_advantage_per_mini_batch": True, "clip_param": 0.01, "max_grad_norm": 0.1},
    ],
    ids=["adaptive", "fixed", "clipped"],
)
def test_captured_and_stock_updates_agree_to_rounding(options, device):
    stock, ours, update = pair(device, **options)
    start = weights(ours)
    rates = update_both(stock, ours, range(5))
    assert all(graph.captured for graph in update.graphs)
    assert (weights(ours) != start).all()
    assert (len(set(rates)) > 1) == (options.get("schedule") != "fixed")


def share_a_layer(alg):
    alg.critic.mlp[0] = alg.actor.mlp[0]
    parameters = dict.fromkeys([*alg.actor.parameters(), *alg.critic.parameters()])
    alg.optimizer = torch.optim.Adam(parameters, alg.learning_rate)


def freeze_the_critic(alg):
    alg.critic.requires_grad_(False)


def drop_a_bias(alg):
    alg.actor.mlp[0].bias = None


@pytest.mark.parametrize("change", [share_a_layer, freeze_the_critic, drop_a_bias])
def test_they_agree_on_an_algorithm_that_its_user_has_changed(change, device):
    stock, ours = runner_for(device), runner_for(device)
    for runner in stock, ours:
        change(runner.alg)
    update = _ppo.accelerate(ours.alg)
    update_both(stock, ours, range(4))
    assert all(graph.captured for graph in update.graphs)


@pytest.mark.parametrize(("wanted", "start", "limit"), [(1e-12, 2e-5, 1e-5), (1e3, 5e-3, 1e-2)])
def test_the_rate_stops_at_its_limits(wanted, start, limit, device):
    stock, ours, _ = pair(device, desired_kl=wanted, learning_rate=start)
    assert update_both(stock, ours, range(2))[-1] == limit


def test_an_update_reads_nothing_back(device):
    _, ours, update = pair(device)
    for seed in range(4):
        fill(ours.alg, seed)
        ours.alg.update()
    with Trace() as trace:
        update.launch()
    # rsl_rl 5.5 uploads each normaliser's count.
    assert [obstacle for obstacle in trace.obstacles if "normalization.py" not in obstacle] == []
    assert not any("back" in obstacle for obstacle in trace.obstacles)


def test_checkpoints_pass_both_ways(device):
    def pass_on(source, target):
        fill(source.alg, 9)
        source.alg.update()
        torch.save(source.alg.save(), "model.pt")
        target.alg.load(torch.load("model.pt", map_location=device), None, True)

    stock, ours, _ = pair(device, schedule="fixed")
    update_both(stock, ours, range(1))
    pass_on(stock, ours)  # under graphs that exist
    update_both(stock, ours, range(1))
    stock = runner_for(device, schedule="fixed")
    pass_on(ours, stock)
    update_both(stock, ours, range(1))
    groups = [runner.alg.optimizer.state_dict()["param_groups"] for runner in (stock, ours)]
    assert groups[0] == groups[1]


def test_a_changed_setting_or_moved_weights_reach_the_graphs(device):
    stock, ours, _ = pair(device)
    update_both(stock, ours, range(4))
    for runner in stock, ours:
        runner.alg.entropy_coef, runner.alg.gamma = 1.0, 0.5
    update_both(stock, ours, range(2))
    ours.alg.actor.double().float()
    update_both(stock, ours, range(1))


def test_bfloat16_stays_near_float32(device):
    stock, ours, _ = pair(device, schedule="fixed")
    update = _ppo.accelerate(ours.alg, bfloat16=True)
    update_both(stock, ours, range(4), {"rtol": 0.05, "atol": 0.03})
    assert all(graph.captured for graph in update.graphs)
    assert not torch.allclose(weights(ours), weights(stock), **ROUNDING)


@pytest.mark.parametrize(
    ("options", "name"),
    [
        ({"network": {"class_name": "RNNModel", "rnn_hidden_dim": 4}}, "recurrent networks"),
        ({"optimizer": "sgd"}, "the optimiser SGD"),
    ],
)
def test_what_is_not_supported_is_named_and_runs_as_stock(options, name):
    runner = runner_for("cpu", **options)
    with pytest.warns(RuntimeWarning, match=name):
        assert _ppo.accelerate(runner.alg) is None
    assert runner.alg.update.__func__ is type(runner.alg).update
