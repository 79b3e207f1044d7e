#include "autoschedule/contraction.h"

#include <numeric>
#include <ranges>

#include "ir/accumulation.h"
#include "ir/primitive.h"
#include "ir/simplify.h"

namespace tilewright::core {
namespace {

/// The operations in a stage that may be repeated for each task, and in a term or an epilogue,
/// which are repeated for each accumulator.
constexpr size_t most_moved_nodes = 16;
constexpr size_t most_term_nodes = 12;
constexpr size_t most_epilogue_nodes = 80;

Rewriter at_coordinates(const Definition& pure, const std::vector<Expr>& coordinates) {
    ExprMap values;
    for (size_t d = 0; d < coordinates.size(); ++d) values[pure.axes[d]] = coordinates[d];
    return substitution(std::move(values));
}

bool is_affine(const Expr& index, const Definition& definition) {
    return std::ranges::all_of(affine(index).terms, [&](const Affine::Term& term) {
        return term.atom->op == Op::Var ||
               std::ranges::none_of(definition.axes,
                                    [&](const Expr& axis) { return uses(term.atom, axis->name); });
    });
}

bool is_one_step(const Definition& update) {
    return update.reduction.empty() && update.guards.empty() && !update.filter &&
           !update.value->has_effects;
}

class Recogniser {
public:
    Recogniser(const StageGraph& graph, const Sizes& sizes, const std::vector<StageWork>& stages,
               const std::vector<Settled>& settled)
        : graph_(graph), sizes_(sizes), stages_(stages), settled_(settled) {
        for (int id = 0; id < graph.size(); ++id) is_constant_.push_back(is_constant(id));
    }

    std::vector<Contraction> run() && {
        std::vector<Contraction> all;
        for (int id = graph_.first_stage(); id < graph_.size(); ++id) {
            std::optional<Contraction> found = recognise(id);
            if (!found) continue;
            taken_.insert(found->root);
            taken_.insert(found->epilogue.begin(), found->epilogue.end());
            all.push_back(std::move(*found));
        }
        return all;
    }

private:
    bool is_constant(int id) const {
        const GraphNode& node = graph_[id];
        if (node.is_input()) return node.array->is_constant;
        return node.updates.empty() && !node.is_output() && !node.value->has_effects &&
               !node.reads.empty() && std::ranges::all_of(node.reads, [&](const Expr& read) {
                   return is_constant_[graph_.id(read->name)];
               });
    }

    /// Whether the stage is ours to place, and has one value for each point.
    bool is_open(int id) const {
        const GraphNode& node = graph_[id];
        return !node.is_input() && !taken_.contains(id) && !settled_[id].is_named &&
               settled_[id].place == Settled::open && !stages_[id].is_unbounded &&
               node.value->op != Op::Tuple && !node.value->has_effects &&
               find_all(node.value, Op::Undef).empty();
    }

    bool can_vanish(int id) const {
        return is_open(id) && !graph_[id].is_output() && graph_[id].bounds.empty();
    }

    std::optional<Contraction> recognise(int id) const {
        const GraphNode& node = graph_[id];
        if (!is_open(id) || node.updates.empty() || !node.is_pointwise() ||
            !std::all_of(node.updates.begin() + 1, node.updates.end(), is_one_step) ||
            (node.consumers.empty() && !node.is_output()))
            return std::nullopt;
        const Definition& update = node.updates.front();
        if (update.reduction.empty() || !update.guards.empty() || update.filter ||
            update.value->has_effects || stages_[id].nodes > most_term_nodes * short_reduction)
            return std::nullopt;
        const Type type = node.array->type;
        const auto step =
            as_accumulation(element(type, node.name(), 0, update.coordinates), update.value);
        if (!step) return std::nullopt;
        const auto [term, spelt_in] = term_of(step->term, id);
        if (operations_in(term) > most_term_nodes) return std::nullopt;

        Contraction found{.sum = id, .root = id, .op = step->op};
        found.keeps_order = node.stage->updates.front().is_strict ||
                            (step->op != Op::Add && type.is_float()) || step->op == Op::Sub;
        found.element_bytes = type.bytes();
        for (const Range& range : expected_domain(update, sizes_))
            found.extents.push_back(extent_of(range));
        found.reduced = found.axes();
        for (const Interval& side : update.reduction)
            found.is_static.push_back(is_const(side.extent()));
        for (int d = 0; d < node.array->rank(); ++d) {
            found.root_dimensions[found.axes()] = d;
            found.extents.push_back(stages_[id].shape.extents[d]);
        }
        for (const Expr& read : find_all(term, Op::Call)) {
            if (std::ranges::any_of(read->args, [](const Expr& e) { return e->reads_memory; }))
                return std::nullopt;
            found.factors.push_back(factor_of(read, id, spelt_in));
        }
        if (step->op == Op::Add && term->op == Op::Mul && !type.is_float())
            found.dot_axis = dot_axis_of(found);
        follow_epilogue(found);
        return found;
    }

    /// With the stage that spells it, which may be one that has an element for each term.
    std::pair<Expr, int> term_of(const Expr& term, int sum) const {
        if (term->op != Op::Call ||
            !std::ranges::is_permutation(term->args, graph_[sum].updates.front().axes))
            return {term, sum};
        const int id = graph_.id(term->name);
        if (!can_vanish(id) || !graph_[id].updates.empty() ||
            graph_[id].consumers != std::vector{sum})
            return {term, sum};
        return {at_coordinates(graph_[id], term->args)(graph_[id].value), id};
    }

    static std::optional<int> dot_axis_of(const Contraction& found) {
        const auto first = found.extents.begin();
        const auto axis = static_cast<int>(std::max_element(first, first + found.reduced) - first);
        const auto steps_by_bytes = [&](const Factor& factor) {
            return factor.element_bytes == 1 && factor.follows(axis) &&
                   factor.steps.at(axis).elements == 1;
        };
        const bool suits = found.element_bytes == dot_length && found.factors.size() == 2 &&
                           found.extents[axis] >= dot_length &&
                           std::ranges::all_of(found.factors, steps_by_bytes);
        return suits ? std::optional(axis) : std::nullopt;
    }

    static size_t operations_in(const Expr& value) {
        size_t count = 0;
        for_each_node(
            value, [&](const Expr& e) { count += is_index(e->type) || e->args.empty() ? 0 : 1; });
        return count;
    }

    /// The read that is all of a stage's value, but for conversions.
    Expr renamed_read(int id) const {
        if (!can_vanish(id) || !graph_[id].updates.empty()) return {};
        Expr value = graph_[id].value;
        while (value->op == Op::Cast) value = value[0];
        const auto is_plain = [&](const Expr& e) { return is_affine(e, graph_[id]); };
        return value->op == Op::Call && std::ranges::all_of(value->args, is_plain) ? value : Expr();
    }

    Factor factor_of(Expr read, int sum, int reader) const {
        Factor factor{graph_.id(read->name)};
        if (reader != sum) factor.renamings.push_back(reader);
        bool is_private = true;
        for (;; factor.array = graph_.id(read->name)) {
            is_private &= graph_[factor.array].consumers == std::vector{reader};
            const Expr source = renamed_read(factor.array);
            if (!source) break;
            read = at_coordinates(graph_[factor.array], read->args)(source);
            factor.renamings.push_back(reader = factor.array);
        }
        const int id = factor.array;
        factor.coordinates = read->args;
        factor.element_bytes = read->type.bytes();
        factor.bytes = stages_[id].points() * factor.element_bytes;
        factor.is_constant = is_constant_[id];
        factor.extents = stages_[id].shape.extents;
        factor.is_open = can_vanish(id) && graph_[id].updates.empty();
        const auto reads_it = [&](const Expr& e) {
            const int other = graph_.id(e->name);
            return other == id || std::ranges::count(factor.renamings, other) != 0;
        };
        for (int i = 0; i < graph_[sum].definitions(); ++i)
            is_private &= i == 1 || std::ranges::none_of(graph_[sum].definition(i).reads, reads_it);
        factor.is_movable = is_private && factor.is_open && stages_[id].nodes <= most_moved_nodes;
        const std::vector<Expr>& axes = graph_[sum].updates.front().axes;
        for (int axis = 0; axis < std::ssize(axes); ++axis) {
            if (uses(read, axes[axis]->name)) factor.steps[axis] = step_of(read, axes[axis]);
        }
        return factor;
    }

    /// In elements.
    double stride_of(int id, int dimension) const {
        const auto known =
            sizes_.values.find(input_shape(Op::InputStride, graph_[id].name(), dimension));
        if (known != sizes_.values.end())
            return static_cast<double>(as_int(known->second).value_or(0));
        const auto inner = std::span(stages_[id].shape.extents).first(dimension);
        return std::accumulate(inner.begin(), inner.end(), 1.0, std::multiplies());
    }

    Factor::Step step_of(const Expr& read, const Expr& axis) const {
        std::vector<std::pair<int, Affine::Term>> moving;
        for (int d = 0; d < std::ssize(read->args); ++d) {
            for (const Affine::Term& term : affine(read[d]).terms) {
                if (uses(term.atom, axis->name)) moving.emplace_back(d, term);
            }
        }
        if (moving.size() != 1) return {};
        const auto& [d, term] = moving.front();
        const double stride = stride_of(graph_.id(read->name), d);
        const double bytes =
            std::abs(stride * static_cast<double>(term.factor)) * read->type.bytes();
        if (term.atom == axis) return {d, term.factor, stride == 1, bytes};
        const bool is_grouped = term.atom->op == Op::Div && term.atom[0] == axis;
        return {.bytes = bytes, .period = is_grouped ? constant_divisor(term.atom).value_or(0) : 0};
    }

    /// For each dimension of `id`, that of its only reader, if each point reads one of its own.
    std::optional<std::vector<int>> dimensions_in_reader(int id) const {
        const GraphNode& node = graph_[id];
        if (node.is_output() || !node.bounds.empty() || node.consumers.size() != 1)
            return std::nullopt;
        const GraphNode& reader = graph_[node.consumers.front()];
        const auto reads_it = [&](const Expr& read) { return read->name == node.name(); };
        if (!is_open(node.consumers.front()) || !reader.updates.empty() ||
            reader.array->rank() != node.array->rank() ||
            std::ranges::count_if(reader.reads, reads_it) != 1)
            return std::nullopt;
        const Expr& read = *std::ranges::find_if(reader.reads, reads_it);
        if (!std::ranges::is_permutation(read->args, reader.axes)) return std::nullopt;
        std::vector<int> dimensions;
        dimensions.reserve(read->args.size());
        for (const Expr& place : read->args) {
            dimensions.push_back(
                static_cast<int>(std::ranges::find(reader.axes, place) - reader.axes.begin()));
        }
        return dimensions;
    }

    void follow_epilogue(Contraction& found) const {
        size_t nodes = 0;
        while (const auto dimensions = dimensions_in_reader(found.root)) {
            const int reader = graph_[found.root].consumers.front();
            nodes += stages_[reader].nodes;
            if (nodes > most_epilogue_nodes) break;
            if (found.root != found.sum) found.epilogue.push_back(found.root);
            found.root = reader;
            for (int& d : std::views::values(found.root_dimensions)) d = (*dimensions)[d];
        }
        found.root_element_bytes = graph_[found.root].array->type.bytes();
        for (const auto& [axis, d] : found.root_dimensions) {
            if (!found.dense_axis && stride_of(found.root, d) == 1 &&
                (d == 0 || graph_[found.root].is_output()))
                found.dense_axis = axis;
        }
    }

    const StageGraph& graph_;
    const Sizes& sizes_;
    const std::vector<StageWork>& stages_;
    const std::vector<Settled>& settled_;
    /// By node.
    std::vector<bool> is_constant_;
    /// The epilogues and roots so far.
    std::set<int> taken_;
};

}  // namespace

double Contraction::terms() const {
    return std::accumulate(extents.begin(), extents.begin() + reduced, 1.0, std::multiplies());
}

double Contraction::points() const {
    return std::accumulate(extents.begin() + reduced, extents.end(), 1.0, std::multiplies());
}

std::vector<Contraction> find_contractions(const StageGraph& graph, const Sizes& sizes,
                                           const std::vector<StageWork>& stages,
                                           const std::vector<Settled>& settled) {
    return Recogniser(graph, sizes, stages, settled).run();
}

bool is_outer_product(const Contraction& contraction, int along, int across) {
    const auto count = [&](bool first, bool second) {
        return std::ranges::count_if(contraction.factors, [&](const Factor& factor) {
            return factor.follows(along) == first && factor.follows(across) == second;
        });
    };
    return count(true, true) == 0 && count(true, false) > 0 && count(false, true) > 0;
}

}  // namespace tilewright::core
