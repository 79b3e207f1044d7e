// Directives on the loops of one definition. docs/scheduling.md says what each does.
#pragma once

#include "tilewright/loop_level.h"
#include "tilewright/schedule_options.h"

namespace tilewright {

class ImageParam;
class Stage;

/// For the `gpu_*` directives, which are refused.
enum class DeviceAPI : uint8_t {
    // clang-format off
    None, Host, Default_GPU, CUDA, OpenCL, Metal, Hexagon, HexagonDma, D3D12Compute, Vulkan, WebGPU,
    // clang-format on
};

namespace detail {

struct ArrayState;
struct FuncState;

/// An ImageParam, a Buffer or a Func, with the line where it was passed.
struct AnyArray {
    AnyArray(const ImageParam& input, SourceLocation place = SourceLocation::current());
    AnyArray(const AnyBuffer& buffer, SourceLocation place = SourceLocation::current());
    AnyArray(const Func& stage, SourceLocation place = SourceLocation::current());
    /// Anything else that converts to a Func.
    template <typename T,
              If<std::is_convertible_v<const T&, Func> && !std::is_base_of_v<Func, T> &&
                 !std::is_base_of_v<ImageParam, T>> = 0,
              typename Converted = Func>
    AnyArray(const T& like, SourceLocation place = SourceLocation::current())
        : AnyArray(static_cast<Converted>(like), std::move(place)) {}

    std::shared_ptr<const ArrayState> array;
    SourceLocation where;
};

[[noreturn]] void refuse_device(const char* directive, const SourceLocation& where);

/// What `Func` and `Stage` share. `Self` is one of the two. No directive changes a result.
/// A factor is an integer of constants, Params and shapes.
template <typename Self>
class LoopDirectives {
    using Loop = VarOrRVar;
    using Loops = std::vector<VarOrRVar>;
    using Alignments = std::vector<std::pair<VarOrRVar, LoopAlignStrategy>>;
    using Where = SourceLocation;

public:
    /// Turns `loop` into `outer` around `inner`, which runs `factor` times.
    Self& split(const Loop& loop, const Loop& outer, const Loop& inner, const Operand& factor,
                TailStrategy tail = TailStrategy::Auto);
    /// Makes one loop of two, in the place of `inner`.
    Self& fuse(const Loop& inner, const Loop& outer, const Loop& fused,
               const Where& where = Where::current());
    Self& rename(const Loop& loop, const Loop& name, const Where& where = Where::current());

    // These split each loop, and put all the inner parts inside all the outer ones. Where the outer
    // parts are not named, they keep the loops' names.
    Self& tile(const Loop& x, const Loop& y, const Loop& xo, const Loop& yo, const Loop& xi,
               const Loop& yi, const Operand& x_factor, const Operand& y_factor,
               TailStrategy tail = TailStrategy::Auto);
    Self& tile(const Loop& x, const Loop& y, const Loop& xi, const Loop& yi,
               const Operand& x_factor, const Operand& y_factor,
               TailStrategy tail = TailStrategy::Auto);
    Self& tile(const Loops& loops, const Loops& outers, const Loops& inners,
               const std::vector<Expr>& factors, const std::vector<TailStrategy>& tails,
               const Where& where = Where::current());
    Self& tile(const Loops& loops, const Loops& outers, const Loops& inners,
               const std::vector<Expr>& factors, TailStrategy tail = TailStrategy::Auto,
               const Where& where = Where::current());
    Self& tile(const Loops& loops, const Loops& inners, const std::vector<Expr>& factors,
               TailStrategy tail = TailStrategy::Auto, const Where& where = Where::current());

    /// Innermost first.
    Self& reorder(const Loops& loops, const Where& where = Where::current());
    template <typename T, If<std::is_convertible_v<T, Loop>> = 0>
    Self& reorder(const std::vector<T>& loops, const Where& where = Where::current()) {
        return reorder(Loops(loops.begin(), loops.end()), where);
    }
    template <typename... Rest>
    Self& reorder(const Located<Loop>& first, const Loop& second, const Rest&... rest) {
        return reorder(Loops{first.value, second, rest...}, first.where);
    }

    // With a factor, the loop is split first and keeps its name for the outer part. `parallel`
    // marks that part; `vectorize` and `unroll` mark the inner one.
    Self& vectorize(const Loop& loop, const Where& where = Where::current());
    Self& vectorize(const Loop& loop, const Operand& factor,
                    TailStrategy tail = TailStrategy::Auto);
    Self& unroll(const Loop& loop, const Where& where = Where::current());
    Self& unroll(const Loop& loop, const Operand& factor, TailStrategy tail = TailStrategy::Auto);
    Self& parallel(const Loop& loop, const Where& where = Where::current());
    Self& parallel(const Loop& loop, const Operand& factor, TailStrategy tail = TailStrategy::Auto);
    Self& serial(const Loop& loop, const Where& where = Where::current());

    Self& partition(const Loop& loop, Partition policy, const Where& where = Where::current());
    Self& never_partition(const Loops& loops, const Where& where = Where::current());
    Self& always_partition(const Loops& loops, const Where& where = Where::current());
    template <typename... Rest, If<(... && std::is_convertible_v<Rest, Loop>)> = 0>
    Self& never_partition(const Located<Loop>& first, const Rest&... rest) {
        return never_partition(Loops{first.value, rest...}, first.where);
    }
    template <typename... Rest, If<(... && std::is_convertible_v<Rest, Loop>)> = 0>
    Self& always_partition(const Located<Loop>& first, const Rest&... rest) {
        return always_partition(Loops{first.value, rest...}, first.where);
    }
    Self& never_partition_all(const Where& where = Where::current());
    Self& always_partition_all(const Where& where = Where::current());

    Self& atomic(bool skips_proof = false, const Where& where = Where::current());
    Self& allow_race_conditions(const Where& where = Where::current());
    /// Tiles and threads an update that reads its own stage. See docs/iterate.md.
    Self& skew(const Where& where = Where::current());

    /// The branch for when `condition`, of constants, Params and shapes, holds.
    Stage specialize(const Operand& condition);
    void specialize_fail(const std::string& message, const Where& where = Where::current());

    /// Shares the loops of `other`, from the outermost to `loop`.
    Self& compute_with(const Stage& other, const Loop& loop,
                       LoopAlignStrategy alignment = LoopAlignStrategy::Auto,
                       const Where& where = Where::current());
    Self& compute_with(const Stage& other, const Loop& loop, const Alignments& alignments,
                       const Where& where = Where::current());
    Self& compute_with(const LoopLevel& level,
                       LoopAlignStrategy alignment = LoopAlignStrategy::Auto,
                       const Where& where = Where::current());
    Self& compute_with(const LoopLevel& level, const Alignments& alignments,
                       const Where& where = Where::current());

    /// Fetches what will be read of `array`, `distance` iterations of `loop` ahead.
    Self& prefetch(const AnyArray& array, const Loop& loop, int distance = 1);
    /// In each iteration of `at`, fetches what it would need `offset` iterations of `from` on.
    Self& prefetch(const AnyArray& array, const Loop& at, const Loop& from,
                   const Operand& offset = 1,
                   PrefetchBoundStrategy strategy = PrefetchBoundStrategy::GuardWithIf);

    /// Runs these loops whole, so that a partial tile runs the code of a full one. `value` is a
    /// constant, which the operands hold where they have grown.
    Self& pad(const Loops& loops, const Where& where = Where::current());
    Self& pad(const Loops& loops, const Operand& value);
    /// The loops one by one, and then the value, if any.
    template <typename... Rest>
    Self& pad(const Located<Loop>& first, const Rest&... rest) {
        return pad_more({first.value}, first.where, rest...);
    }

    /// In each iteration of `loop`, copies what will be read of `array` into a contiguous box of
    /// constant size. `order` lists the dimensions of `array` that lie innermost there.
    Self& pack(const AnyArray& array, const Loop& loop, const std::vector<int>& order = {});
    // These make that copy in a loop further out: one of this stage, or of one that it is within.
    Self& hoist(const AnyArray& array, const Func& stage, const Loop& loop);
    Self& hoist(const AnyArray& array, const Stage& definition, const Loop& loop);
    Self& hoist(const AnyArray& array, const LoopLevel& level);
    Self& hoist_root(const AnyArray& array);

    /// Under a target with `hvx`, the whole stage runs on the DSP, whichever loop is named.
    Self& hexagon(const Loop& loop = Var::outermost(), const Where& where = Where::current());

    // These exist so that a program with a branch for a device compiles. Calling one is an error.
    template <typename... Rest>
    Self& gpu(const Located<Loop>& first, const Rest&...) {
        refuse_device("gpu", first.where);
    }
    template <typename... Rest>
    Self& gpu_blocks(const Located<Loop>& first, const Rest&...) {
        refuse_device("gpu_blocks", first.where);
    }
    template <typename... Rest>
    Self& gpu_threads(const Located<Loop>& first, const Rest&...) {
        refuse_device("gpu_threads", first.where);
    }
    template <typename... Rest>
    Self& gpu_lanes(const Located<Loop>& first, const Rest&...) {
        refuse_device("gpu_lanes", first.where);
    }
    template <typename... Rest>
    Self& gpu_tile(const Located<Loop>& first, const Rest&...) {
        refuse_device("gpu_tile", first.where);
    }
    Self& gpu_single_thread(DeviceAPI /*device*/ = DeviceAPI::Default_GPU,
                            const Where& where = Where::current()) {
        refuse_device("gpu_single_thread", where);
    }

private:
    LoopDirectives() = default;
    friend Self;

    Self& self() { return static_cast<Self&>(*this); }

    Self& pad_more(const Loops& loops, const Where& where) { return pad(loops, where); }
    template <typename Next, typename... Rest>
    Self& pad_more(const Loops& first, const Where& where, const Next& next, const Rest&... rest) {
        if constexpr (std::is_convertible_v<const Next&, Loop>) {
            Loops loops = first;
            loops.push_back(next);
            return pad_more(loops, where, rest...);
        } else {
            static_assert(sizeof...(Rest) == 0, "the value of a pad comes after its loops");
            return pad(first, Operand(next).at(where));
        }
    }
};

}  // namespace detail

/// One definition of a Func, or a branch of one, as something to schedule.
class Stage : public detail::LoopDirectives<Stage> {
public:
    /// "f" or "f.update(0)".
    std::string name() const;

    /// Adds a stage that holds a partial result for each iteration of these loops, which become its
    /// last axes. This update then combines them.
    Func rfactor(const std::vector<std::pair<RVar, Var>>& kept,
                 const SourceLocation& where = SourceLocation::current());
    Func rfactor(const RVar& loop, const Var& axis,
                 const SourceLocation& where = SourceLocation::current());

    /// States that it is meant to have no directives, and refuses one that has.
    void unscheduled(const SourceLocation& where = SourceLocation::current());

private:
    Stage(std::shared_ptr<detail::FuncState> state, int definition, std::vector<Expr> branch);

    friend struct detail::Access;
    std::shared_ptr<detail::FuncState> state_;
    int definition_;
    std::vector<Expr> branch_;
};

extern template class detail::LoopDirectives<Stage>;

}  // namespace tilewright
