#pragma once

#include "lower/lower.h"

namespace tilewright::core {

/// What the passes share.
struct Lowering {
    const StageGraph& graph;
    const Tree& tree;
    const LoweringOptions& options;
    LoopProgram& program;
    NameSupply names = {};
    bool has_specializations = false;

    Expr fresh_index(std::string_view hint, const Range& range = range_of(index_type)) {
        return variable(names.fresh(hint), index_type, range);
    }
    /// The status that stands for `failure`.
    int status(Failure failure);
    /// Stops with `failure` and `values` unless `condition` holds.
    Stmt check(const Expr& condition, Failure failure, std::vector<Expr> values = {});
};

/// Text as it stands in a `Failure`'s message.
std::string escaped(std::string_view text);

/// Writes out the tree as loops, with the region of each stage inferred at the place where it is
/// computed and stored. Before them come the checks on entry.
///
///   out(x) = f(x) + f(x + 1), with f computed in tiles of 8
/// becomes
///   for xo:
///     realize f [8 xo, 8 xo + 8]
///     produce f: for x in [8 xo, 8 xo + 8]: f(x) = ...
///     for xi in [0, 7]: out(8 xo + xi) = f(8 xo + xi) + f(8 xo + xi + 1)
Stmt build_loops(const Stmt& nothing, Lowering& lowering);

/// Takes each `require` and `print` out of its expression.
///
///   f(x) = require(x < n, x + 1, "x is", x)
/// becomes
///   check x < n;  f(x) = x + 1
Stmt extract_effects(const Stmt& body, Lowering& lowering);

/// Leaves the loops alone, and notes in `LoopProgram::thread_tests` when each parallel one has
/// enough to do to be worth waking other threads.
///
///   parallel y in [0, h): for x in [0, w): out(x, y) = in(x, y) + 1
/// gets a test such as
///   65536 <= h * w * 6
Stmt weigh_parallel_loops(const Stmt& body, Lowering& lowering);

/// Shrinks the storage of a sliding stage to a ring that holds one window.
///
///   realize f [0, h + 1];  ... f(y) ... f(y + 2) ...
/// becomes
///   realize f [0, 2];  ... f(y % 3) ... f((y + 2) % 3) ...
Stmt fold_storage(const Stmt& body, Lowering& lowering);

/// Skips what an earlier iteration has left in storage. The loops remember at run time which rows
/// are there, so this is right across changes of rate, shifted tails and windows that jump back.
///
///   produce f [y, y + 2]
/// becomes
///   let start = (y continues the rows held) ? last row held + 1 : y
///   produce f [start, y + 2]
Stmt slide_windows(const Stmt& body, Lowering& lowering);

/// Gives each stage's storage a layout, and turns coordinates into offsets.
///
///   realize f [0, w] [0, 2];  f(x, y) = ...
/// becomes
///   allocate f[3 stride];  f[x + y stride] = ...
Stmt flatten_storage(const Stmt& body, Lowering& lowering);

/// Simplifies each side of a test of parameters and shapes with what is known there.
///
///   if stride == 1: out[x] = in[x stride]
/// becomes
///   if stride == 1: out[x] = in[x]
Stmt specialize_branches(const Stmt& body, Lowering& lowering);

/// Moves each allocation down to its first use, and frees it after its last.
Stmt shorten_lifetimes(const Stmt& body, Lowering& lowering);

/// Writes out unrolled loops. Where one may be short, an ordinary loop takes that case.
Stmt unroll_loops(const Stmt& body, Lowering& lowering);

/// Runs the inlined reductions of one vector side by side, so that they share their loads and hide
/// each other's latency.
///
///   for r: a += w(r) f(x, y + r);  for r: b += w(r) f(x, y + 1 + r)
/// becomes
///   for r: a += w(r) f(x, y + r);  b += w(r) f(x, y + 1 + r)
Stmt jam_reductions(const Stmt& body, Lowering& lowering);

/// Streams the whole cache lines of each row of a large output.
///
///   for x in [0, n) vector: out[x] = ...
/// becomes, when the program finds the output large and the row long,
///   for x in [first line boundary, last line boundary) vector: stream out[x] = ...
///   for each end of the row: compute it into a small buffer, and copy that out
Stmt stream_stores(const Stmt& body, Lowering& lowering);

/// Takes off the ends of a row where every clamp stays at its limit, and so vectorises. A deep
/// pyramid's rows reach hundreds of elements past the image.
///
///   for x in [-99, n) vector: out[x] = in[clamp(x, 0, n)]
/// becomes
///   for x in [-99, 0] vector: out[x] = in[0]
///   for x in [1, n) vector: out[x] = in[clamp(x, 0, n)]
Stmt fill_exteriors(const Stmt& body, Lowering& lowering);

/// Splits each innermost loop so that its middle part needs no clamps, and cuts vector loops into
/// whole vectors. The last vector overlaps the one before, and in an update it keeps the lanes that
/// are done. Borders and short rows are scalar.
///
///   for x in [0, n) vector 8: out[x] = in[max(x - 1, 0)]
/// becomes
///   for x in [0, 1): out[x] = in[max(x - 1, 0)]
///   for k:
///     let x = min(1 + 8 k, n - 8)
///     for lane in [0, 8) vector: out[x + lane] = in[x + lane - 1]
Stmt partition_borders(const Stmt& body, Lowering& lowering);

/// Replaces each loop over lanes by vector operations. Strided and half-rate reads become dense
/// loads and shuffles, lookups in small tables become permutes or blends, and lanes that add into
/// one element are summed first. Neighbouring columns are loaded by rows, and transposed. What has
/// no vector form runs lane by lane.
Stmt vectorize_loops(const Stmt& body, Lowering& lowering);

/// Makes one dense store of strided ones that fill each other's gaps, as the channels of a pixel or
/// the rows of a transposed block do.
///
///   out[2 x + 2 lane] = a;  out[2 x + 2 lane + 1] = b
/// becomes
///   out[2 x ...] = a[0], b[0], a[1], b[1], ...
Stmt interleave_stores(const Stmt& body, Lowering& lowering);

}  // namespace tilewright::core
