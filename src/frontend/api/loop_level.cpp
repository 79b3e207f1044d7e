#include "tilewright/loop_level.h"

#include <ostream>

#include "frontend/api/state.h"
#include "support/error.h"

namespace tilewright {
namespace {

using detail::LevelState;

const LevelState& loop_state(const LoopLevel& level) {
    const LevelState& state = *detail::Access::state(level);
    if (state.kind == LevelState::loop) return state;
    core::fail({}, "the LoopLevel `{}` is not a loop of a Func", level.to_string());
}

}  // namespace

LoopLevel::LoopLevel() : state_(std::make_shared<LevelState>()) {}

LoopLevel::LoopLevel(const Func& func, const VarOrRVar& loop, int stage_index) : LoopLevel() {
    *state_ = {
        LevelState::loop, {detail::Access::state(func)}, loop.name(), loop.is_rvar, stage_index};
}

LoopLevel LoopLevel::root() {
    LoopLevel level;
    level.state_->kind = LevelState::root;
    return level;
}

LoopLevel LoopLevel::inlined() {
    LoopLevel level;
    level.state_->kind = LevelState::inlined;
    return level;
}

void LoopLevel::set(const LoopLevel& other) {
    const uint64_t revision = state_->revision;
    *state_ = *other.state_;
    state_->revision = revision + 1;
}

bool LoopLevel::defined() const {
    return state_->kind != LevelState::undefined;
}

bool LoopLevel::is_root() const {
    return state_->kind == LevelState::root;
}

bool LoopLevel::is_inlined() const {
    return state_->kind == LevelState::inlined;
}

std::string LoopLevel::func() const {
    return loop_state(*this).func.label;
}

VarOrRVar LoopLevel::var() const {
    return {loop_state(*this).var, state_->is_rvar};
}

int LoopLevel::stage_index() const {
    return loop_state(*this).definition;
}

std::string LoopLevel::to_string() const {
    if (!defined()) return "undefined";
    if (state_->kind != LevelState::loop) return is_root() ? "root" : "inlined";
    if (state_->definition < 0) return fmt::format("{}.{}", state_->func.label, state_->var);
    return fmt::format("{}.s{}.{}", state_->func.label, state_->definition, state_->var);
}

bool LoopLevel::operator==(const LoopLevel& other) const {
    return to_string() == other.to_string() &&
           state_->func.array.lock() == other.state_->func.array.lock();
}

std::ostream& operator<<(std::ostream& out, const LoopLevel& level) {
    return out << level.to_string();
}

}  // namespace tilewright
