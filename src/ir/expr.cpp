#include "ir/expr.h"

#include <array>
#include <unordered_map>

#include "support/error.h"
#include "support/mutex.h"

namespace tilewright::core {
namespace {

uint64_t mix(uint64_t hash, uint64_t value) {
    hash = (hash ^ value) * 0x9e3779b97f4a7c15U;
    return hash ^ (hash >> 29);
}

bool same(const Node& a, const Node& b) {
    return a.op == b.op && a.type == b.type && a.name == b.name && a.bits == b.bits &&
           a.args == b.args && a.lanes == b.lanes && a.range == b.range;
}

/// Every live node, so that building an equal one finds it.
class NodeTable {
public:
    Expr intern(Node node) {
        const std::scoped_lock lock(mutex_);
        for (auto [at, end] = entries_.equal_range(node.hash); at != end; ++at) {
            if (!same(*at->second.node, node)) continue;
            // The lock fails for a node that is on its way into `forget`.
            if (auto alive = at->second.owner.lock()) return Expr(std::move(alive));
        }
        std::shared_ptr<const Node> fresh(new Node(std::move(node)),
                                          [this](const Node* dead) { forget(dead); });
        entries_.emplace(fresh->hash, Entry{fresh.get(), fresh});
        return Expr(std::move(fresh));
    }

private:
    struct Entry {
        const Node* node;
        std::weak_ptr<const Node> owner;
    };

    void forget(const Node* node) {
        // Declared before the lock, because deleting a node forgets its operands.
        const std::unique_ptr<const Node> owned(node);
        const std::scoped_lock lock(mutex_);
        auto at = entries_.equal_range(node->hash).first;
        while (at->second.node != node) ++at;
        entries_.erase(at);
    }

    Mutex mutex_;
    std::unordered_multimap<uint64_t, Entry> entries_;
};

bool is_read(Op op) {
    return op == Op::Call || op == Op::Load || op == Op::Gather || op == Op::MaskedLoad;
}

bool declares_range(Op op) {
    return op == Op::Var || op == Op::Math || is_read(op);
}

Range derive_range(const Node& node) {
    if (node.type.is_float()) return {};
    if (declares_range(node.op)) return node.range;
    const Range whole = range_of(node.type);
    if (node.op == Op::Const) return {node.value().as_int(), node.value().as_int()};
    if (node.op == Op::InputExtent) return {0, whole.hi};
    if (node.op >= Op::Tuple && node.op <= Op::Print) return node.args[0]->range;
    if (node.op >= Op::PopCount && node.op <= Op::TrailingZeros) return {0, node.type.bits()};
    if (node.op == Op::Lanes) return {std::ranges::min(node.lanes), std::ranges::max(node.lanes)};

    std::array<Range, 3> operands;
    for (size_t i = 0; i < node.args.size(); ++i) {
        if (node.args[i]->type.is_float()) return whole;
        operands.at(i) = node.args[i]->range;
    }
    const auto exact = exact_range(node.op, std::span(operands).first(node.args.size()));
    if (!exact) return whole;
    if (whole.contains(*exact)) return *exact;
    if (!is_index(node.type)) return whole;
    // An index never wraps, so one end may be known without the other.
    return {std::clamp(exact->lo, whole.lo, whole.hi), std::clamp(exact->hi, whole.lo, whole.hi)};
}

Expr intern(Node node) {
    node.range = derive_range(node);
    node.hash = mix(mix(static_cast<uint64_t>(node.op) + 1, node.name.hash()), node.bits);
    node.hash =
        mix(node.hash, node.type.code() + (node.type.bits() * 4) + (node.type.lanes() * 512));
    node.names = node.name.empty() ? 0 : name_bit(node.name);
    node.depth = 1;
    node.reads_memory = is_read(node.op);
    node.names_read = node.reads_memory ? node.names : 0;
    node.has_effects = node.op == Op::Require || node.op == Op::Print;
    for (const int lane : node.lanes) node.hash = mix(node.hash, lane);
    for (const Expr& arg : node.args) {
        node.hash = mix(node.hash, arg->hash);
        node.names |= arg->names;
        node.names_read |= arg->names_read;
        node.depth = std::max(node.depth, arg->depth + 1);
        node.reads_memory |= arg->reads_memory;
        node.has_effects |= arg->has_effects;
    }
    if (node.depth > max_depth) {
        fail({},
             "an expression is nested more than {} deep\n"
             "  split it into stages, and compute some of them at the root",
             max_depth);
    }
    // Never destroyed: a user's static objects may hold expressions until the very end.
    static auto* const table = new NodeTable();
    return table->intern(std::move(node));
}

}  // namespace

Expr constant(const Scalar& value) {
    return intern({.op = Op::Const, .type = value.type, .bits = value.bits});
}

Expr int_constant(Type type, Wide value) {
    return constant(Scalar::of_int(type, value));
}

Expr float_constant(Type type, double value) {
    return constant(Scalar::of_float(type, value));
}

Expr variable(Symbol name, Type type) {
    return variable(name, type, range_of(type));
}

Expr variable(Symbol name, Type type, const Range& range) {
    return intern({.op = Op::Var, .type = type, .name = name, .range = range});
}

Expr input_shape(Op op, Symbol input, int dimension) {
    return intern(
        {.op = op, .type = Int(32), .name = input, .bits = static_cast<uint64_t>(dimension)});
}

Expr named(Op op, Type type, Symbol name, std::vector<Expr> args) {
    return intern(
        {.op = op, .type = type, .args = std::move(args), .name = name, .range = range_of(type)});
}

Expr element(Type type, Symbol array, int component, std::vector<Expr> coordinates) {
    return intern({Op::Call,
                   type,
                   std::move(coordinates),
                   array,
                   static_cast<uint64_t>(component),
                   {},
                   range_of(type)});
}

Expr marked(const Expr& access) {
    return intern({access->op, access->type, access->args, access->name, 1, {}, access->range});
}

Expr tuple(std::vector<Expr> components) {
    if (components.size() == 1) return components.front();
    const Type first = components.front()->type;
    return make(Op::Tuple, first, std::move(components));
}

std::vector<Expr> components(const Expr& value) {
    return value->op == Op::Tuple ? value->args : std::vector{value};
}

Expr with_lanes(Op op, Type element, std::vector<int> lanes, std::vector<Expr> args) {
    const Type type = element.with_lanes(static_cast<int>(lanes.size()));
    return intern({.op = op, .type = type, .args = std::move(args), .lanes = std::move(lanes)});
}

Expr make(Op op, Type type, std::vector<Expr> args) {
    return intern({.op = op, .type = type, .args = std::move(args)});
}

Expr with_args(const Expr& e, std::vector<Expr> args) {
    if (args == e->args) return e;
    return intern({e->op, e->type, std::move(args), e->name, e->bits, e->lanes, e->range});
}

std::optional<int64_t> as_int(const Expr& e) {
    if (!is_const(e) || e->type.is_float() || !range_of(Int(64)).contains(e->range)) {
        return std::nullopt;
    }
    return static_cast<int64_t>(e->bits);
}

}  // namespace tilewright::core
