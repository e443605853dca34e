"""Which CUDA stream a call goes on."""

import sys
from typing import Any


def active_torch_cuda() -> Any:
    """torch.cuda if the program has started it, else None. It never imports PyTorch."""
    cuda = getattr(sys.modules.get("torch"), "cuda", None)
    return cuda if cuda is not None and cuda.is_initialized() else None


def stream_handle(stream: object, gpu: int | None) -> int:
    """The cudaStream_t for a `stream` argument, for work on that GPU or, with None, on the CPU."""
    if stream is None:
        cuda = None if gpu is None else active_torch_cuda()
        return int(cuda.current_stream(gpu).cuda_stream) if cuda else 0
    if isinstance(stream, int) and stream == 0:
        return 0
    if hasattr(stream, "cuda_stream"):
        handle = stream.cuda_stream
    elif hasattr(stream, "__cuda_stream__"):
        handle = stream.__cuda_stream__()[1]
    else:  # CUDA would follow a wrong integer as a pointer
        raise TypeError(
            "stream must be a torch.cuda.Stream, an object with __cuda_stream__, or 0 for the "
            f"default stream, not {stream!r}"
        )
    if gpu is None:
        raise ValueError("a CUDA stream was given for work on the CPU")
    return int(handle)
