"""A batch of worlds."""

import contextlib
import ctypes
import enum
import math
from collections.abc import Iterable, Iterator, Mapping
from types import MappingProxyType
from typing import Any, NoReturn

import mujoco
import numpy as np
from numpy.typing import ArrayLike, NDArray

from tilestep import _c, _checks, _dlpack, _model, _overflow, _rollout, _scene, named
from tilestep._batch import Batch
from tilestep._lifetimes import loans
from tilestep._slices import Slicer
from tilestep.cameras import Cameras, camera_options
from tilestep.kernels import Kernels
from tilestep.named import Element
from tilestep.rays import Rays, ray_options
from tilestep.recording import _Recorder
from tilestep.snapshot import Snapshot, copy_worlds
from tilestep.view import View, upload


class Status(enum.IntFlag):
    """The bits of `Sim.status`. They stay set until a reset."""

    NOT_FINITE = 1
    CONTACTS_FULL = 2
    ROWS_FULL = 4
    BAD_VALUE = 8  # in a varied field; a recompute clears it, and a reset does not
    SOLVE_FAILED = 16


class Sim:
    """Many copies of one model. Each field, such as `sim.qpos`, is a `View` with a world axis.

    `model` is a bundled scene's name, a file that MuJoCo loads, a JSON scene, a folder that holds
    scene.json or scene.xml, or a `mujoco.MjModel` or `mujoco.MjSpec`, which is copied. An argument
    left at None takes the JSON scene's value, or else the first named here.

    `worlds` is 1 or more. `device` is "auto", "cpu", "cuda" or "cuda:N". `settings` overrides MJCF
    options and capacities. `first_world`, from 0, is the global index of the first world. `threads`
    is for the CPU, where 0 uses every core. `mode` is "deterministic" or "fast". `outputs` is all
    the derived fields, or names those that will be read: steps skip the others, and the Sim lacks
    them. It may also name any of `tilestep.EXTRA_OUTPUTS`.

    A `mask` is one bool for each world, on the Sim's device. Work goes on `stream`, or else on
    PyTorch's current stream, and runs in the order of the calls. Only the calls that say so wait
    for it or allocate.
    """

    __slots__ = (
        "__weakref__",
        "_batch",
        "_copies",
        "_dropped",
        "_fields",
        "_first",
        "_inputs",
        "_overflow",
        "_recorder",
        "_roles",
        "_slicer",
    )

    def __init__(
        self,
        model: _checks.Path | mujoco.MjModel | mujoco.MjSpec,
        worlds: int | None = None,
        device: object = None,
        *,
        settings: Mapping[str, object] | None = None,
        first_world: int | None = None,
        threads: int | None = None,
        mode: str | None = None,
        outputs: Iterable[str] | None = None,
    ) -> None:
        scene = _scene.find(model)
        self._inputs = scene.files
        first = scene.choose("first_world", first_world, 0)
        self._first = _checks.integer("first_world", first, most=2**62)
        self._batch = Batch(
            _model.load(scene, settings or {}),
            scene.choose("worlds", worlds, 1),
            scene.choose("backend", device, "auto"),
            scene.choose("threads", threads, 0),
            scene.choose("mode", mode, "deterministic"),
        )
        outputs = scene.choose("outputs", outputs, None)
        self._fields: dict[str, View] = {}
        self._roles: dict[str, int] = {}
        self._copies: dict[str, mujoco.MjModel] = {}
        self._recorder: _Recorder | None = None
        self._dropped: set[str] = set()
        self._slicer = Slicer()
        self._find_fields()
        if outputs is not None:
            self._set_outputs(_checks.names(outputs))
        self._overflow = _overflow.Watch(self._fields)
        self.set_noise(0)

    def _set_outputs(self, names: list[str]) -> None:
        """Call it before any view has been handed out."""
        for name in names:
            self._check_output(name)
        self._batch.set_outputs(names)
        self._find_fields()
        self._dropped = set(self._fields) - {name for name, _, _ in self._batch.fields()}
        for name in self._dropped:
            del self._fields[name], self._roles[name]

    def _check_output(self, name: str) -> None:
        if name not in (known := [*self._fields, *_c.EXTRA_OUTPUTS]):
            raise KeyError(_checks.unknown("field", name, known))

    def _find_fields(self) -> None:
        for name, role, memory in self._batch.fields():
            if name not in self._fields:
                self._roles[name], self._fields[name] = role, View(self._batch, memory)

    @property
    def worlds(self) -> int:
        return self._batch.worlds

    @property
    def first_world(self) -> int:
        return self._first

    @property
    def device(self) -> str:
        """Where the worlds live: "cpu" or "cuda:N"."""
        return _dlpack.device_name(self._batch.device)

    @property
    def model(self) -> mujoco.MjModel:
        """A copy of the model, with the settings applied. Editing it changes no world."""
        return self._model_copy("caller's")

    def _model_copy(self, whose: str = "ours") -> mujoco.MjModel:
        """Addresses are taken from our own copy, which no caller can edit."""
        if whose not in self._copies:
            self._copies[whose] = self._batch.model.to_mujoco()
        return self._copies[whose]

    # ---- Fields ----

    @property
    def fields(self) -> Mapping[str, View]:
        """Every field, by name."""
        return MappingProxyType(self._fields)

    def add_output(self, name: str, *, stream: object = None) -> View:
        """Make one of `tilestep.EXTRA_OUTPUTS` a field, which later steps and forwards write.

        This allocates, so do it before capturing a graph. A field that exists is just returned.
        """
        if name in self._dropped:
            raise KeyError(_checks.not_an_output(name))
        self._check_output(name)
        with self._batch.turn:
            self._batch.call(_c.add_output, name.encode(), None, stream=stream)
            self._find_fields()
        return self._fields[name]

    def _with_roles(self, *roles: int) -> dict[str, View]:
        return {
            name: view for name, view in list(self._fields.items()) if self._roles[name] in roles
        }

    def _mujoco_sources(self) -> dict[str, View]:
        """The state and inputs that an MjData can be given. It lacks ours for sleep and float64."""
        sources = self._with_roles(_c.STATE, _c.INPUT)
        return {
            name: view for name, view in sources.items() if not name.endswith(("_asleep", "_low"))
        }

    def __getattr__(self, name: str) -> View:
        if name.startswith("_"):
            raise AttributeError(name)
        if name in self._dropped:
            raise AttributeError(_checks.not_an_output(name))
        if name not in self._fields and name in _c.EXTRA_OUTPUTS:
            raise AttributeError(f"{name} is written only after add_output({name!r})")
        if name not in self._fields:
            raise AttributeError(_checks.unknown("field or method", name, dir(self)))
        return self._fields[name]

    def __setattr__(self, name: str, value: object) -> None:
        if not name.startswith("_"):
            raise AttributeError(f"Sim.{name} cannot be assigned; write into a field's view")
        super().__setattr__(name, value)

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *self._fields})

    def body(self, name: str | int) -> Element:
        return Element(self._model_copy(), self._fields, "body", name)

    def joint(self, name: str | int) -> Element:
        return Element(self._model_copy(), self._fields, "joint", name)

    def geom(self, name: str | int) -> Element:
        return Element(self._model_copy(), self._fields, "geom", name)

    def site(self, name: str | int) -> Element:
        return Element(self._model_copy(), self._fields, "site", name)

    def tendon(self, name: str | int) -> Element:
        return Element(self._model_copy(), self._fields, "tendon", name)

    def actuator(self, name: str | int) -> Element:
        return Element(self._model_copy(), self._fields, "actuator", name)

    def sensor(self, name: str | int) -> Element:
        return Element(self._model_copy(), self._fields, "sensor", name)

    def array(self, values: ArrayLike) -> View:
        """Copy host values to the Sim's device, for a mask there without PyTorch. It waits."""
        given = np.asarray(values)
        if given.dtype.kind not in "biuf" or given.itemsize > 8 or given.ndim == 0:
            raise TypeError(f"values must be an array of bools or real numbers, not {given!r}")
        return upload(self._batch, given)

    # ---- Stepping ----

    def step(
        self,
        steps: int = 1,
        *,
        refresh: bool = False,
        contact_force: object = None,
        contact_times: object = None,
        stream: object = None,
    ) -> None:
        """As after `mj_step`, derived fields describe the state before the last step, unless
        `refresh` is set.

        `contact_force` is an array of [worlds, nbody, 3], which gets each body's net contact force
        in world axes, as a mean over the steps.

        `contact_times` is one of [worlds, nbody, 4], to which each step is added: the seconds that
        a body has been in contact and in the air, and then the lengths of its last such phases.
        Clear a world's row at the start and with its reset.

        On the CPU, Ctrl-C stops it with all worlds at the same step, and that mean unfinished.
        """
        steps, batch = _checks.integer("steps", steps), self._batch
        force = times = None
        if contact_force is not None:
            force = batch.output("contact_force", contact_force, self._force_shape(), stream)
        if contact_times is not None:
            times = batch.output(
                "contact_times", contact_times, (*self._force_shape()[:2], 4), stream
            )

        def take(first: int, count: int) -> None:
            if times:
                timed = steps, first, count, times.address, force and force.address
                batch.call(_c.step_contact_times, *timed, stream=stream, arrays=(times, force))
            elif force:
                part = steps, first, count, force.address
                batch.call(_c.step_contacts, *part, stream=stream, arrays=(force,))
            else:
                batch.call(_c.step, count, stream=stream)

        with batch.turn:
            if self._recorder:
                self._recorder.step(steps, force, times, stream)
            elif batch.gpu is None:
                self._slicer.run(steps, take)
            else:
                take(0, steps)
            if refresh:
                self.refresh(stream=stream)
            self._batch.warn_once()
            self._overflow.warn(stream)

    def _force_shape(self) -> tuple[int, ...]:
        return *self.xfrc_applied.shape[:2], 3

    def refresh(self, mask: object = None, *, stream: object = None) -> None:
        """Bring poses, velocities and their sensors up to the state, with no collision or solve."""
        self._batch.call_masked(_c.refresh, mask=mask, stream=stream)

    def forward(self, mask: object = None, *, stream: object = None) -> None:
        """Bring every derived field up to the state. It changes no trajectory."""
        self._batch.call_masked(_c.forward, mask=mask, stream=stream)
        self._batch.warn_once()
        self._overflow.warn(stream)

    def reset(self, mask: object = None, *, stream: object = None) -> None:
        """Return state, inputs and reports to the start: keyframe 0, or else `qpos0`."""
        self._batch.call_masked(_c.reset, mask=mask, stream=stream)

    def wait(self, *, stream: object = None) -> None:
        """Wait for the calls so far and for the stream; warn if a world has outgrown a capacity."""
        self._batch.call(_c.wait, stream=stream)
        loans().collect()
        self._overflow.warn(stream, may_wait=True)

    def hash(self, *, stream: object = None) -> NDArray[np.uint64]:
        """Each world's hash of its state, as the command prints it, in NumPy. It waits."""
        with self._batch.turn:
            self._batch.call(_c.write_hash, stream=stream)
            self._overflow.warn(stream, may_wait=True)
            return self._fields["hash"].read(stream=stream)

    def set_noise(
        self, amplitude: float, hold: int = 1, seed: int = 0, *, stream: object = None
    ) -> None:
        """Set up the command's random controls, centred on the present `ctrl`. It waits."""
        hold = _checks.integer("hold", hold, least=1)
        seed = _checks.integer("seed", seed, most=2**64 - 1)
        self._batch.call(_c.set_noise, _c.Noise(amplitude, hold, seed, self._first), stream=stream)

    def draw_controls(self, step: int, *, stream: object = None) -> None:
        """Write `ctrl` for that step, from the seed and each world's global index."""
        step = _checks.integer("step", step, most=_checks.INT64_MAX)
        self._batch.call(_c.draw_controls, step, stream=stream)

    # ---- Specialised kernels ----

    def specialize(self, *, wait: bool = True) -> Kernels:
        """Wait for the kernels that a GPU compiles for this model, and say which ones run.

        Steps change over to them unasked, with the same bits. Call this before timing, and before
        capturing a graph, which keeps the kernels that it captured. Without `wait` it only starts
        the compile, or changes over if that has ended; the result is `pending` until then.
        """
        with self._batch.turn:
            (_c.batch_specialize if wait else _c.batch_poll_kernels)(self._batch.handle)
            self._batch.warn_once()
            return self.kernels

    @property
    def kernels(self) -> Kernels:
        """Which kernels run, and why."""
        with self._batch.turn:
            facts = self._batch.kernel_facts
            texts = (text.decode(errors="replace") for text in (facts.reason, facts.warning))
            return Kernels(bool(facts.specialized), bool(facts.pending), *texts)

    # ---- Domain randomisation ----

    def vary(self, name: str, *, stream: object = None) -> View:
        """Give each world its own copy of a field of the model, or of "gravity", to write into.

        `tilestep.VARIABLES` lists them. It is then a field of the Sim, and a write takes effect in
        the next call. This allocates and waits, so do it before capturing a graph.
        """
        if not isinstance(name, str):
            raise TypeError(f"name must be a str, not {type(name).__name__}")
        with self._batch.turn:
            self._batch.call(_c.vary, _checks.c_string(name), None, stream=stream)
            self._find_fields()
        return self._fields[name]

    def recompute(self, mask: object = None, *, stream: object = None) -> None:
        """Check every varied field, also those with no constants, which no other call checks."""
        self._batch.call_masked(_c.recompute, mask=mask, stream=stream)

    def check_varied(self, *, stream: object = None) -> None:
        """Raise ValueError for the first value that a recompute found to be bad. It waits."""
        self._batch.call(_c.check_varied, stream=stream)

    def world_model(self, world: int = 0, *, stream: object = None) -> mujoco.MjModel:
        """A new copy of the model, with that world's varied fields. It waits."""
        world = _checks.integer("world", world, most=self.worlds - 1)
        varied = self._with_roles(_c.VARIED, _c.APPEARANCE).items()
        values = {name: view._world(world).read(stream=stream)[0] for name, view in varied}
        return _model.edited(self._model_copy(), values)

    def set_world_model(
        self, model: mujoco.MjModel, worlds: ArrayLike, *, stream: object = None
    ) -> None:
        """Give some worlds, by index, every value of `tilestep.VARIABLES` that `model` has.

        It must be this Sim's model but for those, as when a spec is compiled again with a geom
        naming another mesh. The fields that differ begin to vary. It allocates and waits.
        """
        rows = [_checks.integer("a world", w, most=self.worlds - 1) for w in np.ravel(worlds)]
        with self._batch.turn:
            values = _model.variant(self._model_copy(), model, self._with_roles(_c.VARIED))
            for view, row in [(self.vary(name, stream=stream), values[name]) for name in values]:
                present = view.read(stream=stream)
                present[rows] = row.reshape(view.shape[1:])
                view.write(present, stream=stream)

    # ---- For controllers ----

    def mass_matrix(self, mask: object = None, *, out: Any = None, stream: object = None) -> Any:
        """M at the present `qpos`, [worlds, nv, nv]: in `out`, or else in a new `View`."""
        shape = (*self.qvel.shape, self.qvel.shape[1])
        out = self._zeros(shape, stream) if out is None else out
        matrix = self._batch.output("out", out, shape, stream)
        self._batch.call_masked(
            _c.mass_matrix, matrix.address, mask=mask, stream=stream, arrays=(matrix,)
        )
        return out

    def jacobians(
        self,
        kind: str,
        names: Iterable[str | int],
        mask: object = None,
        *,
        out: tuple[Any, Any] | None = None,
        stream: object = None,
    ) -> tuple[Any, Any]:
        """`jacp` and `jacr` at the present `qpos`, each [worlds, len(names), 3, nv].

        `kind` is "body", "body_com", "site" or "geom". They go in `out`, where one of the two may
        be None, or else in new views.
        """
        points = named.points(self._model_copy(), kind, names)
        count = len(points) // 2
        out, memories = self._jacobian_outputs(count, out, stream)
        arguments = (ctypes.c_int * len(points))(*points), count
        addresses = (memory and memory.address for memory in memories)
        self._batch.call_masked(
            _c.jacobians, *arguments, *addresses, mask=mask, stream=stream, arrays=memories
        )
        return out

    def rollout(
        self,
        state: Any,
        ctrl: Any = None,
        *,
        nstep: int | None = None,
        control_spec: int = mujoco.mjtState.mjSTATE_CTRL,
        initial_warmstart: Any = None,
    ) -> tuple[Any, Any]:
        """As `mujoco.rollout`: reset every world to `state`, and step it through `ctrl`.

        `state` is [worlds or 1, nstate], laid out as mjSTATE_FULLPHYSICS, and `ctrl` is
        [worlds or 1, nstep or 1, ncontrol]. It returns the states after each step, and their
        `sensordata`, or None if that is no output. Both are [worlds, nstep, n].

        Host arrays give float64 arrays, and it waits. Tensors on the Sim's device give tensors, and
        it does not wait.
        """
        return _rollout.rollout(self, state, ctrl, nstep, control_spec, initial_warmstart)

    def jacobians_at(
        self,
        bodies: object,
        points: object,
        mask: object = None,
        *,
        out: tuple[Any, Any] | None = None,
        stream: object = None,
    ) -> tuple[Any, Any]:
        """As `jacobians`, for any `points`: [worlds, n, 3] of float32, in the world's frame.

        Each moves with one of `bodies`, [worlds, n] of int32. Both are on the Sim's device. A body
        that does not exist gives NaN.
        """
        ids = self._batch.input("bodies", bodies, "int32", (self.worlds, None), stream)
        places = self._batch.input("points", points, "float32", (*ids.shape, 3), stream)
        out, memories = self._jacobian_outputs(ids.shape[1], out, stream)
        addresses = (memory and memory.address for memory in memories)
        arguments = ids.address, places.address, ids.shape[1], *addresses
        self._batch.call_masked(
            _c.jacobians_at, *arguments, mask=mask, stream=stream, arrays=(ids, places, *memories)
        )
        return out

    def _jacobian_outputs(
        self, count: int, out: tuple[Any, Any] | None, stream: object
    ) -> tuple[tuple[Any, Any], list[_dlpack.Memory | None]]:
        shape = (self.worlds, count, 3, self.qvel.shape[1])
        if out is None:
            out = self._zeros(shape, stream), self._zeros(shape, stream)
        if not isinstance(out, tuple | list) or len(out) != 2:
            raise TypeError("out must be a pair (jacp, jacr)")
        return out, [
            None if array is None else self._batch.output(name, array, shape, stream)
            for name, array in zip(("jacp", "jacr"), out, strict=True)
        ]

    def _zeros(self, shape: tuple[int, ...], stream: object) -> View:
        return upload(self._batch, np.zeros(shape, np.float32), stream)

    # ---- Keeping worlds ----

    def snapshot(
        self, into: Snapshot | None = None, mask: object = None, *, stream: object = None
    ) -> Snapshot:
        """Copy state, inputs, reports and varied fields to new memory, or `into` a snapshot."""
        kept = self._kept()
        if into is None and mask is not None:
            raise ValueError("a new snapshot takes every world; pass `into` with a mask")
        target = Snapshot(self._batch, kept) if into is None else _checked(into)
        copy_worlds(self._batch, target, kept, mask, stream)
        return target

    def restore(self, snapshot: Snapshot, mask: object = None, *, stream: object = None) -> None:
        """Copy a snapshot back. The derived fields wait for the next step or forward."""
        copy_worlds(self._batch, self._kept(), _checked(snapshot), mask, stream)
        if self._with_roles(_c.VARIED):
            self.recompute(mask, stream=stream)

    def _kept(self) -> dict[str, View]:
        return self._with_roles(_c.STATE, _c.INPUT, _c.REPORT, _c.VARIED)

    @contextlib.contextmanager
    def record(
        self, path: _checks.Path, *, checkpoint_every: int = 100, stream: object = None
    ) -> Iterator[None]:
        """Record the steps of a `with` block, and every write between them. Each step then waits.

        The file appears when the block ends, and not if an exception ends it.
        """
        _checks.spare(self._inputs, path)
        with self._batch.turn:
            if self._recorder:
                raise RuntimeError("this Sim is already being recorded")
            recorder = _Recorder(self._batch, self._recorded_fields, path, checkpoint_every, stream)
            self._recorder = recorder
        try:
            yield
            with self._batch.turn:
                recorder.finish(stream)
        finally:
            with self._batch.turn:
                self._recorder = None
                recorder.free()

    def _recorded_fields(self) -> dict[str, View]:
        return {**self._with_roles(_c.STATE, _c.INPUT, _c.VARIED), "status": self.status}

    def to_mujoco(
        self, world: int = 0, data: mujoco.MjData | None = None, *, stream: object = None
    ) -> mujoco.MjData:
        """Copy a world's state and inputs into an MjData, and run `mj_forward` on it. It waits.

        Without `data`, it makes one for the `world_model`.
        """
        world = _checks.integer("world", world, most=self.worlds - 1)
        data = mujoco.MjData(self.world_model(world, stream=stream)) if data is None else data
        if not isinstance(data, mujoco.MjData):
            raise TypeError(f"data must be a mujoco.MjData, not {type(data).__name__}")
        for name, view in self._mujoco_sources().items():
            row = view._world(world).read(stream=stream)[0]
            if np.shape(getattr(data, name)) != row.shape:
                raise ValueError(f"data is of another model: its {name} is not shaped {row.shape}")
            setattr(data, name, row)
        mujoco.mj_forward(data.model, data)
        return data

    # ---- Rays ----

    def rays(
        self,
        origin: ArrayLike,
        direction: ArrayLike,
        *,
        body: str | int | None = None,
        site: str | int | None = None,
        yaw_only: bool = False,
        skip_groups: Iterable[int] = (),
        skip_static: bool = False,
        skip_body: str | int = 0,
        max_distance: float = 0,
    ) -> Rays:
        """Allocate rays in the frame of the world, a body or a site. docs/rays.md has the rules."""
        filters = skip_groups, skip_static, skip_body, max_distance
        options = ray_options(self._model_copy(), body, site, yaw_only, *filters)
        return Rays(self._batch, origin, direction, options)

    def cameras(
        self,
        names: Iterable[str | int],
        width: int,
        height: int,
        outputs: Iterable[str] = ("depth", "segmentation", "rgb"),
        *,
        groups: Iterable[int] = (0, 1, 2),
        shadows: bool = False,
        textures: bool = True,
        backfaces: bool = True,
        min_depth: float = 0,
        max_depth: float = math.inf,
        crop: bool = False,
        texture_first: bool = False,
        stream: object = None,
    ) -> Cameras:
        """Allocate images for some of the model's cameras. docs/cameras.md has the rules."""
        look = groups, shadows, textures, backfaces, min_depth, max_depth, crop, texture_first
        options = camera_options(self._model_copy(), names, width, height, outputs, *look)
        return Cameras(self._batch, options, stream)

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Sim cannot be copied or pickled; restore its snapshot into a new one")

    def __repr__(self) -> str:
        name = _c.library.ts_batch_device_name(self._batch.handle).decode()
        return f"<tilestep.Sim of {self.worlds} worlds on {self.device} ({name})>"


def _checked(snapshot: Snapshot) -> Snapshot:
    if not isinstance(snapshot, Snapshot):
        raise TypeError(f"expected a tilestep.Snapshot, not {type(snapshot).__name__}")
    return snapshot
