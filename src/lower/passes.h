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
    /// Bounds on the elements of some buffers, from `narrow_storage` on.
    std::map<Symbol, Range> stored_ranges = {};
    /// By the last stage of each step: the variable of the loop that repeats it.
    std::map<int, Expr> step_counters = {};
    /// The storage that holds the two levels of each iteration, from `alternate_levels` on.
    std::set<Symbol> time_levels = {};

    Expr fresh_index(std::string_view hint, const Range& range = range_of(index_type)) {
        return variable(names.fresh(hint), index_type, range);
    }
    bool repeats_a_step(const For& loop) const;
    /// Adds a note, unless another version of the same loops has.
    void note(StagingNote note);
    /// The status that stands for `failure`.
    int status(Failure failure);
    /// Stops with `failure` and `values` unless `condition` holds.
    Stmt check(const Expr& condition, Failure failure, std::vector<Expr> values = {});
};

/// Whether `e`'s name is that of a flat array, whose elements or address it takes.
inline bool names_memory(const Expr& e) {
    return e->op == Op::Load || e->op == Op::Gather || e->op == Op::MaskedLoad ||
           e->op == Op::Address;
}

/// The machine that computes each stage of a body, before `choose_offloads` has parted them.
class StageMachines {
public:
    StageMachines(const Stmt& body, const LoweringOptions& options);
    const Machine& of(Symbol stage) const;

private:
    const LoweringOptions& options_;
    std::unordered_set<Symbol> on_dsp_;
};

/// Whether an expression at any depth has a `require` or a `print`.
bool has_effects(const Stmt& body);

/// Starts a program: its buffers, its parameters, and the failure that `scratch_status` stands for.
void describe_arguments(Lowering& lowering);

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

/// Gives the state and the step of an iteration one storage of two levels, which take turns.
///
///   produce s: s(x) = ...;  for t in [0, n - 1]: produce f: f(x) = s(x) + 1;  ... f(x) ...
/// becomes
///   produce s: l(x, 0) = ...
///   for t in [0, n - 1]: produce f: l(x, 1 - t % 2) = l(x, t % 2) + 1
///   ... l(x, n % 2) ...
Stmt alternate_levels(const Stmt& body, Lowering& lowering);

/// Starts the long rows of an iteration's storage at coordinates that are multiples of a cache
/// line. `partition_borders` puts a step's vectors there too, so that a stencil's loads from the
/// rows around, and its stores, do not straddle lines.
///
///   realize f [1, n]
/// becomes
///   realize f [0, n]
Stmt align_rows(const Stmt& body, Lowering& lowering);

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
///   16384 <= h * w * 6
Stmt weigh_parallel_loops(const Stmt& body, Lowering& lowering);

/// Regroups sums of integers, which is exact since they wrap, so that each weight multiplies once.
/// In an unrolled loop each row of a stencil is summed first, and the copies then share those sums.
/// Chains of `min` or of `max` on integers go by rows too.
///
///   a(x, y) + 2 a(x + 1, y) + 3 a(x, y + 1) + 6 a(x + 1, y + 1), with y unrolled
/// becomes
///   (a(x, y) + 2 a(x + 1, y)) + 3 (a(x, y + 1) + 2 a(x + 1, y + 1))
Stmt regroup_sums(const Stmt& body, Lowering& lowering);

/// Bounds the values of stored stages, and stores integers in 16 or 32 bits where those suffice.
///
///   f(x) = i32(a(x)) * 3;  ... f(x) ..., with `a` of u8
/// becomes
///   f(x) = i16(i32(a(x)) * 3);  ... i32(f(x)) ...
Stmt narrow_storage(const Stmt& body, Lowering& lowering);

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

/// Makes one store of the unrolled steps of a sum of products of bytes, so that
/// `select_dot_products` sees them together.
///
///   for k in [0, 4) unrolled: for x vector: s[x] += a[k] b[4 x + k]
/// becomes
///   for x vector: s[x] += a[0] b[4 x] + ... + a[3] b[4 x + 3]
Stmt sum_unrolled_products(const Stmt& body, Lowering& lowering);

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
/// are done. Borders are scalar. A short row is one masked vector where that is cheap, and is
/// otherwise scalar too.
///
///   for x in [0, n) vector 8: out[x] = in[max(x - 1, 0)]
/// becomes
///   for x in [0, 1): out[x] = in[max(x - 1, 0)]
///   for k:
///     let x = min(1 + 8 k, n - 8)
///     for lane in [0, 8) vector: out[x + lane] = in[x + lane - 1]
Stmt partition_borders(const Stmt& body, Lowering& lowering);

/// Tests a condition that is fixed along a row of vectors before the row, if that saves much.
///
///   for k: for lane: out[...] = select(y % 2 == 0, a, b)
/// becomes
///   if y % 2 == 0: for k: for lane: out[...] = a
///   else: for k: for lane: out[...] = b
Stmt unswitch_selects(const Stmt& body, Lowering& lowering);

/// Replaces each loop over lanes by vector operations. Strided and half-rate reads become dense
/// loads and shuffles, lookups in small tables become permutes or blends, and lanes that add into
/// one element are summed first. Neighbouring columns are loaded by rows, and transposed. What has
/// no vector form runs lane by lane.
Stmt vectorize_loops(const Stmt& body, Lowering& lowering);

/// Computes the even and the odd lanes apart, where that is shorter. Half-rate reads are then
/// dense.
///
///   out[x ...] = select(x % 2 == 0, 3 a[x / 2], b[x / 2] + 1)
/// becomes
///   out[x ...] = interleave(3 a[x / 2 ...], b[x / 2 ...] + 1)
Stmt split_parities(const Stmt& body, Lowering& lowering);

/// Makes one dense store of strided ones that fill each other's gaps, as the channels of a pixel or
/// the rows of a transposed block do.
///
///   out[2 x + 2 lane] = a;  out[2 x + 2 lane + 1] = b
/// becomes
///   out[2 x ...] = a[0], b[0], a[1], b[1], ...
Stmt interleave_stores(const Stmt& body, Lowering& lowering);

/// Finds the operations of `ir/primitive.h` in saturation, averages, scaled products, division by
/// constants and casts from f32, as far as the operands' ranges allow.
///
///   u8(min(i32(a) + i32(b), 255))
/// becomes
///   u8(i32(saturating_add(a, b)))
Stmt select_primitives(const Stmt& body, Lowering& lowering);

/// Multiplies and adds bytes four terms at a time, where one operand has its four side by side.
///
///   s + i32(a[0]) i32(b[4 x ...]) + ... + i32(a[3]) i32(b[4 x + 3 ...])
/// becomes
///   dot_product(s, a[0 ... 3], b[4 x ...])
Stmt select_dot_products(const Stmt& body, Lowering& lowering);

/// Multiplies and adds narrow lanes two terms at a time, where that is shorter.
///
///   3 i32(a) + 5 i32(b) + c, with `a` and `b` of i16
/// becomes
///   sum_of_products(a, 3, b, 5) + c
Stmt pair_products(const Stmt& body, Lowering& lowering);

/// Computes vectors of integers in narrower lanes, where their values fit or only low bits matter.
///
///   u8((i32(a) + 2 i32(b)) >> 2), with `a` and `b` of u8
/// becomes
///   u8((i16(a) + 2 i16(b)) >> 2)
Stmt narrow_arithmetic(const Stmt& body, Lowering& lowering);

/// Joins a shift to the right, and any rounding, to the saturation that follows it. Finds
/// distances. A term of a sum that is rounded or clamped to a byte's range becomes a byte.
///
///   saturate((a + 8) >> 4)
/// becomes
///   rounding_narrow(a, 4)
Stmt fuse_operations(const Stmt& body, Lowering& lowering);

/// Multiplies the narrow terms of a sum by their scalar weights as it widens them.
///
///   i16(a) w + s, with `a` of u8 and `w` of i8
/// becomes
///   widening_product(i8(a ^ 128), w) + s + 128 w
Stmt widen_products(const Stmt& body, Lowering& lowering);

/// Notes in `LoopProgram::offloaded` the stages that are marked for the DSP, and refuses one that
/// cannot go there. The later passes lower each for that machine.
Stmt choose_offloads(const Stmt& body, Lowering& lowering);

/// On Hexagon, makes a serial loop of each vector loop that is too narrow for HVX, or has floats or
/// 64-bit integers in its lanes.
Stmt serialize_lanes(const Stmt& body, Lowering& lowering);

/// Makes one loop of parallel loops that have nothing between them. The pool is then entered once,
/// and gives each thread the same tasks in every call.
///
///   parallel y in [0, h): parallel x in [0, w): body
/// becomes
///   parallel t in [0, h w): let y = t / w;  let x = t % w;  body
Stmt collapse_parallel_loops(const Stmt& body, Lowering& lowering);

/// Notes in `LoopProgram::kept` the allocations outside all loops that one statement fills from
/// constant inputs, shapes and parameters alone. It comes last, to see all that the code depends
/// on.
///
///   allocate f;  produce f: for x in [0, n): f[x] = 2 weights[x]
/// becomes
///   allocate f;  if f.is_stale: produce f: for x in [0, n): f[x] = 2 weights[x]
Stmt keep_constants(const Stmt& body, Lowering& lowering);

}  // namespace tilewright::core
