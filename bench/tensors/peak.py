"""The limit of a contraction: how fast all the cores multiply and add, with no loads."""

import numpy as np

import tilewright as hl

from ..timing import Timed, core_count, time_interleaved

# Enough to keep two units of latency 5 busy, and few enough for 16 registers.
_CHAINS = 12
_STEPS = 500_000


def float32_operations_per_second() -> float:
    lanes = hl.get_jit_target_from_environment().natural_vector_size(hl.Float(32))
    x, core = hl.Var("x"), hl.Var("core")
    r = hl.RDom([(0, _STEPS)], "r")
    chain, out = hl.Func("chain"), hl.Func("out")
    chain[x, core] = hl.f32(x + core)
    chain[x, core] = chain[x, core] * 0.75 + hl.f32(r.x)
    out[x, core] = chain[x, core]
    out.bound(x, 0, _CHAINS * lanes).parallel(core)
    chain.compute_at(out, core).update().reorder(x, r.x).vectorize(x, lanes).unroll(x)

    result = np.empty((core_count(), _CHAINS * lanes), np.float32)
    contestant = Timed(lambda: out.realize(result))
    time_interleaved([contestant], seconds_each=0.3)
    return 2 * _STEPS * result.size / min(contestant.samples)
