#include "codegen/c/prelude.h"

#include <ranges>

#include "codegen/c/listing.h"
#include "ir/range.h"
#include "support/error.h"
#include "support/symbol.h"

namespace tilewright::core {
namespace {

constexpr std::pair<std::string_view, std::string_view> helper_patterns[] = {
    {"at", "#define @(first) (*($T *)&(first))\n"},
    {"splat", "#define @(x) ((x) - ($T){0})\n"},
    {"select", "#define @(mask, a, b) (($T)((($S)(a) & (mask)) | (($S)(b) & ~(mask))))\n"},
    {"add", "#define @(a, b) (($T)(($U)(a) + ($U)(b)))\n"},
    {"sub", "#define @(a, b) (($T)(($U)(a) - ($U)(b)))\n"},
    {"mul", "#define @(a, b) (($T)(($U)(a) * ($U)(b)))\n"},
    {"convert", "#define @(x) __builtin_convertvector(x, $T)\n"},
    {"wide_vectors", R"(/* Without this, clang halves 512-bit vectors for some processors. */
#if defined(__clang__) && defined(__AVX512F__)
#define @ __attribute__((min_vector_width(512)))
#else
#define @
#endif
)"},
    {"thread_count", R"(static inline $I @(void) {
#ifdef _OPENMP
    extern int omp_get_max_threads(void);
    return omp_get_max_threads();
#else
    return 1;
#endif
}
)"},
    {"allocate", R"(/* Starts at a cache line. The byte before says where the block began. */
static inline void *@($I bytes) {
    unsigned char *block = (unsigned char *)__builtin_malloc((__SIZE_TYPE__)bytes + 64);
    if (!block) return block;
    const int skipped = 64 - (int)((__UINTPTR_TYPE__)block % 64);
    block[skipped - 1] = (unsigned char)skipped;
    return block + skipped;
}
)"},
    {"release", R"(static inline void @(void *memory) {
    unsigned char *first = (unsigned char *)memory;
    __builtin_free(first - first[-1]);
}
)"},
    {"report", R"(/* Tasks may fail together, and any one of their reports will do. */
static inline void @($I *slot, $I value) {
    __atomic_store_n(slot, value, __ATOMIC_RELAXED);
}
)"},
    {"from_f16", R"(static inline float @(unsigned short a) {
    union { unsigned bits; float real; } x = {(a & 0x7fffu) << 13};
    if (x.bits >= 0x0f800000) x.bits |= 0x7f800000;
    else if (x.bits >= 0x00800000) x.bits += 0x38000000;
    else x.real = (float)(a & 0x3ff) * 0x1p-24f;
    x.bits |= (a & 0x8000u) << 16;
    return x.real;
}
)"},
    {"from_bf16", R"(static inline float @(unsigned short a) {
    const union { unsigned bits; float real; } x = {(unsigned)a << 16};
    return x.real;
}
)"},
    {"to_small", R"(/* Rounds to a float of 16 bits, of which `fraction` follow the point. */
static inline unsigned short @(double a, int fraction) {
    union { double real; unsigned long long bits; } x = {a}, step;
    const int sign = (int)(x.bits >> 48) & 0x8000, infinity = 0x8000 - (1 << fraction);
    const int lowest = 2 - (1 << (14 - fraction));
    if (a != a) return (unsigned short)(sign | infinity | 1 << (fraction - 1));
    x.real = __builtin_fabs(a) < 0x1p128 ? __builtin_fabs(a) : 0x1p128;
    const int exponent = (int)(x.bits >> 52) - 1023 > lowest ? (int)(x.bits >> 52) - 1023 : lowest;
    /* The last bit of this sum is the result's. */
    step.bits = (unsigned long long)(exponent - fraction + 52 + 1023) << 52;
    x.real += step.real;
    const int bits = ((exponent - lowest) << fraction) + (int)(x.bits - step.bits);
    return (unsigned short)(sign | (bits < infinity ? bits : infinity));
}
)"},
};

struct OperationText {
    std::string_view name;
    std::string_view body;
};

/// `1u *` keeps narrow operands from being promoted to a signed type.
OperationText integer_operation(Op op, bool has_sign) {
    switch (op) {
    case Op::Add: return {"add", "return ($T)(($U)a + ($U)b);"};
    case Op::Sub: return {"sub", "return ($T)(($U)a - ($U)b);"};
    case Op::Mul: return {"mul", "return ($T)(1u * ($U)a * ($U)b);"};
    case Op::Div:
        return {"div", has_sign ? "if (b == 0) return 0;\n"
                                  "if (b == -1) return ($T)(0 - ($U)a);\n"
                                  "return a / b - (a % b >= 0 ? 0 : b > 0 ? 1 : -1);"
                                : "return b == 0 ? 0 : a / b;"};
    case Op::Mod:
        return {"mod", has_sign ? "if (b == 0 || b == -1) return 0;\n"
                                  "return a % b >= 0 ? a % b : b > 0 ? a % b + b : a % b - b;"
                                : "return b == 0 ? 0 : a % b;"};
    case Op::Shl:
        return {"shl", has_sign ? "if (b < 0) return a >> (b > -$B ? -b : $B - 1);\n"
                                  "return b < $B ? ($T)(1u * ($U)a << b) : 0;"
                                : "if (b < 0) return b > -$B ? a >> -b : 0;\n"
                                  "return b < $B ? ($T)(1u * a << b) : 0;"};
    case Op::Shr:
        return {"shr", has_sign ? "if (b < 0) return b > -$B ? ($T)(1u * ($U)a << -b) : 0;\n"
                                  "return a >> (b < $B ? b : $B - 1);"
                                : "if (b < 0) return b > -$B ? ($T)(1u * a << -b) : 0;\n"
                                  "return b < $B ? a >> b : 0;"};
    case Op::Abs: return {"abs", "return a < 0 ? ($U)(0 - ($U)a) : ($U)a;"};
    case Op::PopCount: return {"popcount", "return ($T)__builtin_popcountll(($U)a);"};
    case Op::LeadingZeros:
        return {"leading_zeros", "return ($T)(a ? __builtin_clzll(($U)a) - (64 - $B) : $B);"};
    case Op::TrailingZeros:
        return {"trailing_zeros", "return ($T)(a ? __builtin_ctzll(($U)a) : $B);"};
    default: bug("not an operation on integers");
    }
}

/// An index is an i64 to C.
Type as_c_sees(Type type) {
    return is_index(type) ? type.with_code(Type::Int) : type;
}

std::string suffix_of(Type type) {
    const std::string element = as_c_sees(type).element_of().to_string();
    return type.is_vector() ? fmt::format("{}x{}", element, type.lanes()) : element;
}

}  // namespace

std::string CPrelude::type(Type type) {
    if (type.is_vector()) {
        const std::string name = dialect_.prefix + suffix_of(type);
        define(name, fmt::format(
                         "typedef {} {} __attribute__((vector_size({}), aligned(1), may_alias));\n",
                         this->type(type.element_of()), name, type.bytes() * type.lanes()));
        return name;
    }
    if (type.is_bool()) return dialect_.has_headers ? "bool" : "_Bool";
    if (type.is_float() && !is_small_float(type)) return type.bits() == 32 ? "float" : "double";
    if (dialect_.has_headers)
        return fmt::format("{}int{}_t", is_signed(type) ? "" : "u", type.bits());
    switch (type.bits()) {
    case 8: return is_signed(type) ? "signed char" : "unsigned char";
    case 16: return is_signed(type) ? "short" : "unsigned short";
    case 32: return is_signed(type) ? "int" : "unsigned";
    default: return is_signed(type) ? "long" : "unsigned long";
    }
}

std::string CPrelude::loose_type(Type type) {
    if (type.bytes() == 1) return this->type(type.with_bits(8));
    const std::string name = dialect_.prefix + suffix_of(type);
    define(name, fmt::format("typedef {} {} __attribute__((aligned(1), may_alias));\n",
                             this->type(type), name));
    return name;
}

std::string CPrelude::operation(Op op, Type type) {
    constexpr std::string_view two = "$T a, $T b";
    if (op == Op::Min) return function("min", type, type, two, "return a < b ? a : b;");
    if (op == Op::Max) return function("max", type, type, two, "return a > b ? a : b;");
    const auto [name, body] = integer_operation(op, is_signed(type));
    if (op == Op::Abs) return function(name, type, type.with_code(Type::UInt), "$T a", body);
    if (op == Op::Shl || op == Op::Shr) return function(name, type, type, "$T a, $I b", body);
    return function(name, type, type, op >= Op::PopCount ? "$T a" : two, body);
}

std::string CPrelude::conversion(Op op, Type to, Type from) {
    if (op == Op::Reinterpret) {
        return function(
            fmt::format("{}_bits", suffix_of(to)), from, to, "$T a",
            fmt::format("const union {{ $T from; {} to; }} x = {{a}};\nreturn x.to;", type(to)));
    }
    if (is_small_float(from)) return helper(from.is_bfloat() ? "from_bf16" : "from_f16");
    const std::string name = fmt::format("{}_of", suffix_of(to));
    if (is_small_float(to)) {
        return function(name, from, to, "$T a",
                        fmt::format("return {}(a, {});", helper("to_small"), fraction_bits(to)));
    }
    // The largest integer may not be a float, but the power of two above it is.
    const Range limits = range_of(to);
    const char* sign = is_signed(to) ? "" : "u";
    const std::string most = fmt::format("{}{}", limits.hi, to.bits() < 32 ? "" : sign);
    const std::string top = fmt::format("{}.0{}", limits.hi + 1, from.bits() == 32 ? "f" : "");
    return function(name, from, to, "$T a",
                    is_signed(to) ? fmt::format("if (a >= {0}) return {1};\n"
                                                "return a > -{0} ? ({2})a : a == a ? -{1} - 1 : 0;",
                                                top, most, type(to))
                                  : fmt::format("return a >= {} ? {} : a > 0 ? ({})a : 0;", top,
                                                most, type(to)));
}

std::string CPrelude::helper(std::string_view name, Type type) {
    for (const auto& [known, pattern] : helper_patterns) {
        if (known == name) return instantiate(name, type, pattern);
    }
    bug("no such helper");
}

std::string CPrelude::function(std::string_view name, Type type, Type result,
                               std::string_view parameters, std::string_view body) {
    std::string pattern =
        fmt::format("static inline {} @({}) {{\n", this->type(result), parameters);
    for (const auto line : std::views::split(body, '\n'))
        pattern += fmt::format("    {}\n", std::string_view(line.begin(), line.end()));
    return instantiate(name, type, pattern + "}\n");
}

std::string CPrelude::instantiate(std::string_view name, Type type, std::string_view pattern) {
    std::string whole = dialect_.prefix + std::string(name);
    if (type != Type() && type != index_type) whole += '_' + suffix_of(type);
    if (defined_.contains(whole)) return whole;
    std::string text;
    for (size_t at = 0; at < pattern.size(); ++at) {
        if (pattern[at] != '$') {
            text += pattern[at] == '@' ? whole : std::string(1, pattern[at]);
            continue;
        }
        switch (pattern[++at]) {
        case 'T': text += this->type(type); break;
        case 'U': text += this->type(type.with_code(Type::UInt)); break;
        case 'S': text += this->type(type.with_code(Type::Int)); break;
        case 'I': text += this->type(index_type); break;
        default: text += std::to_string(type.bits());
        }
    }
    define(whole, std::move(text));
    return whole;
}

void CPrelude::define(const std::string& name, std::string text) {
    if (defined_.insert(name).second) definitions_.emplace_back(name, std::move(text));
}

std::vector<std::string> CPrelude::needed_by(std::string_view text) const {
    std::set<std::string> used;
    const auto note = [&](std::string_view code) {
        for (std::string& name : c_identifiers(code)) used.insert(std::move(name));
    };
    note(text);
    std::vector<std::string> needed;
    for (const auto& [name, definition] : std::views::reverse(definitions_)) {
        if (!used.contains(name)) continue;
        note(definition);
        needed.push_back(definition);
    }
    std::ranges::reverse(needed);
    return needed;
}

}  // namespace tilewright::core
