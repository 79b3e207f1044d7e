#include "reference/coordinates.h"

#include <fmt/format.h>

namespace tilewright::core {
namespace {

/// Coordinates wrap, so one below the minimum is very far above it.
int64_t distance_from_min(const tw_dimension& dimension, int32_t coordinate) {
    return static_cast<uint32_t>(coordinate) - static_cast<uint32_t>(dimension.min);
}

/// Moves to the next point, unless this is the last.
bool advance(const tw_buffer& buffer, Point& point) {
    for (int d = 0; d < buffer.dimensions; ++d) {
        point[d] = static_cast<int32_t>(int64_t{point[d]} + 1);
        if (distance_from_min(buffer.dim[d], point[d]) < buffer.dim[d].extent) return true;
        point[d] = buffer.dim[d].min;
    }
    return false;
}

}  // namespace

std::string to_string(const Point& point, int rank) {
    return fmt::format("({})", fmt::join(point.begin(), point.begin() + rank, ", "));
}

bool contains(const tw_buffer& buffer, const Point& point) {
    for (int d = 0; d < buffer.dimensions; ++d) {
        if (distance_from_min(buffer.dim[d], point[d]) >= buffer.dim[d].extent) return false;
    }
    return true;
}

uint8_t* element_at(const tw_buffer& buffer, const Point& point) {
    int64_t index = 0;
    for (int d = 0; d < buffer.dimensions; ++d) {
        index += distance_from_min(buffer.dim[d], point[d]) * buffer.dim[d].stride;
    }
    return buffer.host + (index * element_type(buffer).bytes());
}

Type element_type(const tw_buffer& buffer) {
    return {static_cast<Type::Code>(buffer.type.code), buffer.type.bits};
}

void for_each_point(const tw_buffer& buffer, const std::function<bool(const Point&)>& visit) {
    Point point{};
    for (int d = 0; d < buffer.dimensions; ++d) point[d] = buffer.dim[d].min;
    bool more = contains(buffer, point);
    while (more) more = visit(point) && advance(buffer, point);
}

}  // namespace tilewright::core
