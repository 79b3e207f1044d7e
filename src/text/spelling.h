// The words and signs of `.tw`, which the parser and the printer share.
#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ir/loop_kind.h"
#include "program/boundary.h"
#include "schedule/directive.h"

namespace tilewright::core {

template <typename T>
struct Keyword {
    std::string_view text;
    T meaning;
};

constexpr Keyword<Type> type_words[] = {
    {"bool", Bool()},     {"u8", UInt(8)},    {"u16", UInt(16)},  {"u32", UInt(32)},
    {"u64", UInt(64)},    {"i8", Int(8)},     {"i16", Int(16)},   {"i32", Int(32)},
    {"i64", Int(64)},     {"f32", Float(32)}, {"f64", Float(64)}, {"f16", Float(16)},
    {"bf16", BFloat(16)},
};

constexpr Keyword<Boundary> boundary_words[] = {
    {"repeat_edge", Boundary::repeat_edge},
    {"constant_exterior", Boundary::constant_exterior},
    {"repeat_image", Boundary::repeat_image},
    {"mirror_image", Boundary::mirror_image},
    {"mirror_interior", Boundary::mirror_interior},
};

constexpr Keyword<TailStrategy> tail_words[] = {
    {"Auto", TailStrategy::Auto},
    {"RoundUp", TailStrategy::RoundUp},
    {"GuardWithIf", TailStrategy::GuardWithIf},
    {"ShiftInwards", TailStrategy::ShiftInwards},
    {"Predicate", TailStrategy::Predicate},
    {"PredicateLoads", TailStrategy::PredicateLoads},
    {"PredicateStores", TailStrategy::PredicateStores},
    {"ShiftInwardsAndBlend", TailStrategy::ShiftInwardsAndBlend},
    {"RoundUpAndBlend", TailStrategy::RoundUpAndBlend},
};

constexpr Keyword<Partition> partition_words[] = {
    {"Auto", Partition::Auto},
    {"Never", Partition::Never},
    {"Always", Partition::Always},
};

constexpr Keyword<MemoryType> memory_words[] = {
    {"Auto", MemoryType::Auto},
    {"Heap", MemoryType::Heap},
    {"Stack", MemoryType::Stack},
    {"Register", MemoryType::Register},
    {"GPUShared", MemoryType::GPUShared},
    {"GPUTexture", MemoryType::GPUTexture},
    {"LockedCache", MemoryType::LockedCache},
    {"VTCM", MemoryType::VTCM},
    {"AMXTile", MemoryType::AMXTile},
};

constexpr Keyword<LoopAlignStrategy> alignment_words[] = {
    {"AlignStart", LoopAlignStrategy::AlignStart},
    {"AlignEnd", LoopAlignStrategy::AlignEnd},
    {"NoAlign", LoopAlignStrategy::NoAlign},
    {"Auto", LoopAlignStrategy::Auto},
};

constexpr Keyword<SizeAxis::Kind> size_words[] = {
    {"fold_storage", SizeAxis::fold_storage},   {"align_storage", SizeAxis::align_storage},
    {"bound_storage", SizeAxis::bound_storage}, {"bound_extent", SizeAxis::bound_extent},
    {"align_bounds", SizeAxis::align_bounds},   {"align_extent", SizeAxis::align_extent},
};

constexpr Keyword<Op> shape_words[] = {
    {"min", Op::InputMin},
    {"extent", Op::InputExtent},
    {"stride", Op::InputStride},
};

constexpr Keyword<LoopKind> mark_words[] = {
    {"serial", LoopKind::serial},
    {"parallel", LoopKind::parallel},
    {"vectorize", LoopKind::vector},
    {"unroll", LoopKind::unrolled},
};

/// How tightly each binary operator binds, as in C.
constexpr Keyword<int> precedences[] = {
    {"||", 1}, {"&&", 2}, {"|", 3},  {"^", 4},  {"&", 5},  {"==", 6},
    {"!=", 6}, {"<", 7},  {"<=", 7}, {">", 7},  {">=", 7}, {"<<", 8},
    {">>", 8}, {"+", 9},  {"-", 9},  {"*", 10}, {"/", 10}, {"%", 10},
};
constexpr int unary_precedence = 11;

/// Comparisons do not chain: `0 < x < 9` would not mean what it seems to.
constexpr bool is_comparison(int precedence) {
    return precedence == 6 || precedence == 7;
}

template <typename T, size_t N>
std::optional<T> meaning_of(const Keyword<T> (&words)[N], std::string_view text) {
    const auto* found = std::ranges::find(words, text, &Keyword<T>::text);
    return found == std::end(words) ? std::nullopt : std::optional(found->meaning);
}

template <typename T, size_t N>
std::string_view word_for(const Keyword<T> (&words)[N], T meaning) {
    return std::ranges::find(words, meaning, &Keyword<T>::meaning)->text;
}

template <typename T, size_t N>
std::vector<std::string> all_words(const Keyword<T> (&words)[N]) {
    std::vector<std::string> texts;
    for (const Keyword<T>& word : words) texts.emplace_back(word.text);
    return texts;
}

bool is_effect_word(std::string_view word);
bool is_random_word(std::string_view word);
/// Whether the language gives `word(...)` a meaning.
bool is_function_word(std::string_view word);

/// `name` as a program writes it: in backticks, unless it is a word that the language leaves free.
std::string spell(Symbol name);
/// The same for a variable or a loop, which may also be two words, as in `r.x`.
std::string spell_variable(Symbol name);

/// A further line for an error: the choice that is nearest to `wrong`, or else the list of choices.
std::string suggest(std::string_view wrong, std::vector<std::string> choices);

}  // namespace tilewright::core
