#include "frontend/api/state.h"

#include <algorithm>
#include <atomic>
#include <iterator>
#include <unordered_set>

#include "frontend/api/pipeline_cache.h"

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
    std::mutex mutex_;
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

std::vector<const Entity*> reachable_entities(const Owner& root) {
    std::vector<const Entity*> entities;
    std::unordered_set<const Owner*> seen;
    std::vector<const Owner*> pending = {&root};
    while (!pending.empty()) {
        const Owner* owner = pending.back();
        pending.pop_back();
        if (!seen.insert(owner).second) continue;
        if (const auto* entity = dynamic_cast<const Entity*>(owner)) entities.push_back(entity);
        for (const auto& next : owner->kept) pending.push_back(next.get());
    }
    std::ranges::sort(entities, {}, &Entity::serial);
    return entities;
}

}  // namespace tilewright::detail
