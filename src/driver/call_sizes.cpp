#include "driver/call_sizes.h"

#include <fmt/format.h>

#include <algorithm>

#include "ir/simplify.h"
#include "runtime/buffers.h"

namespace tilewright::core {
namespace {

std::optional<GuessedRegion> from_inputs(const Program& program, int rank,
                                         const InputRegions& regions) {
    for (const int highest : {rank, max_rank}) {
        for (size_t i = 0; i < regions.size(); ++i) {
            const Array& input = program.inputs[i];
            if (!regions[i] || input.rank() < rank || input.rank() > highest) continue;
            Region region = *regions[i];
            region.mins.resize(rank);
            region.sizes.resize(rank);
            return GuessedRegion{region, fmt::format("input `{}`", input.name)};
        }
    }
    return std::nullopt;
}

/// Where constraints give every extent as a constant.
std::optional<Region> constrained_region(const Array& array) {
    Region region = from_zero(std::vector<int>(array.rank(), -1));
    for (const ShapeConstraint& fact : array.constraints) {
        if (fact.field == Op::InputStride || !is_const(fact.value)) continue;
        (fact.field == Op::InputMin ? region.mins : region.sizes)[fact.dimension] =
            static_cast<int>(fact.value->value().as_int());
    }
    return std::ranges::count(region.sizes, -1) == 0 ? std::optional(region) : std::nullopt;
}

std::optional<GuessedRegion> guess_all_axes(const Program& program, const Stage& output,
                                            InputRegions inputs) {
    if (const auto region = constrained_region(output)) return GuessedRegion{*region, ""};
    if (auto found = from_inputs(program, output.rank(), inputs)) return found;
    if (const auto region = estimated_region(output))
        return GuessedRegion{*region, "its estimates"};
    // A benchmark makes up the inputs that it is not given.
    for (size_t i = 0; i < inputs.size(); ++i) {
        if (!inputs[i]) inputs[i] = estimated_region(program.inputs[i]);
    }
    return from_inputs(program, output.rank(), inputs);
}

}  // namespace

Region from_zero(const std::vector<int>& sizes) {
    return {std::vector<int>(sizes.size()), sizes};
}

std::optional<Region> estimated_region(const Array& array, const Region& fallback) {
    Region region;
    for (size_t d = 0; d < array.axes.size(); ++d) {
        if (array.estimates[d]) {
            region.add_axis(*array.estimates[d]);
        } else if (d < fallback.sizes.size()) {
            region.add_axis({fallback.mins[d], fallback.sizes[d]});
        } else {
            return std::nullopt;
        }
    }
    return region;
}

bool follows_updates(const Stage& output, int d) {
    return !uses(output.value, output.axes[d]) &&
           std::ranges::any_of(output.updates,
                               [&](const Update& update) { return !output.is_pure(update, d); });
}

std::optional<GuessedRegion> guess_region(const Program& program, const Stage& output,
                                          const InputRegions& inputs) {
    GuessedRegion guess;
    for (int d = 0; d < output.rank(); ++d) {
        if (follows_updates(output, d)) {
            guess.region.add_axis(output.estimates[d].value_or(Estimate{0, 1}));
            continue;
        }
        const auto whole = guess_all_axes(program, output, inputs);
        if (!whole) return std::nullopt;
        guess.region.add_axis({whole->region.mins[d], whole->region.sizes[d]});
        guess.origin = whole->origin;
    }
    return guess;
}

Region region_of(std::span<const tw_dimension> shape) {
    Region region;
    for (const tw_dimension& dim : shape) region.add_axis({dim.min, dim.extent});
    return region;
}

bool constrains_stride(const Array& array, std::optional<int> d) {
    return std::ranges::any_of(array.constraints, [&](const ShapeConstraint& constraint) {
        return constraint.field == Op::InputStride && constraint.value &&
               constraint.dimension == d.value_or(constraint.dimension);
    });
}

std::optional<std::vector<tw_dimension>> lay_out_region(const Array& array, const Region& region,
                                                        std::span<const tw_dimension> needed) {
    std::vector<int64_t> wanted;
    for (int d = 0; d < array.rank(); ++d) {
        const bool is_fixed = !needed.empty() && constrains_stride(array, d);
        wanted.insert(wanted.end(),
                      {region.mins[d], region.sizes[d], is_fixed ? needed[d].stride : 0});
    }
    std::vector<tw_dimension> shape(array.rank());
    if (!runtime::lay_out(shape, wanted.data())) return std::nullopt;
    return shape;
}

Sizes actual_sizes(Program program, const Arguments& arguments) {
    for (Array& input : program.inputs) std::ranges::fill(input.estimates, std::nullopt);
    for (Stage& stage : program.stages) std::ranges::fill(stage.estimates, std::nullopt);
    for (Parameter& parameter : program.parameters) parameter.estimate.reset();
    return expected_sizes(program, &arguments);
}

Rewriter evaluator(const ExprMap& values) {
    return Rewriter([&values](const Expr& e, std::vector<Expr> args) {
        const auto known = values.find(e);
        if (known != values.end()) return known->second;
        return args.empty() ? e : rebuild(e, std::move(args));
    });
}

std::vector<std::vector<double>> steps_of_definitions(const StageGraph& graph, const Sizes& sizes) {
    const std::vector<std::vector<double>> extents = expected_extents(graph, sizes);
    std::vector<std::vector<double>> steps(graph.size());
    for (int id = graph.first_stage(); id < graph.size(); ++id) {
        for (int i = 0; i < graph[id].definitions(); ++i) {
            const Definition& definition = graph[id].definition(i);
            double points = points_in(expected_domain(definition, sizes));
            for (size_t d = 0; d < extents[id].size(); ++d) {
                if (i == 0 || definition.pure_axes[d]) points *= extents[id][d];
            }
            steps[id].push_back(points);
        }
    }
    return steps;
}

}  // namespace tilewright::core
