"""Finds peaks chunk by chunk on Dask. No halo is stated, and only the outer faces are clamped."""

import dask.array as da

import tilewright as hl
import tilewright.dask

volume = hl.ImageParam(hl.Float(32), 3, "volume")
x, y, z = hl.vars("x y z")
edge = hl.BoundaryConditions.repeat_edge(volume)
near = hl.RDom([(-1, 3), (-1, 3), (-1, 3)], "near")
peak = hl.Func("peak")
peak[x, y, z] = hl.maximum(edge[x + near.x, y + near.y, z + near.z])

# da.from_zarr(path) in its place, and peaks.to_zarr(path) at the end, keep both on the disk.
noise = da.random.default_rng(0).random((128, 256, 256), "float32", chunks=(32, 128, 256))
peaks = tilewright.dask.apply(peak, {volume: noise})

print(f"{(peaks == noise).mean().compute():.3f} of the points are the highest of their 27")
