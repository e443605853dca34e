"""Capturing functions: real graphs on a GPU, and their stand-in on the CPU."""

import contextlib
from types import SimpleNamespace

import numpy as np
import pytest

import tilestep

torch = pytest.importorskip("torch")

from replay import replayed  # noqa: F401

from tilestep import _graphs
from tilestep._graphs import Graph, Pool
from tilestep._tracing import Trace

pytestmark = pytest.mark.usefixtures("replayed")
MODES = pytest.mark.parametrize("mode", [contextlib.nullcontext, torch.inference_mode])

OBSTACLES = {
    "x.sum().item()": "reads a value back",
    "bool(mask.any())": "reads a value back",
    "x.tolist()": "reads a value back",
    "x.cpu()": "reads a value back",
    "torch.equal(x, x)": "reads a value back",
    "x[ids[0]]": "reads a value back",
    "torch.normal(x, x)": "reads a value back",
    "torch.linalg.eigh(x.T @ x)": "may read a status back",
    "mask.nonzero()": "size that depends on values",
    "torch.where(mask)": "size that depends on values",
    "x.unique()": "size that depends on values",
    "x[mask]": "indexes by a mask",
    "x[mask] = 2 * x[0]": "indexes by a mask",
    "x[mask] += 1": "indexes by a mask",
    "x[:, [0, 1]]": "from host values",
    "x[ids] = 0": "from host values",
    "x[0, 0] = 1": "from host values",
    "x[:] = torch.tensor(1.0, device=x.device)": "from host values",
    "x + x.new_tensor([1, 2])": "from host values",
    "x + torch.from_numpy(np.ones(2)).to(x.device)": "from host values",
}
HARMLESS = [
    "x[mask] = 0",
    "x[:, 0] = 1",
    "x[ids] = x[ids] * 2",
    "torch.where(mask[:, None], 0, x).reshape(-1).float().clip(max=1)",
    "torch.as_tensor(x) + torch.rand_like(x) + torch.full_like(x, float('nan'))",
]


def operands(device):
    x, ids = torch.ones(3, 2, device=device), torch.tensor([0, 2], device=device)
    return {"torch": torch, "np": np, "x": x, "ids": ids, "mask": x[:, 0].cumsum(0) > 1}


@MODES
@pytest.mark.parametrize("line", OBSTACLES)
def test_what_a_graph_cannot_hold_is_found(line, mode, device):
    variables = operands(device)
    with mode(), Trace() as trace:
        exec(compile(line, "term.py", "exec"), variables)
    assert OBSTACLES[line] in trace.obstacles[0]
    assert trace.obstacles[0].endswith("at term.py:1")


@MODES
@pytest.mark.parametrize("line", HARMLESS)
def test_what_a_graph_can_hold_is_captured(line, mode, device):
    ours, plain = operands(device), operands(device)
    graph = Graph(lambda: exec(line, ours), device, name="it")
    with mode():
        for _ in range(6):
            graph()
            exec(line, plain)
    assert graph.captured
    assert torch.equal(ours["x"], plain["x"])


def test_each_call_does_its_work_once_with_the_same_random_numbers(device):
    def walk(wrap):
        sim = tilestep.Sim("humanoid", 2, device)
        ctrl, qpos = torch.from_dlpack(sim.ctrl), torch.from_dlpack(sim.qpos)

        def step():
            ctrl.copy_(torch.normal(ctrl, torch.full_like(ctrl, 0.3)))
            sim.step(2)
            sim.reset(ctrl[:, 0] > 0.5)
            return qpos.sum(1)

        torch.manual_seed(0)
        step = wrap(step, sim)
        return torch.stack([step().clone() for _ in range(9)]), step

    sums, graph = walk(lambda step, sim: Graph(step, device, name="it", sims=[sim], pool=Pool()))
    assert graph.captured
    assert torch.equal(sums, walk(lambda step, _: step)[0])


def test_a_graph_does_not_wait_for_the_compiler_and_is_captured_again_after_it(device):
    kernels, runs_of_python = SimpleNamespace(pending=True), []
    sim = SimpleNamespace(specialize=lambda wait: pytest.fail("it waited") if wait else kernels)
    x = torch.zeros(1, device=device)
    graph = Graph(lambda: runs_of_python.append(x.add_(1)), device, name="it", sims=[sim])
    for kernels.pending, calls, runs in (True, 8, 4), (False, 16, 5):
        for _ in range(8):
            graph()
        assert (x.item(), len(runs_of_python)) == (calls, runs)


def test_a_fork_starts_after_earlier_work_and_ends_before_later_work(device):
    x = torch.zeros(512, 512, device=device)

    def work():
        x.add_(1)
        with _graphs.fork(x.device, "test") as beside:
            left = x @ x
            with beside:
                right = x @ torch.ones_like(x)
        return (left - right).mean()

    graph = Graph(work, device, name="it")
    assert [graph().item() for _ in range(6)] == [512 * n * (n - 1) for n in range(1, 7)]
    assert graph.captured


def rebinds(state):
    state.x = state.x + 1


def counts(state):
    state.calls += 1
    state.x.fill_(state.calls)


def branches(state):
    state.calls += 1
    state.x += 1
    if state.calls % 2:
        state.x *= 1


def reads_back(state):
    state.x.fill_(state.x.item() + 1)


@pytest.mark.parametrize(
    ("function", "reason"),
    [
        (rebinds, "another tensor or number"),
        (counts, "another tensor or number"),
        (branches, "operations differ"),
        (reads_back, "reads a value back"),
    ],
)
def test_a_function_that_would_go_stale_is_named_and_stays_eager(function, reason, device):
    state = SimpleNamespace(x=torch.zeros(1, device=device), calls=0)
    graph = Graph(lambda: function(state), device, name="the term")
    with pytest.warns(
        RuntimeWarning, match=f"the term runs without.*{reason}.*test_graphs"
    ) as said:
        for _ in range(8):
            graph()
    assert (len(said), graph.captured, state.x.item()) == (1, False, 8)


@pytest.mark.parametrize("function", [rebinds, counts])
def test_an_unchecked_capture_goes_stale(function, device):
    state = SimpleNamespace(x=torch.zeros(1, device=device), calls=0)
    first = state.x
    _, replay = _graphs.capture(lambda: function(state), torch.device(device))
    replay()
    replay()
    assert (state.x.item(), first.item()) == (1, function is counts)


def test_the_stand_in_refuses_a_read_back():
    with pytest.raises(RuntimeError, match="not permitted while capturing"):
        _graphs.capture(torch.ones(1).item, torch.device("cpu"))


@MODES
def test_a_trace_can_be_undone(mode, device):
    x, y = torch.zeros(2, 4, device=device)
    with mode(), Trace(undoable=True) as trace:
        x[1:] += 1
        drawn = torch.rand(4, device=device)
        torch.add(drawn, 1, out=y)
    assert x.any() and y.all()
    trace.undo()
    assert not x.any() and not y.any()
    assert torch.equal(torch.rand(4, device=device), drawn)
