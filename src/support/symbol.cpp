#include "support/symbol.h"

#include <unordered_map>

#include "support/mutex.h"

namespace tilewright::core {

Symbol::Symbol(std::string_view text) {
    // Most expression nodes have no name, and should not pay for the lock.
    static const auto* const nameless = new std::pair<const std::string, uint64_t>();
    if (text.empty()) {
        entry_ = nameless;
        return;
    }
    // Never destroyed: a user's static objects may hold symbols until the very end.
    static auto* const table = new std::unordered_map<std::string, uint64_t>();
    static Mutex mutex;
    const std::scoped_lock lock(mutex);
    entry_ = &*table->try_emplace(std::string(text), std::hash<std::string_view>()(text)).first;
}

Symbol NameSupply::fresh(std::string_view hint) {
    Symbol name(hint);
    int& number = taken_[name];
    while (number > 0 && taken_.contains(name)) name = Symbol(fmt::format("{}_{}", hint, ++number));
    reserve(name);
    number = std::max(number, 1);
    return name;
}

}  // namespace tilewright::core
