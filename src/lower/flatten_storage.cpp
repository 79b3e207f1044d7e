#include "ir/prove.h"
#include "ir/simplify.h"
#include "lower/passes.h"
#include "program/bounds.h"

namespace tilewright::core {
namespace {

/// A constant bound on an extent gives constant strides, but a loose one would waste memory.
constexpr int64_t largest_constant_bytes = 1 << 18;
/// More than any machine has, and too little to overflow when counted in bytes.
constexpr int64_t too_many_elements = int64_t{1} << 56;
/// Rows whose distance is a multiple of this compete for the same few cache sets.
constexpr int64_t conflicting_bytes = 1024;

struct Layout {
    std::vector<Expr> mins;
    std::vector<Expr> strides;
};

/// Each row starts a cache line, unless rows are shorter than one.
Expr padded_row(const Expr& extent, Type type) {
    const int64_t line = cache_line_bytes / type.bytes();
    const Expr lines = (extent + (line - 1)) / line;
    const Expr conflicts = equal(lines % (conflicting_bytes / cache_line_bytes), 0);
    return select(less(extent, line), extent, select(conflicts, lines + 1, lines) * line);
}

std::vector<Expr> extents_of(const Realize& realize) {
    std::vector<Expr> extents;
    int64_t room = largest_constant_bytes / realize.type.bytes();
    for (const Interval& side : realize.box) {
        const auto most = largest_extent(side.lo, side.hi, room);
        extents.push_back(most ? index_constant(*most) : side.extent());
        room /= most.value_or(1);
    }
    if (extents.size() > 1) extents[0] = padded_row(extents[0], realize.type);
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
    explicit Flattener(Lowering& lowering) : lowering_(lowering) {
        for (const ExternalBuffer& buffer : lowering.program.buffers) {
            Layout& layout = layouts_[buffer.array->name];
            for (const Interval& side : buffer_box(*buffer.array)) layout.mins.push_back(side.lo);
            layout.strides = buffer.strides;
        }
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

    Expr flatten(const Expr& e, std::vector<Expr> args) const {
        if (e->op != Op::Call) return with_args(e, std::move(args));
        const Layout& layout = layouts_.at(e->name);
        Expr offset = index_constant(0);
        for (size_t d = 0; d < args.size(); ++d) {
            offset = offset + ((args[d] - layout.mins[d]) * layout.strides[d]);
        }
        return named(Op::Load, e->type, e->name, {offset});
    }

private:
    void lay_out(const Realize& realize, std::vector<Stmt>& stmts) {
        const std::vector<Expr> extents = extents_of(realize);
        Layout& layout = layouts_[realize.stage];
        Expr count = index_constant(1);
        for (size_t d = 0; d < extents.size(); ++d) {
            if (!is_const(count)) {
                const Expr stride = lowering_.fresh_index(
                    fmt::format("{}.stride.{}", realize.stage, d), count->range);
                stmts.emplace_back(Let{stride, count});
                count = stride;
            }
            layout.mins.push_back(realize.box[d].lo);
            layout.strides.push_back(count);
            count = count * extents[d];
        }
        stmts.emplace_back(Allocate{realize.stage, realize.type, checked_count(extents, count)});
    }

    Lowering& lowering_;
    std::unordered_map<Symbol, Layout> layouts_;
};

}  // namespace

Stmt flatten_storage(const Stmt& body, Lowering& lowering) {
    Flattener flattener(lowering);
    const Stmt allocated = flattener.allocate(body);
    Rewriter flatten(std::bind_front(&Flattener::flatten, &flattener));
    return map_exprs(allocated, std::ref(flatten));
}

}  // namespace tilewright::core
