"""Sharing the global worlds out among the ranks of a distributed job."""

import os
import sys
from typing import NamedTuple

from tilestep import _checks


class Shard(NamedTuple):
    """One rank's slice of the global world indices."""

    first_world: int
    worlds: int
    rank: int
    ranks: int
    local_rank: int  # among the ranks of this machine, and so the GPU to use


def shard(worlds: int, rank: int | None = None, ranks: int | None = None) -> Shard:
    """This process's slice of that many worlds in all. Slices differ by at most one world.

    `rank` and `ranks` default to those of `torch.distributed` if it is running, else to torchrun's
    variables, else to a single process.
    """
    group = sys.modules.get("torch.distributed")
    if group is not None and group.is_available() and group.is_initialized():
        own_rank, own_ranks = group.get_rank(), group.get_world_size()
    else:
        own_rank, own_ranks = int(os.getenv("RANK", "0")), int(os.getenv("WORLD_SIZE", "1"))
    ranks = _checks.integer("ranks", own_ranks if ranks is None else ranks, least=1)
    rank = _checks.integer("rank", own_rank if rank is None else rank, most=ranks - 1)
    worlds = _checks.integer("worlds", worlds, ranks, _checks.INT64_MAX)
    first, end = worlds * rank // ranks, worlds * (rank + 1) // ranks
    return Shard(first, end - first, rank, ranks, int(os.getenv("LOCAL_RANK", "0")))
