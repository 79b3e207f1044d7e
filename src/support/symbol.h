#pragma once

#include <fmt/format.h>

#include <compare>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <unordered_map>

namespace tilewright::core {

/// An interned name: equal text is an equal pointer. The default symbol is empty.
class Symbol {
public:
    Symbol() : Symbol(std::string_view()) {}
    explicit Symbol(std::string_view text);

    const std::string& str() const { return entry_->first; }
    /// Depends on the text alone, so that nothing ordered by it varies between runs.
    uint64_t hash() const { return entry_->second; }
    bool empty() const { return str().empty(); }

    bool operator==(const Symbol&) const = default;
    std::strong_ordering operator<=>(const Symbol& other) const { return str() <=> other.str(); }

private:
    const std::pair<const std::string, uint64_t>* entry_;
};

}  // namespace tilewright::core

template <>
struct std::hash<tilewright::core::Symbol> {
    size_t operator()(tilewright::core::Symbol symbol) const noexcept { return symbol.hash(); }
};

template <>
struct fmt::formatter<tilewright::core::Symbol> : fmt::formatter<fmt::string_view> {
    auto format(tilewright::core::Symbol symbol, fmt::format_context& context) const {
        return fmt::formatter<fmt::string_view>::format(symbol.str(), context);
    }
};

namespace tilewright::core {

/// Hands out names that differ from all that it has seen.
class NameSupply {
public:
    void reserve(Symbol name) { taken_.try_emplace(name, 1); }
    /// `hint` itself if that is free, else `hint` with a number.
    Symbol fresh(std::string_view hint);

private:
    /// The last number tried after each name.
    std::unordered_map<Symbol, int> taken_;
};

}  // namespace tilewright::core
