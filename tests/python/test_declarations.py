"""What the package declares for itself, against the headers of tilestep, DLPack and XLA."""

import ctypes
import re
import subprocess
from pathlib import Path

import pytest
from conftest import ROOT

import tilestep
from tilestep import _c, _dlpack

HEADERS = [
    ROOT / "include/tilestep.h",
    ROOT / "include/tilestep_cameras.h",
    ROOT / "include/tilestep_mujoco.h",
    ROOT / "include/tilestep_recording.h",
    ROOT / "engine/fence.h",
    ROOT / "include/tilestep_linalg.h",
]
STRUCTURES = {
    _c.BatchOptions: "ts_batch_options",
    _c.CameraOptions: "ts_camera_options",
    _c.Field: "ts_field",
    _c.Images: "ts_images",
    _c.KernelFacts: "ts_kernel_facts",
    _c.NamedArray: "ts_named_array",
    _c.Noise: "ts_noise",
    _c.Rays: "ts_rays",
    _c.RecorderOptions: "ts_recorder_options",
    _c.RowCopy: "ts_row_copy",
    tilestep.linalg._Matrices: "ts_matrices",
    tilestep.linalg._Options: "ts_linalg_options",
}


def check(headers, claims):
    """Have the C compiler prove each claim."""
    lines = ["#include <stddef.h>", *(f'#include "{header}"' for header in headers)]
    lines += ["#define MEMBER(type, name) (((type *)0)->name)"]
    lines += [f'_Static_assert({claim}, "{claim}");' for claim in claims]
    command = ["cc", "-std=gnu11", "-fsyntax-only", f"-I{ROOT}/include", "-xc", "-"]
    done = subprocess.run(command, input="\n".join(lines), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def has_type(value, kind):
    """The claim that a C expression is passed and laid out as that ctypes type is."""
    if issubclass(kind, ctypes.Array):
        return f"sizeof({value}) == {ctypes.sizeof(kind)} && {has_type(value + '[0]', kind._type_)}"
    pointer = issubclass(kind, ctypes._Pointer) or kind._type_ in "Pz"
    example = "(void *)0" if pointer else "0.0" if kind._type_ in "fd" else "0"
    same = f"__builtin_classify_type({value}) == __builtin_classify_type({example})"
    return f"sizeof({value}) == {ctypes.sizeof(kind)} && {same}"


def test_every_ctypes_structure_has_the_headers_layout():
    ours = {s for s in ctypes.Structure.__subclasses__() if s.__module__.startswith("tilestep")}
    assert ours == set(STRUCTURES)
    claims = []
    for structure, name in STRUCTURES.items():
        claims.append(f"sizeof({name}) == {ctypes.sizeof(structure)}")
        for member, kind in structure._fields_:
            claims.append(f"offsetof({name}, {member}) == {getattr(structure, member).offset}")
            claims.append(has_type(f"MEMBER({name}, {member})", kind))
    check(HEADERS, claims)


def test_every_ctypes_call_has_the_headers_types():
    text = re.sub(r"//.*", "", "".join(header.read_text() for header in HEADERS))
    claims = []
    for result, name, parameters in re.findall(r"TS_API ([\w *]+?)(ts_\w+)\(([^)]*)\);", text):
        function = vars(_c.library).get(name)
        if function is None:
            continue
        types = [re.sub(r"\w+$", "", p.strip()) for p in parameters.split(",") if p != "void"]
        assert len(types) == len(function.argtypes), name
        assert (result.strip() == "void") == (function.restype is None), name
        for theirs, kind in zip(
            [result, *types], [function.restype, *function.argtypes], strict=True
        ):
            if kind:
                claims.append(has_type(f"/* {name} */ ({theirs})0", kind))
            if structure := STRUCTURES.get(getattr(kind, "_type_", None)):
                assert structure in theirs.split(), name
    assert len(claims) > 100
    check(HEADERS, claims)


def test_our_constants_are_the_headers():
    names = "AUTO CPU CUDA MAX_THREADS STATE INPUT DERIVED REPORT VARIED"
    names += " WORLD_FRAME BODY_FRAME SITE_FRAME"
    values = {f"TS_{name}": getattr(_c, name) for name in names.split()}
    values |= {f"TS_{dtype.upper()}": index for index, dtype in enumerate(_c.DTYPES)}
    values |= {f"TS_FLAG_{flag.name}": flag.value for flag in tilestep.Status}
    values |= {f"TS_{mode.upper()}": index for index, mode in enumerate(tilestep._batch._MODES)}
    statuses = {error: status for status, error in _c._EXCEPTIONS.items()}
    values |= {
        "TS_BAD_INPUT": statuses[ValueError],
        "TS_UNSUPPORTED": statuses[NotImplementedError],
        "TS_NO_MEMORY": statuses[MemoryError],
        "TS_DEVICE_ERROR": statuses[RuntimeError],
        "sizeof(ts_error)": ctypes.sizeof(_c.Error),
    }
    check(HEADERS, [f"{name} == {value}" for name, value in values.items()])


def same_members(layouts):
    """Claims from {(our type, their type): "our_member=their_member or_one_name_for_both ..."}."""
    for (ours, theirs), members in layouts.items():
        for pair in members.split():
            mine, other = pair.split("=")[0], pair.split("=")[-1]
            yield f"offsetof({ours}, {mine}) == offsetof({theirs}, {other})"
            yield f"sizeof(MEMBER({ours}, {mine})) == sizeof(MEMBER({theirs}, {other}))"


def test_our_dlpack_is_that_of_its_header(torch):
    """PyTorch carries DLPack's header: pip's in the package, and conda's in the environment."""
    package = Path(torch.__file__).parent
    header = next(p for p in (package, *package.parents) if (p / "include/ATen/dlpack.h").exists())
    layouts = {
        ("ts_dl_tensor", "DLTensor"): "data device_type=device.device_type "
        "device_id=device.device_id ndim code=dtype.code bits=dtype.bits lanes=dtype.lanes "
        "shape strides byte_offset",
        ("ts_dl_legacy", "DLManagedTensor"): "tensor=dl_tensor context=manager_ctx deleter",
        ("ts_dl_versioned", "struct DLManagedTensorVersioned"): "major=version.major "
        "minor=version.minor context=manager_ctx deleter flags tensor=dl_tensor",
    }
    codes = _dlpack._CODES
    kinds = {kind: code for code, kind in _dlpack._KINDS.items()}
    claims = [
        *same_members(layouts),
        *(f"sizeof({ours}) == sizeof({theirs})" for ours, theirs in layouts),
        "TS_DL_MAJOR == DLPACK_MAJOR_VERSION",
        "TS_DL_READ_ONLY == DLPACK_FLAG_BITMASK_READ_ONLY",
        "TS_DL_COPIED == DLPACK_FLAG_BITMASK_IS_COPIED",
        f"kDLCPU == {_dlpack.HOST} && kDLCUDA == {_dlpack.CUDA}",
        f"kDLInt == {codes['i']} && kDLUInt == {codes['u']}",
        f"kDLFloat == {codes['f']} && kDLBool == {codes['b']}",
        f"kDLInt == {kinds['int']} && kDLUInt == {kinds['uint']} && kDLFloat == {kinds['float']}",
        f"kDLBfloat == {kinds['bfloat']} && kDLComplex == {kinds['complex']}",
    ]
    check([header / "include/ATen/dlpack.h", ROOT / "python/native/dlpack.h"], claims)


def test_our_xla_interface_is_that_of_its_header():
    header = Path(pytest.importorskip("jax").ffi.include_dir()) / "xla/ffi/api/c_api.h"
    head = "head.bytes=struct_size head.extension=extension_start "
    whole = {  # XLA checks the size of a structure that we fill in
        ("ts_xla_version", "XLA_FFI_Api_Version"): head + "major=major_version minor=minor_version",
        ("ts_xla_new_error", "XLA_FFI_Error_Create_Args"): head + "message code=errc",
        ("ts_xla_get_stream", "XLA_FFI_Stream_Get_Args"): head + "context=ctx stream",
        ("ts_xla_get_device", "XLA_FFI_DeviceOrdinal_Get_Args"): head + "context=ctx "
        "device=device_ordinal",
    }
    leading = {
        ("ts_xla_metadata", "XLA_FFI_Metadata"): "bytes=struct_size version=api_version traits",
        ("ts_xla_extension", "XLA_FFI_Metadata_Extension"): "bytes=extension_base.struct_size "
        "type=extension_base.type next=extension_base.next metadata",
        ("ts_xla_buffer", "XLA_FFI_Buffer"): head + "type=dtype data rank dims",
        ("ts_xla_array", "XLA_FFI_Array"): "type=dtype count=size data",
        ("ts_xla_api", "XLA_FFI_Api"): head + "version=api_version internal=internal_api "
        "new_error=XLA_FFI_Error_Create get_stream=XLA_FFI_Stream_Get "
        "get_device=XLA_FFI_DeviceOrdinal_Get",
        ("ts_xla_buffers", "XLA_FFI_Args"): head + "count=size types items=args",
        ("ts_xla_buffers", "XLA_FFI_Rets"): head + "count=size types items=rets",
        ("ts_xla_attributes", "XLA_FFI_Attrs"): head + "count=size types names items=attrs",
        ("ts_xla_frame", "XLA_FFI_CallFrame"): head + "api context=ctx stage arguments=args "
        "results=rets attributes=attrs",
    }
    constants = {
        "METADATA": "Extension_Metadata",
        "ARRAY": "AttrType_ARRAY",
        "INVALID_ARGUMENT": "Error_Code_INVALID_ARGUMENT",
        "MAJOR": "API_MAJOR",
    } | {name: f"DataType_{name}" for name in ("S32", "U8", "U32", "F32")}
    claims = [
        *same_members(whole | leading),
        *(f"sizeof({ours}) >= {theirs}_STRUCT_SIZE" for ours, theirs in whole),
        *(f"(int)TS_XLA_{ours} == (int)XLA_FFI_{theirs}" for ours, theirs in constants.items()),
        "TS_XLA_MINOR <= XLA_FFI_API_MINOR",
    ]
    check([header, ROOT / "python/native/xla_abi.h"], claims)
