#include "autoschedule/group_directives.h"

#include <cmath>
#include <ranges>

#include "autoschedule/update_directives.h"

namespace tilewright::core {
namespace {

/// How far ahead to prefetch. Measured on a 3-D stencil: the gain is complete from 4 KiB on, and
/// rows may turn out shorter than expected.
constexpr double prefetch_bytes = 8 * 1024;
constexpr double fewest_prefetch_rows = 2;
constexpr double most_prefetch_rows = 8;
/// A schedule serves this many times the expected points.
constexpr double growth = 16;
/// In vectors.
constexpr int wide_band = 4;

/// The directives for the loops of a pure definition.
class StageWriter {
public:
    StageWriter(const Array& stage, const Kernel& kernel, Directives& directives)
        : kernel_(kernel),
          stage_(stage),
          directives_(directives),
          loops_(stage.axes),
          current_(stage.axes),
          steps_(stage.axes.size(), 1) {
        for (const Symbol axis : stage.axes) names_.reserve(axis);
    }

    template <typename Action>
    void add(Action action) {
        directives_.push_back({kernel_.name, std::move(action)});
    }

    /// Gives the outer loop, which the caller must place. The inner one takes the axis's place.
    Symbol cut(int axis, int factor, const char* suffix) {
        const Symbol outer = names_.fresh(stage_.axes[axis].str() + suffix);
        const Symbol inner = names_.fresh(stage_.axes[axis].str() + "i");
        // A short last band might not hold a vector. To overlap the one before avoids that, but
        // repeats up to a band's work, so only narrow bands do.
        const bool overlaps = axis == kernel_.along && factor < wide_band * kernel_.lanes;
        split(axis, outer, inner, factor,
              overlaps ? TailStrategy::Auto : TailStrategy::GuardWithIf);
        loops_[axis] = inner;
        return outer;
    }

    /// Makes each iteration of the vector loop compute `count` steps of `axis`.
    void jam(int axis, int count, TailStrategy tail) {
        jammed_.push_back(names_.fresh(stage_.axes[axis].str() + "u"));
        split(axis, loops_[axis], jammed_.back(), count, tail);
        steps_[axis] = count;
        has_channels_ |= axis == kernel_.channels;
    }

    /// Orders and marks the loops, with that of `last` outside the other axes, and `outermost`
    /// outside that.
    void finish(std::optional<int> last, const std::vector<Symbol>& outermost) {
        std::vector<int> axes = kernel_.order;
        if (last && std::erase(axes, *last) > 0) axes.push_back(*last);
        move_to_front(axes, kernel_.along);
        std::vector<Symbol> wanted = jammed_;
        for (const int d : axes) wanted.push_back(loops_[d]);
        wanted.insert(wanted.end(), outermost.begin(), outermost.end());
        if (wanted != current_) add(Reorder{wanted});
        for (const Symbol copies : jammed_) add(Mark{LoopKind::unrolled, copies});
        if (kernel_.lanes > 1)
            add(Mark{
                LoopKind::vector, loops_[*kernel_.along],
                int_constant(Int(32), has_channels_ ? kernel_.unrolled_lanes : kernel_.lanes)});
    }

    Symbol loop(int axis) const { return loops_[axis]; }
    /// How far one iteration of that loop moves along the axis.
    int step(int axis) const { return steps_[axis]; }

private:
    void split(int axis, Symbol outer, Symbol inner, int factor, TailStrategy tail) {
        add(Split{loops_[axis], outer, inner, int_constant(Int(32), factor), tail});
        const auto place = std::ranges::find(current_, loops_[axis]);
        *place = outer;
        current_.insert(place, inner);
    }

    const Kernel& kernel_;
    const Array& stage_;
    Directives& directives_;
    NameSupply names_;
    /// The innermost loop of each axis, but for unrolled ones.
    std::vector<Symbol> loops_;
    /// All the loops, innermost first.
    std::vector<Symbol> current_;
    std::vector<int> steps_;
    std::vector<Symbol> jammed_;
    bool has_channels_ = false;
};

class GroupWriter {
public:
    GroupWriter(const Problem& problem, const Workload& workload, const Group& group,
                Directives& directives)
        : problem_(problem),
          workload_(workload),
          group_(group),
          model_(workload, group.stages, problem.machine),
          directives_(directives) {
        model_.set_sweep(group.sweep_axis, group.step);
    }

    void write() {
        write_root();
        for (const int stage : std::span(group_.stages).subspan(1)) write_member(stage);
    }

private:
    const Array& array(int stage) const { return *problem_.graph[stage].array; }

    void lay_out(int stage) {
        const Kernel& kernel = workload_.at(stage);
        if (!problem_.stages[stage].shape.is_internal || problem_.settled[stage].is_named ||
            std::ranges::is_sorted(kernel.order))
            return;
        ReorderStorage order;
        for (const int d : kernel.order) order.axes.push_back(array(stage).axes[d]);
        directives_.push_back({kernel.name, std::move(order)});
    }

    void jam(int stage, StageWriter& writer, TailStrategy tail) const {
        const Kernel& kernel = workload_.at(stage);
        const Role& role = model_.role(stage);
        if (unrolls_channels(kernel, role, group_.tile)) {
            writer.jam(*kernel.channels, static_cast<int>(kernel.extents[*kernel.channels]),
                       TailStrategy::GuardWithIf);
        }
        if (kernel.across) writer.jam(*kernel.across, transposed_rows, tail);
        if (role.jam > 1) writer.jam(*role.swept, role.jam, tail);
    }

    void write_root() {
        const int stage = group_.root();
        const Kernel& kernel = workload_.at(stage);
        const Settled& settled = problem_.settled[stage];
        if (settled.place == Settled::inlined) return;
        if (settled.place == Settled::open || settled.place == Settled::stored)
            directives_.push_back({kernel.name, ComputeAt{}});
        if (settled.has_loops) return;
        lay_out(stage);
        const bool is_at_root = settled.place != Settled::in_a_loop;
        if (kernel.passes > 1)
            return add_update_directives(problem_, workload_, stage, kernel.extents, is_at_root,
                                         directives_);
        StageWriter root(array(stage), kernel, directives_);
        if (!is_at_root) return root.finish(std::nullopt, {});

        const int jam_rows = model_.role(stage).jam;

        const std::vector<Symbol> tasks = cut_into_tasks(root);
        std::vector<Symbol> outermost = tasks;
        const int jammed = group_.sweep_axis == kernel.across ? transposed_rows : jam_rows;
        const bool has_steps =
            group_.sweep_axis && group_.step > jammed && group_.stages.size() > 1;
        if (has_steps)
            outermost.insert(outermost.begin(), root.cut(*group_.sweep_axis, group_.step, "s"));
        jam(stage, root, TailStrategy::GuardWithIf);
        root.finish(group_.sweep_axis, outermost);
        for (const Symbol loop : tasks) {
            if (group_.parallel) root.add(Mark{LoopKind::parallel, loop});
        }
        // The code decides when it runs, so an output gets the choice in case it is larger.
        if (should_stream(kernel, problem_.machine, problem_.graph[stage].is_output() ? growth : 1))
            root.add(StreamStores{});
        add_prefetches(stage, root);
        if (!tasks.empty()) task_ = {kernel.name, tasks.front()};
        if (group_.sweep_axis)
            step_ = {kernel.name, has_steps ? outermost.front() : root.loop(*group_.sweep_axis)};
    }

    /// Innermost first.
    std::vector<Symbol> cut_into_tasks(StageWriter& root) const {
        const Kernel& kernel = workload_.at(group_.root());
        std::vector<int> axes = kernel.order;
        move_to_front(axes, group_.sweep_axis);
        std::vector<Symbol> tasks;
        for (const int d : axes) {
            if (group_.tile[d] < kernel.extents[d])
                tasks.push_back(
                    root.cut(d, static_cast<int>(std::min<double>(group_.tile[d], 1 << 30)), "o"));
        }
        return tasks;
    }

    void write_member(int stage) {
        const Kernel& kernel = workload_.at(stage);
        const Role& role = model_.role(stage);
        Level level = role.swept ? step_ : task_;
        if (role.host)
            level = {workload_.at(*role.host).name,
                     array(*role.host).axes[*model_.role(*role.host).swept]};
        if (role.slides) directives_.push_back({kernel.name, StoreAt{task_}});
        directives_.push_back({kernel.name, ComputeAt{level}});
        lay_out(stage);
        std::vector<double> span = group_.tile;
        if (role.swept) span[*group_.sweep_axis] = group_.step;
        if (kernel.passes > 1) {
            std::vector<double> extents;
            extents.reserve(role.need.size());
            for (size_t d = 0; d < role.need.size(); ++d)
                extents.push_back(extent(role.need[d], span, kernel.extents[d]));
            return add_update_directives(problem_, workload_, stage, extents, false, directives_);
        }
        StageWriter member(array(stage), kernel, directives_);
        jam(stage, member, TailStrategy::Auto);
        member.finish(role.slides ? role.swept : std::nullopt, {});
        add_prefetches(stage, member);
    }

    /// Memory is slow to answer, and the hardware stops prefetching at the end of each page.
    void add_prefetches(int stage, StageWriter& writer) const {
        const Kernel& kernel = workload_.at(stage);
        if (kernel.lanes == 1 || kernel.accumulates || kernel.across) return;
        const auto is_member = [&](int id) { return std::ranges::count(group_.stages, id) != 0; };
        for (const auto& [id, read] : kernel.reads) {
            const Kernel& source = workload_.at(id);
            if (is_member(id) ||
                source.bytes() < static_cast<double>(problem_.machine.streaming_bytes()))
                continue;
            // The reader with the lowest number runs first, and leaves the rows in the cache.
            if (*std::ranges::find_if(std::views::keys(source.readers), is_member) != stage)
                continue;
            const auto row = std::ranges::find(source.order, source.along);
            if (row == source.order.end() || row + 1 == source.order.end() ||
                read[*row].axis != kernel.along)
                continue;
            const std::optional<int> axis = read[*(row + 1)].axis;
            if (!axis || axis == kernel.along || axis == kernel.channels) continue;
            const double band =
                extent(model_.role(id).need[*row], group_.tile, source.extents[*row]);
            const double rows =
                std::clamp(std::round(prefetch_bytes / (band * source.element_bytes)),
                           fewest_prefetch_rows, most_prefetch_rows);
            writer.add(PrefetchAhead{source.name, writer.loop(*axis),
                                     static_cast<int>(std::ceil(rows / writer.step(*axis)))});
        }
    }

    const Problem& problem_;
    const Workload& workload_;
    const Group& group_;
    GroupModel model_;
    Directives& directives_;
    /// Where members are stored, and where those that move with the sweep are computed.
    Level task_;
    Level step_;
};

}  // namespace

void add_directives(const Problem& problem, const Workload& workload, const Group& group,
                    Directives& directives) {
    GroupWriter(problem, workload, group, directives).write();
}

}  // namespace tilewright::core
