"""The C library through ctypes, which releases the GIL for each call. It mirrors the headers."""

import ctypes
import itertools
from collections.abc import Callable
from ctypes import POINTER, c_char_p, c_float, c_int, c_int64, c_size_t, c_uint, c_uint64, c_void_p

import tilestep._native as _native

library = ctypes.CDLL(_native.__file__)  # and the libraries that it links

AUTO, CPU, CUDA = range(3)
MAX_THREADS = 4096
STATE, INPUT, DERIVED, REPORT, VARIED, APPEARANCE = range(6)
WORLD_FRAME, BODY_FRAME, SITE_FRAME = range(3)
DTYPES = "float32", "float64", "int32", "int64", "uint64", "uint8"
_EXCEPTIONS = {1: ValueError, 2: NotImplementedError, 3: MemoryError, 4: RuntimeError}
Error = ctypes.c_char * 512


class NamedArray(ctypes.Structure):
    _fields_ = (
        ("name", c_char_p),
        ("type", c_int),
        ("rows", c_int64),
        ("columns", c_int64),
        ("data", c_void_p),
    )


class BatchOptions(ctypes.Structure):
    _fields_ = (
        ("worlds", c_int),
        ("backend", c_int),
        ("mode", c_int),
        ("threads", c_int),
        ("device", c_int),
        ("team_width", c_int),
        ("force_slab", c_int),
        ("given_contacts", c_int),
        ("pool_bytes", c_int),
        ("reserved", c_int * 7),
    )


class Field(ctypes.Structure):
    _fields_ = (
        ("name", c_char_p),
        ("data", c_void_p),
        ("type", c_int),
        ("role", c_int),
        ("worlds", c_int),
        ("count", c_int),
        ("width", c_int),
        ("bytes", c_size_t),
    )


class Rays(ctypes.Structure):
    _fields_ = (
        ("count", c_int),
        ("per_world", c_int),
        ("origin", c_void_p),
        ("direction", c_void_p),
        ("frame", c_int),
        ("frame_id", c_int),
        ("yaw_only", c_int),
        ("skip_groups", c_uint),
        ("skip_static", c_int),
        ("skip_body", c_int),
        ("max_distance", c_float),
        ("mask", c_void_p),
        ("distance", c_void_p),
        ("geom", c_void_p),
        ("normal", c_void_p),
    )


class CameraOptions(ctypes.Structure):
    _fields_ = (
        ("ids", POINTER(c_int)),
        ("count", c_int),
        ("width", c_int),
        ("height", c_int),
        ("outputs", c_uint),
        ("groups", c_uint),
        ("shadows", c_int),
        ("skip_textures", c_int),
        ("skip_backfaces", c_int),
        ("min_depth", c_float),
        ("max_depth", c_float),
        ("crop", c_int),
        ("texture_first", c_int),
        ("reserved", c_int * 6),
    )


class Images(ctypes.Structure):
    _fields_ = (("depth", c_void_p), ("segmentation", c_void_p), ("rgb", c_void_p))


class RowCopy(ctypes.Structure):
    _fields_ = (("target", c_void_p), ("source", c_void_p), ("row_bytes", c_size_t))


class Noise(ctypes.Structure):
    _fields_ = (
        ("amplitude", c_float),
        ("hold", c_int),
        ("seed", c_uint64),
        ("first_world", c_int64),
        ("replay", c_void_p),
        ("replay_rows", c_int),
    )


class KernelFacts(ctypes.Structure):
    _fields_ = (
        ("specialized", c_int),
        ("pending", c_int),
        ("reason", ctypes.c_char * 512),
        ("warning", ctypes.c_char * 512),
    )


class RecorderOptions(ctypes.Structure):
    _fields_ = (
        ("first_step", c_int64),
        ("draw_controls", c_int),
        ("checkpoint_every", c_int),
        ("reserved", c_int * 8),
    )


def declare(name: str, result: type | None, *arguments: type) -> None:
    function = getattr(library, name)
    function.restype, function.argtypes = result, arguments


def fallible(name: str, *arguments: type) -> Callable[..., None]:
    """Wrap a call whose last argument is a ts_error, so that it raises the message."""
    declare(name, c_int, *arguments, c_char_p)
    function = getattr(library, name)

    def call(*values: object) -> None:
        error = Error()
        if status := function(*values, error):
            raise _EXCEPTIONS[status](error.value.decode(errors="replace"))

    return call


# This comes before NumPy is imported, which can itself end the process on such a CPU.
try:
    fallible("ts_check_processor")()
except NotImplementedError as failure:
    raise ImportError(str(failure)) from None

_P, _OUT = c_void_p, POINTER(c_void_p)

declare("ts_version", c_char_p)
declare("ts_extra_output_name", c_char_p, c_int)
declare("ts_variable_name", c_char_p, c_int)
declare("ts_visual_name", c_char_p, c_int)
declare("ts_cameras_free", None, _P)
declare("ts_cameras_images", POINTER(Images), _P)
declare("ts_model_free", None, _P)
declare("ts_model_notes", c_char_p, _P)
declare("ts_batch_free", None, _P)
declare("ts_batch_backend", c_int, _P)
declare("ts_batch_device_name", c_char_p, _P)
declare("ts_batch_field_at", c_int, _P, c_int, POINTER(Field))
declare("ts_batch_kernels", POINTER(KernelFacts), _P)
declare("ts_batch_release", None, _P, _P)
declare("ts_recorder_free", None, _P)
declare("ts_recording_free", None, _P)
declare("ts_recording_fact", c_int64, _P, c_char_p)
declare("ts_xla_open", c_int, _P, c_int)
declare("ts_xla_close", None, c_int)


def _names(name_at: Callable[[int], bytes]) -> tuple[str, ...]:
    return tuple(n.decode() for n in itertools.takewhile(bool, map(name_at, itertools.count())))


EXTRA_OUTPUTS = _names(library.ts_extra_output_name)
VARIABLES = _names(library.ts_variable_name)
VISUALS = _names(library.ts_visual_name)

model_load = fallible("ts_model_load", c_char_p, POINTER(c_char_p), _OUT)
model_from_arrays = fallible(
    "ts_model_from_arrays", POINTER(NamedArray), c_int, POINTER(c_char_p), _OUT
)
model_to_mujoco = fallible("ts_model_to_mujoco", _P, _OUT)
mujoco_use = fallible("ts_mujoco_use", c_char_p)
mujoco_function = fallible("ts_mujoco_function", c_char_p, _OUT)
cuda_start = fallible("ts_cuda_start", c_int)
batch_create = fallible("ts_batch_create", _P, POINTER(BatchOptions), _OUT)
set_outputs = fallible("ts_batch_set_outputs", _P, POINTER(c_char_p))
batch_allocate = fallible("ts_batch_allocate", _P, c_size_t, _OUT)
batch_specialize = fallible("ts_batch_specialize", _P)
batch_poll_kernels = fallible("ts_batch_poll_kernels", _P)
xla_specialize = fallible("ts_xla_specialize", c_int)
xla_add_cameras = fallible("ts_xla_add_cameras", c_int, POINTER(CameraOptions), POINTER(c_int))
recording_open = fallible("ts_recording_open", c_char_p, _OUT)
recording_model = fallible("ts_recording_model", _P, _OUT)
recording_trajectory = fallible("ts_recording_trajectory", _P, c_int64, c_char_p, _P, c_size_t)

# Each of these takes a batch or its recorder first, and a stream last.
step = fallible("ts_batch_step", _P, c_int, _P)
step_contacts = fallible("ts_batch_step_contacts_part", _P, c_int, c_int, c_int, _P, _P)
step_contact_times = fallible("ts_batch_step_contact_times", _P, c_int, c_int, c_int, _P, _P, _P)
forward = fallible("ts_batch_forward", _P, _P, _P)
refresh = fallible("ts_batch_refresh", _P, _P, _P)
jacobians = fallible("ts_batch_jacobians", _P, POINTER(c_int), c_int, _P, _P, _P, _P)
jacobians_at = fallible("ts_batch_jacobians_at", _P, _P, _P, c_int, _P, _P, _P, _P)
add_output = fallible("ts_batch_add_output", _P, c_char_p, POINTER(Field), _P)
mass_matrix = fallible("ts_batch_mass_matrix", _P, _P, _P, _P)
vary = fallible("ts_batch_vary", _P, c_char_p, POINTER(Field), _P)
recompute = fallible("ts_batch_recompute", _P, _P, _P)
check_varied = fallible("ts_batch_check_varied", _P, _P)
reset = fallible("ts_batch_reset", _P, _P, _P)
write_hash = fallible("ts_batch_hash", _P, _P)
wait = fallible("ts_batch_wait", _P, _P)
copy = fallible("ts_batch_copy", _P, _P, _P, c_size_t, _P)
copy_rows = fallible("ts_batch_copy_rows", _P, POINTER(RowCopy), c_int, _P, _P)
rays = fallible("ts_batch_rays", _P, POINTER(Rays), _P)
cameras_render = fallible("ts_cameras_render", _P, _P, _P)
set_noise = fallible("ts_batch_set_noise", _P, POINTER(Noise), _P)
draw_controls = fallible("ts_batch_draw_controls", _P, c_int64, _P)
recorder_keep = fallible("ts_recorder_keep", _P, c_char_p, _P, _P)
recorder_step = fallible("ts_recorder_step", _P, c_int, _P)
recorder_step_contacts = fallible("ts_recorder_step_contacts", _P, c_int, c_int, c_int, _P, _P)
recorder_step_contact_times = fallible(
    "ts_recorder_step_contact_times", _P, c_int, c_int, c_int, _P, _P, _P
)
recorder_finish = fallible("ts_recorder_finish", _P, _P)

cameras_create = fallible("ts_cameras_create", _P, POINTER(CameraOptions), _P, _OUT)
recorder_create = fallible("ts_recorder_create", _P, c_char_p, POINTER(RecorderOptions), _P, _OUT)

if hasattr(library, "ts_fence_create"):  # a build with CUDA
    declare("ts_fence_free", None, _P)
    declare("ts_fence_passed", c_int, _P)
    fence_create = fallible("ts_fence_create", c_int, _OUT)
    fence_record = fallible("ts_fence_record", _P, _P)
    fence_await = fallible("ts_fence_await", _P, _P)
