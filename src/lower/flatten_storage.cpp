#include "ir/prove.h"
#include "ir/simplify.h"
#include "lower/lookups.h"
#include "lower/passes.h"

namespace tilewright::core {
namespace {

/// A constant bound on an extent gives constant strides, but a loose one would waste memory.
constexpr int64_t largest_constant_bytes = 1 << 18;
/// More than any machine has, and too little to overflow when counted in bytes.
constexpr int64_t too_many_elements = int64_t{1} << 56;
/// Rows whose distance is a multiple of this compete for the same few cache sets.
constexpr int64_t conflicting_bytes = 1024;

struct Layout {
    Symbol buffer;
    std::vector<Expr> mins;
    std::vector<Expr> strides;
    /// By dimension: the coordinates that are stored, where those are constants.
    std::map<size_t, Range> fixed = {};
};

/// Each row starts a cache line, unless rows are shorter than one.
Expr padded_row(const Expr& extent, Type type, const Machine& machine) {
    // There, a vector that starts on its own boundary needs no rotation.
    if (const int lanes = machine.vector_bytes / type.bytes();
        machine.arch == Target::Hexagon && extent->range.hi >= lanes)
        return ((extent + (lanes - 1)) / lanes) * lanes;
    const int64_t line = cache_line_bytes / type.bytes();
    const Expr lines = (extent + (line - 1)) / line;
    const Expr conflicts = equal(lines % (conflicting_bytes / cache_line_bytes), 0);
    return select(less(extent, line), extent, select(conflicts, lines + 1, lines) * line);
}

/// Innermost first.
std::vector<Expr> extents_of(const Realize& realize, Type type, const Machine& machine) {
    std::vector<Expr> extents;
    int64_t room = largest_constant_bytes / type.bytes();
    for (const int d : realize.order) {
        const Interval& side = realize.box[d];
        const auto most = largest_extent(side.lo, side.hi, room);
        Expr extent = most ? index_constant(*most) : side.extent();
        room /= std::max<int64_t>(most.value_or(1), 1);
        if (realize.may_be_empty) extent = max(extent, 0);
        if (const auto multiple = realize.multiples.find(d); multiple != realize.multiples.end()) {
            extent = ((extent + multiple->second - 1) / multiple->second) * multiple->second;
        } else if (extents.empty() && realize.box.size() > 1) {
            extent = padded_row(extent, type, machine);
        }
        extents.push_back(extent);
    }
    return extents;
}

/// An allocation too large to count must fail, not wrap round to a small one.
Expr checked_count(const std::vector<Expr>& extents, const Expr& count) {
    if (count->range.hi < too_many_elements) return count;
    Expr estimate = float_constant(Float(64), 1);
    for (const Expr& extent : extents) {
        estimate = build(Op::Mul, Float(64), {estimate, cast(Float(64), extent)});
    }
    const Expr fits = build(Op::Lt, Bool(), {estimate, int_constant(Float(64), too_many_elements)});
    return select(fits, count, too_many_elements);
}

class Flattener {
public:
    Flattener(const Stmt& body, Lowering& lowering)
        : lowering_(lowering), machines_(body, lowering.options) {
        for (size_t i = 0; i < lowering.program.buffers.size(); ++i) describe(i);
    }

    Stmt allocate(const Stmt& stmt) {
        const auto* block = stmt.as<Block>();
        if (block == nullptr)
            return map_children(stmt, [this](const Stmt& s) { return allocate(s); });
        Block result;
        for (const Stmt& part : block->stmts) {
            if (const auto* realize = part.as<Realize>()) {
                lay_out(*realize, result.stmts);
            } else {
                result.stmts.push_back(allocate(part));
            }
        }
        return result;
    }

    /// Leaves room for whole registers to be read from the end of each table.
    Stmt with_margins(const Stmt& stmt) const {
        if (tables_.empty()) return stmt;
        const auto* allocate = stmt.as<Allocate>();
        if (allocate == nullptr || !tables_.contains(allocate->name))
            return map_children(stmt, [this](const Stmt& s) { return with_margins(s); });
        Allocate table = *allocate;
        table.count = table.count + (table_margin_bytes / table.type.bytes());
        return table;
    }

    Expr flatten(const Expr& e, std::vector<Expr> args) {
        if (e->op != Op::Call) return with_args(e, std::move(args));
        const Layout& layout = layouts_.at(e->name)[e->bits];
        Expr offset = index_constant(0);
        bool is_lookup = true;
        bool has_keys = false;
        for (size_t d = 0; d < args.size(); ++d) {
            if (args[d]->reads_memory) {
                const auto fixed = layout.fixed.find(d);
                const Expr key =
                    fixed == layout.fixed.end() ? Expr() : as_key(args[d], fixed->second);
                is_lookup &= static_cast<bool>(key);
                has_keys = true;
                if (key) args[d] = key;
            }
            offset = offset + ((args[d] - layout.mins[d]) * layout.strides[d]);
        }
        if (!is_lookup || !has_keys) return named(Op::Load, e->type, layout.buffer, {offset});
        tables_.insert(layout.buffer);
        return marked(named(Op::Load, e->type, layout.buffer, {offset}));
    }

private:
    void describe(size_t index) {
        const ExternalBuffer& buffer = lowering_.program.buffers[index];
        const StageGraph& graph = lowering_.graph;
        const Symbol array = buffer.array->name;
        Layout& layout = layouts_[array].emplace_back(Layout{buffer.name, {}, {}});
        for (const Interval& side : graph.buffer_box(graph.id(array))) {
            const int d = static_cast<int>(layout.mins.size());
            const Expr first = input_shape(Op::InputStride, array, d);
            Expr stride = graph.constrained(first);
            if (stride == first) stride = input_shape(Op::InputStride, buffer.name, d);
            const std::optional<int> known = lowering_.options.known_stride(index, d);
            if (known && !is_const(stride)) stride = index_constant(*known);
            layout.mins.push_back(side.lo);
            layout.strides.push_back(cast(index_type, stride));
        }
    }

    void lay_out(const Realize& realize, std::vector<Stmt>& stmts) {
        std::vector<Layout>& layouts = layouts_[realize.stage];
        for (size_t i = 0; i < realize.types.size(); ++i) {
            if (realize.role != Realize::view) {
                const Symbol buffer =
                    i == 0 ? realize.stage : lowering_.names.fresh(realize.stage.str());
                layouts.push_back({buffer, {}, reserve(realize, buffer, realize.types[i], stmts)});
            }
            layouts[i].mins.clear();
            for (const auto& [lo, hi, valid, maybe_nan] : realize.box) {
                if (is_const(lo) && is_const(hi) && lo->range.lo <= hi->range.hi &&
                    realize.role == Realize::own)
                    layouts[i].fixed[layouts[i].mins.size()] = {lo->range.lo, hi->range.hi};
                layouts[i].mins.push_back(lo);
            }
        }
    }

    /// Gives the strides.
    std::vector<Expr> reserve(const Realize& realize, Symbol buffer, Type type,
                              std::vector<Stmt>& stmts) {
        const std::vector<Expr> extents = extents_of(realize, type, machines_.of(realize.stage));
        std::vector<Expr> strides(extents.size());
        Expr count = index_constant(1);
        for (size_t i = 0; i < extents.size(); ++i) {
            if (!is_const(count)) {
                const Expr stride = lowering_.fresh_index(
                    fmt::format("{}.stride.{}", buffer, realize.order[i]), count->range);
                stmts.emplace_back(Let{stride, count});
                count = stride;
            }
            strides[realize.order[i]] = count;
            count = count * extents[i];
        }
        stmts.emplace_back(
            Allocate{buffer, type, checked_count(extents, count), realize.memory, realize.status});
        return strides;
    }

    Lowering& lowering_;
    StageMachines machines_;
    /// For each component.
    std::unordered_map<Symbol, std::vector<Layout>> layouts_;
    std::unordered_set<Symbol> tables_;
};

}  // namespace

Stmt flatten_storage(const Stmt& body, Lowering& lowering) {
    Flattener flattener(body, lowering);
    const Stmt allocated = flattener.allocate(body);
    Rewriter flatten(std::bind_front(&Flattener::flatten, &flattener));
    return flattener.with_margins(map_exprs(allocated, std::ref(flatten)));
}

}  // namespace tilewright::core
