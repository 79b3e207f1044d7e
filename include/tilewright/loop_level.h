#pragma once

#include "tilewright/rdom.h"

namespace tilewright {

class Func;

namespace detail {
struct LevelState;
}

/// A place to compute or store a stage. Copies are the same place, and a directive that names one
/// means wherever it is when the pipeline compiles.
class LoopLevel {
public:
    /// Undefined, until it is `set`.
    LoopLevel();
    /// `stage_index` is 0 for the pure definition, `i + 1` for `update(i)`, and -1 for any.
    LoopLevel(const Func& func, const VarOrRVar& loop, int stage_index = -1);
    static LoopLevel root();
    static LoopLevel inlined();

    /// Moves this place, and its copies, to where `other` is now.
    void set(const LoopLevel& other);
    /// Changes nothing: a LoopLevel can always be inspected.
    LoopLevel& lock() { return *this; }

    bool defined() const;
    bool is_root() const;
    bool is_inlined() const;

    // These need a loop.
    std::string func() const;
    VarOrRVar var() const;
    int stage_index() const;

    std::string to_string() const;
    bool operator==(const LoopLevel& other) const;
    bool operator!=(const LoopLevel& other) const { return !(*this == other); }

private:
    friend struct detail::Access;
    std::shared_ptr<detail::LevelState> state_;
};

std::ostream& operator<<(std::ostream& out, const LoopLevel& level);

}  // namespace tilewright
