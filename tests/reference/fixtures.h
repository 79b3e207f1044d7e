#pragma once

#include <vector>

#include "program/program.h"

namespace tilewright::core {

/// A dense array that owns its elements. `dims` may be changed before `buffer` is called.
template <typename T>
struct Grid {
    std::vector<T> values;
    std::vector<tw_dimension> dims;
    tw_buffer view = {};

    explicit Grid(const std::vector<int>& extents, std::vector<T> elements = {})
        : values(std::move(elements)) {
        int stride = 1;
        for (const int extent : extents) {
            dims.push_back({0, extent, stride, 0});
            stride *= extent;
        }
        values.resize(std::max(stride, 1));
    }

    /// `origin` is the index of the element at the minimum of every dimension.
    const tw_buffer* buffer(int origin = 0) {
        view.host = reinterpret_cast<uint8_t*>(values.data() + origin);
        view.type = {type_of<T>().code(), 8 * sizeof(T), 1};
        view.dimensions = static_cast<int>(dims.size());
        view.dim = dims.data();
        return &view;
    }
};

inline Array array_of(std::string_view name, Type type, int rank) {
    std::vector<Symbol> axes = {Symbol("x"), Symbol("y")};
    axes.resize(rank);
    return {Symbol(name), type, axes, std::vector<std::optional<Estimate>>(rank), {"test.tw", 7}};
}

inline Stage stage_of(std::string_view name, int rank, const Expr& value) {
    return {array_of(name, value->type, rank), value};
}

inline Expr read(const Array& array, std::vector<Expr> coordinates) {
    return named(Op::Call, array.type, array.name, std::move(coordinates));
}

/// The last stage is the output.
inline Program program_of(std::vector<Array> inputs, std::vector<Stage> stages) {
    stages.back().is_output = true;
    return {std::move(inputs), {}, std::move(stages)};
}

}  // namespace tilewright::core
