"""One rank of a torchrun job: it plays its share of the worlds, and rank 0 prints all hashes."""

import json
import sys

import torch.distributed as distributed
from conftest import play

import tilestep

distributed.init_process_group("gloo")
part = tilestep.shard(int(sys.argv[1]))
env = tilestep.Env("humanoid", part.worlds, "cpu", first_world=part.first_world, threads=1)
play(env, int(sys.argv[2]))
shares = [None] * part.ranks
distributed.all_gather_object(shares, env.sim.hash().tolist())
if part.rank == 0:
    print(json.dumps(shares))
distributed.destroy_process_group()
