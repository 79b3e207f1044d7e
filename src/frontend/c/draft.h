// What reading a region's statements gives, before its arrays have shapes and its assumptions are
// known.
#pragma once

#include "frontend/c/spelling.h"
#include "frontend/c/usage.h"
#include "ir/stmt.h"
#include "polyhedral/integer_set.h"

namespace tilewright::core::nests {

/// Thrown at what keeps statements from being an affine region.
struct Refusal : std::exception {
    Refusal(const Syntax& at, std::string why)
        : offset(at.begin), line(at.line), reason(std::move(why)) {}

    size_t offset;
    int line;
    std::string reason;
};

template <typename... Args>
[[noreturn]] void refuse(const Syntax& at, fmt::format_string<Args...> reason, Args&&... args) {
    throw Refusal(at, fmt::format(reason, std::forward<Args>(args)...));
}

/// Parameters of 64 bits are assumed to be no larger, so that sums of their multiples fit an index.
constexpr int64_t largest_parameter = int64_t{1} << 40;

/// The values that some loops' variables and the parameters take together.
struct Domain {
    IntegerSet points = {};
    std::vector<Expr> iterators = {};

    /// The parameters at which `condition` holds at some point.
    IntegerSet where(const Expr& condition) const {
        return (points & condition).without(iterators);
    }
    IntegerSet reached() const { return points.without(iterators); }
};

/// An array or a scalar in memory.
struct Object {
    Symbol name;
    /// A C expression for the scalar or the array, or a pointer into the array.
    std::string text;
    /// That of `text`.
    CType type;
    /// Set if `text` is just this.
    const Variable* variable = nullptr;
    /// A C condition without which `text` must not be evaluated. It may be empty.
    std::string guard = {};
    /// Whether the region defines it.
    bool is_local = false;
    /// A struct counts as a row of such elements.
    CType element = {};
    /// As a `RegionArray` has them.
    std::vector<Expr> extents = {};
    /// The elements from the start of `text` to coordinates of 0. It may be missing.
    Expr origin = {};

    /// Whether it is a variable, and not what one points to.
    bool is_named() const { return variable != nullptr && type.kind != CType::pointer; }
    bool is_private() const { return is_named() && !variable->is_exposed; }
};

struct Access {
    Object* object;
    /// Innermost first. The last may hold products until the object has its shape.
    std::vector<Expr> coordinates;
    Domain domain;
    bool writes;
    /// How many tests of data decide whether it happens.
    int doubt;
    const Syntax* at;
};

/// An index that stands for C's value only within `range`.
struct Fit {
    Expr value;
    Range range;
    Domain domain;
    const Syntax* at;
};

/// Memory that is read only once, where the region starts.
struct Reading {
    /// A C expression.
    std::string text;
    int64_t bytes;
    bool is_named;
    std::string guard;
};

struct Draft {
    /// Each read and write in it is a `Call` whose `bits` is its place in `accesses`.
    Stmt body;
    std::deque<Object> objects;
    std::vector<Access> accesses;
    std::vector<Fit> fits;
    std::vector<Reading> readings;
    /// The parameters at which all that has a guard is evaluated.
    IntegerSet evaluated;
    /// Expressions that the reader made, to which others here may point.
    std::deque<Syntax> rewritten;

    NameSupply names;
    std::vector<Expr> parameters;
    /// Of the parameters and the other variables.
    Spellings values;

    /// A variable that holds the C expression `text` where the region starts.
    Expr add_value(std::string_view hint, Type type, const std::string& text);
    /// The same as an index. `type` is that of `text`.
    Expr add_parameter(std::string_view hint, Type type, const std::string& text);
    /// What the parameters' ranges say.
    IntegerSet known() const;
    /// The parameters at which a quasi-affine `fit` fails.
    static IntegerSet violations(const Fit& fit);
};

/// The C expression `text`, or 0 where `guard` fails. The guard may be empty.
inline std::string guarded(const std::string& guard, const std::string& text) {
    return guard.empty() ? text : fmt::format("({} ? {} : 0)", guard, text);
}

/// `parts` in order, with their blocks opened and the empty ones left out.
Stmt sequence(const std::vector<Stmt>& parts);

/// `region` is part of `function`.
Draft read_draft(Statements region, const Function& function);

}  // namespace tilewright::core::nests
