// What tells apart the calls that need different code.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "autoschedule/sizes.h"

namespace tilewright::core {

/// The inputs, and then the outputs.
std::vector<const tw_buffer*> buffers_of(const Arguments& arguments);

inline bool is_same_dimension(const tw_dimension& a, const tw_dimension& b) {
    return a.min == b.min && a.extent == b.extent && a.stride == b.stride;
}

/// The strides that are constants in the code, for each buffer. See `LoweringOptions`.
struct KnownStrides {
    std::vector<std::optional<int>> inner;
    std::vector<std::map<int, int>> outer;

    bool operator==(const KnownStrides&) const = default;
};

KnownStrides known_strides(const Arguments& arguments);
KnownStrides known_strides(const Sizes& sizes);

/// The sizes that an automatic schedule was chosen from, where no estimate gave them. The default
/// one suits every call.
class PlannedSizes {
public:
    PlannedSizes() = default;
    /// `sizes` are for `arguments`, which may be null. See `Plan::is_tailored`.
    PlannedSizes(const Program& program, const Sizes& sizes, const Arguments* arguments,
                 bool is_tailored);

    bool follows_arguments() const { return !buffers_.empty() || !parameters_.empty(); }
    /// Whether the schedule is still a good one or, with `is_lenient`, at least a fair one.
    bool suit(const Arguments& arguments, bool is_lenient) const;

private:
    /// By position among the buffers, and among the parameters.
    std::map<size_t, std::vector<tw_dimension>> buffers_;
    std::map<size_t, double> parameters_;
    double extent_tolerance_ = 1;
};

}  // namespace tilewright::core
