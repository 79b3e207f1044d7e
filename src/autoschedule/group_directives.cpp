#include "autoschedule/group_directives.h"

#include <cmath>

namespace tilewright::core {
namespace {

/// How far ahead to prefetch. Measured on a 3-D stencil: the gain is complete from 4 KiB on, and
/// rows may turn out shorter than expected.
constexpr double prefetch_bytes = 8 * 1024;
constexpr double fewest_prefetch_rows = 2;
constexpr double most_prefetch_rows = 8;

/// On a 3-D stencil two rows at once gain 15%, and four gain less.
constexpr int jammed_rows = 2;
/// Cycles for one vector. A heavier body has little overhead to share, and would spill.
constexpr double heaviest_jammed = 100;

/// The directives of one stage, and the loops that they leave.
class StageWriter {
public:
    StageWriter(const Array& stage, Symbol name, Directives& directives)
        : stage_(stage), name_(name), directives_(directives), loops_(stage.axes) {
        for (const Symbol axis : stage.axes) names_.reserve(axis);
    }

    template <typename Action>
    void add(Action action) {
        directives_.push_back({name_, std::move(action)});
    }

    /// Gives the outer loop. The inner one takes the axis's place.
    Symbol split(int axis, int factor) {
        const Symbol whole = loops_[axis];
        const Symbol outer = names_.fresh(whole.str() + "o");
        loops_[axis] = names_.fresh(whole.str() + "i");
        add(Split{whole, outer, loops_[axis], int_constant(Int(32), factor), TailStrategy::Auto});
        splits_.emplace_back(axis, outer);
        return outer;
    }

    /// Puts the loop over `axis` outside the other axes, and `outermost` outside that.
    void order(std::optional<int> axis, const std::vector<Symbol>& outermost = {}) {
        std::vector<Symbol> current;
        std::vector<Symbol> wanted;
        for (int d = 0; d < stage_.rank(); ++d) {
            current.push_back(loops_[d]);
            if (d != axis) wanted.push_back(loops_[d]);
            for (const auto& [split_axis, outer] : splits_) {
                if (split_axis == d) current.push_back(outer);
            }
        }
        if (axis) wanted.push_back(loops_[*axis]);
        wanted.insert(wanted.end(), outermost.begin(), outermost.end());
        if (wanted != current) add(Reorder{wanted});
    }

    void vectorize(int lanes) {
        if (lanes > 1) add(Mark{LoopKind::vector, loops_[0], int_constant(Int(32), lanes)});
    }

    /// Makes each iteration of the vector loop compute `jammed_rows` steps of `axis`.
    void unroll_and_jam(int axis) {
        const Symbol copies = names_.fresh(stage_.axes[axis].str() + "u");
        add(Split{loops_[axis], loops_[axis], copies, int_constant(Int(32), jammed_rows),
                  TailStrategy::Auto});
        Reorder order{{copies}};
        std::ranges::remove_copy(loops_, std::back_inserter(order.loops), loops_[axis]);
        add(std::move(order));
        add(Mark{LoopKind::unrolled, copies});
        jammed_ = axis;
    }

    Symbol loop(int axis) const { return loops_[axis]; }
    /// How far one iteration of that loop moves along the axis.
    int step(int axis) const { return axis == jammed_ ? jammed_rows : 1; }

private:
    const Array& stage_;
    Symbol name_;
    Directives& directives_;
    NameSupply names_;
    std::vector<Symbol> loops_;
    std::vector<std::pair<int, Symbol>> splits_;
    std::optional<int> jammed_;
};

/// Neighbouring steps of a stencil share loads, and the work of starting and ending a row. A stage
/// with line buffers would need taller ones, so it is left alone.
bool should_jam(const Workload& workload, const Group& group) {
    const Kernel& root = workload.at(group.root());
    if (group.stages.size() > 1 || group.strip < 2 * jammed_rows || root.lanes == 1 ||
        root.accumulates || root.cycles * root.lanes > heaviest_jammed)
        return false;
    return std::ranges::any_of(root.reads, [&](const auto& read) {
        const auto d = swept_dimension(read.second, group.sweep_axis);
        return d > 0 && read.second[*d].scale == 1 && read.second[*d].hi > read.second[*d].lo;
    });
}

/// Memory is slow to answer, and the hardware stops prefetching at the end of each page.
void add_prefetches(const Workload& workload, const Group& group, int stage, const Machine& machine,
                    StageWriter& writer) {
    const Kernel& kernel = workload.at(stage);
    if (kernel.lanes == 1 || kernel.accumulates || kernel.extents.size() < 2) return;
    for (const auto& [id, read] : kernel.reads) {
        const Kernel& source = workload.at(id);
        // The reader with the lowest number runs first, and leaves the rows in the cache.
        const auto is_member = [&](int other) {
            return std::ranges::count(group.stages, other) != 0;
        };
        const bool is_first =
            std::ranges::find_if(source.readers, is_member, [](const auto& reader) {
                return reader.first;
            })->first == stage;
        const bool by_rows = read.size() > 1 && read[0].axis == 0 && read[1].axis == 1;
        if (is_member(id) || !is_first || !by_rows || source.bytes() < machine.streaming_bytes())
            continue;
        const double rows =
            std::clamp(std::round(prefetch_bytes / (source.extents[0] * source.element_bytes)),
                       fewest_prefetch_rows, most_prefetch_rows);
        writer.add(PrefetchAhead{source.name, writer.loop(1),
                                 static_cast<int>(std::ceil(rows / writer.step(1)))});
    }
}

}  // namespace

void add_directives(const StageGraph& graph, const Workload& workload, const Group& group,
                    const Machine& machine, Directives& directives) {
    const Symbol root_name = workload.at(group.root()).name;
    const Kernel& root_kernel = workload.at(group.root());
    StageWriter root(*graph[group.root()].array, root_name, directives);
    root.add(ComputeAt{});
    std::vector<Symbol> tasks;
    if (group.sweep_axis) tasks.push_back(root.split(*group.sweep_axis, group.strip));
    if (group.band_axis) tasks.push_back(root.split(*group.band_axis, group.band));
    root.order(group.sweep_axis, tasks);
    for (const Symbol loop : tasks) {
        if (group.parallel) root.add(Mark{LoopKind::parallel, loop});
    }
    root.vectorize(root_kernel.lanes);
    if (should_jam(workload, group)) root.unroll_and_jam(*group.sweep_axis);
    if (should_stream(root_kernel, machine)) root.add(StreamStores{});
    add_prefetches(workload, group, group.root(), machine, root);

    const Level task = tasks.empty() ? Level{} : Level{root_name, tasks.front()};
    const Needs needs = needs_of(workload, group.stages);
    for (const int stage : std::span(group.stages).subspan(1)) {
        StageWriter member(*graph[stage].array, workload.at(stage).name, directives);
        const auto rows = swept_dimension(needs.at(stage), group.sweep_axis);
        Level level = rows ? Level{root_name, root.loop(*group.sweep_axis)} : task;
        if (const auto host = nested_host(workload, group, needs, stage)) {
            level = {workload.at(*host).name,
                     graph[*host].array->axes[*swept_dimension(needs.at(*host), group.sweep_axis)]};
        }
        if (rows) member.add(StoreAt{task});
        member.add(ComputeAt{level});
        if (rows > 0) member.order(rows);
        member.vectorize(workload.at(stage).lanes);
        add_prefetches(workload, group, stage, machine, member);
    }
}

}  // namespace tilewright::core
