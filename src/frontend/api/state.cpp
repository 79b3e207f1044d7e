#include "frontend/api/state.h"

#include <algorithm>
#include <atomic>
#include <iterator>
#include <unordered_set>

#include "frontend/api/pipeline_cache.h"
#include "runtime/kept.h"

namespace tilewright::detail {
namespace {

/// Symbols are never freed, so ids are reused: a loop that builds pipelines does not grow.
class IdPool {
public:
    int take() {
        const std::scoped_lock lock(mutex_);
        if (free_.empty()) return ++count_;
        const int id = free_.back();
        free_.pop_back();
        return id;
    }
    void give_back(int id) {
        const std::scoped_lock lock(mutex_);
        free_.push_back(id);
    }

private:
    core::Mutex mutex_;
    std::vector<int> free_;
    int count_ = 0;
};

IdPool& ids() {
    // Never destroyed: a user's static objects may hold entities until the very end.
    static auto* const pool = new IdPool();
    return *pool;
}

}  // namespace

Owner::~Owner() {
    // The outermost destructor on this thread releases what the inner ones hand to it.
    thread_local Owner* outermost = nullptr;
    if (outermost) {
        std::ranges::move(kept, std::back_inserter(outermost->kept));
        return;
    }
    outermost = this;
    while (!kept.empty()) {
        const std::shared_ptr<const Owner> last = std::move(kept.back());
        kept.pop_back();
    }
    outermost = nullptr;
}

Entity::Entity(const std::string& given_name, const std::string& hint, SourceLocation place)
    : name(given_name.empty() ? hint : given_name),
      is_named(!given_name.empty()),
      id(ids().take()),
      symbol(fmt::format("{}${}", name, id)),
      where(std::move(place)),
      serial(next_serial()) {}

Entity::~Entity() {
    ids().give_back(id);
}

FuncState::FuncState(const std::string& given_name, const std::string& hint,
                     const SourceLocation& place)
    : ArrayState(given_name, hint, place), cache(std::make_shared<PipelineCache>()) {}

uint64_t next_serial() {
    static std::atomic<uint64_t> count = 0;
    return ++count;
}

std::vector<const Entity*> reachable_entities(std::vector<const Owner*> roots) {
    std::vector<const Entity*> entities;
    std::unordered_set<const Owner*> seen;
    while (!roots.empty()) {
        const Owner* owner = roots.back();
        roots.pop_back();
        if (!seen.insert(owner).second) continue;
        if (const auto* entity = dynamic_cast<const Entity*>(owner)) entities.push_back(entity);
        for (const auto& next : owner->kept) roots.push_back(next.get());
    }
    std::ranges::sort(entities, {}, &Entity::serial);
    return entities;
}

std::vector<std::shared_ptr<const Entity>> mentioned_entities(std::span<const Operand> operands) {
    std::vector<std::shared_ptr<const Entity>> entities;
    std::unordered_set<const Owner*> seen;
    std::vector<const Owner*> pending;
    for (const Operand& operand : operands) {
        if (operand.expr().defined()) pending.push_back(Access::state(operand.expr()).get());
    }
    while (!pending.empty()) {
        const Owner* owner = pending.back();
        pending.pop_back();
        for (const auto& next : owner->kept) {
            if (!seen.insert(next.get()).second) continue;
            auto entity = std::dynamic_pointer_cast<const Entity>(next);
            // What an RDom's bounds and conditions mention comes with it.
            if (!entity || dynamic_cast<const DomainState*>(next.get()))
                pending.push_back(next.get());
            if (entity) entities.push_back(std::move(entity));
        }
    }
    return entities;
}

void keep(Entity& owner, std::span<const Operand> operands) {
    // No Func reads one that reads it, and the walk from a Func may be long.
    const bool may_cycle = dynamic_cast<InputState*>(&owner) || dynamic_cast<ParamState*>(&owner);
    for (auto& entity : mentioned_entities(operands)) {
        if (entity.get() == &owner || dynamic_cast<const DomainState*>(entity.get())) continue;
        if (may_cycle && std::ranges::count(reachable_entities({entity.get()}), &owner)) continue;
        owner.kept.push_back(std::move(entity));
    }
}

ArrayRef::ArrayRef(const std::shared_ptr<const ArrayState>& named)
    : array(named), label(named->label()) {}

Buffer<> InputState::buffer() const {
    const std::scoped_lock lock(mutex_);
    return buffer_;
}

void InputState::set_buffer(Buffer<> next) const {
    // The old buffer's owner is released outside the lock.
    const std::scoped_lock lock(mutex_);
    std::swap(buffer_, next);
    edition_ = runtime::new_edition();
}

ArrayState::~ArrayState() = default;

ArrayState& ArrayState::root() {
    return origin ? origin->root() : *this;
}

const ArrayState& ArrayState::root() const {
    return origin ? origin->root() : *this;
}

}  // namespace tilewright::detail
