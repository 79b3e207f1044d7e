// Turns statements into a `Draft`. The work is divided among the files read_*.cpp.
#pragma once

#include <utility>

#include "frontend/c/draft.h"
#include "support/scoped.h"

namespace tilewright::core::nests {

/// An exact integer that equals C's value modulo the size of its type, provided that all its `fits`
/// hold. Sums and products keep that true, so only their uses need to fit. It may be a bool too.
struct Index {
    Expr value;
    std::vector<Fit> fits = {};
};

/// An element or a row of an object, or a pointer to one.
struct Place {
    Object* object = nullptr;
    /// Outermost first.
    std::vector<Expr> subscripts = {};
};

class Reader {
public:
    Reader(Statements region, const Function& function);
    Draft finish() &&;

private:
    /// What is known of the variables that the region changes.
    struct Bindings {
        std::map<const Variable*, Index> indices;
        std::map<const Variable*, Place> pointers;
    };

    struct Header {
        const Variable* counter = nullptr;
        int64_t stride = 0;
        /// For `i-- > 0`.
        bool steps_in_test = false;
    };

    // read_statements.cpp
    Stmt statements(Statements list, bool ends_iteration);
    Stmt statement(const Syntax& s, bool ends_iteration = false);
    Stmt in_cases(const Syntax& e, const std::function<Stmt()>& read);
    Expr undecided_guard(const Syntax& e);
    Stmt choice(const Syntax& test, const std::function<Stmt()>& then,
                const std::function<Stmt()>& otherwise);
    Stmt affine_choice(const Expr& condition, const std::function<Stmt()>& then,
                       const std::function<Stmt()>& otherwise);
    Stmt data_choice(const Syntax& test, const std::function<Stmt()>& then,
                     const std::function<Stmt()>& otherwise);
    Stmt definition(const Syntax& s);
    Stmt effect(const Syntax& e);
    Stmt assign(const Syntax& at, const Variable* variable, const Syntax& source);
    Stmt store(const Syntax& at, const Place& target, const Expr& value);
    void forget(const std::set<const Variable*>& variables);
    bool is_dead(const Variable& variable) const;

    // read_loops.cpp
    Stmt loop(const Syntax& s);
    Header header_of(const Syntax& s);
    Expr last_iteration(const Syntax& test, const Expr& var, const Expr& first, Index& holds,
                        Expr& guard);

    // read_indices.cpp
    Index index(const Syntax& e);
    Index structured_index(const Syntax& e);
    Index index_operation(const Syntax& e);
    Index quotient(const Syntax& e, const Index& dividend, int64_t divisor);
    /// C's value itself.
    Index exact(Index index, const Syntax& e) const;
    Index affine_index(const Syntax& e);
    Index condition(const Syntax& e);
    Index structured_condition(const Syntax& e);
    std::optional<Index> try_index(const Syntax& e);
    std::optional<Index> try_condition(const Syntax& e);
    Expr assume(const Index& index);
    Domain narrowed(const Expr& condition) const;

    // read_places.cpp
    bool is_invariant(const Syntax& e) const;
    std::string guard_for(const Syntax& e);
    Expr invariant(const Syntax& e, bool is_index, bool is_test = false);
    void note_readings(const Syntax& e, const std::string& guard);
    Object& object_for(const Variable& variable, const Syntax& at);
    Object& object_for(const Syntax& e, bool is_loaded);
    std::vector<Expr> extents_of(const Object& object);
    Place place(const Syntax& e);
    Place member_place(const Syntax& e);
    Place pointer(const Syntax& given);
    Expr offset(const Syntax& e);
    Expr access(const Syntax& at, const Place& where, bool writes);

    // read_values.cpp
    Expr value(const Syntax& e);
    Expr truth_of(const Syntax& e);
    Expr ternary_value(const Syntax& e);
    Expr call_value(const Syntax& e);
    /// Whether the domain decides `test`.
    std::optional<bool> outcome_of(const Syntax& test);
    /// Accesses from `first` on that match one from `second` on happen whichever side runs.
    void join_sides(size_t first, size_t second);

    /// `e` as the user wrote it, for a remark.
    static std::string quoted(const Syntax& e);

    Statements region_;
    const Function& function_;
    Draft draft_;
    std::set<const Variable*> changed_;
    std::set<const Variable*> defined_;
    /// Those that any loop steps.
    std::set<const Variable*> stepped_;
    /// The text of each array or member that is written.
    std::set<std::string> stored_;
    std::map<std::pair<std::string, const Variable*>, Object*> objects_;
    std::map<std::pair<std::string, bool>, Expr> invariants_;

    // What holds at the statement that is being read.
    Domain domain_;
    Bindings bindings_;
    std::set<const Variable*> counters_;
    int doubt_ = 0;
    /// How many times the statement has been divided into cases.
    int divisions_ = 0;
};

/// `op` is one of C's binary operators, but not a comparison or a logical one. The operands have
/// been promoted, and those of anything but a shift have one type.
Expr arithmetic(std::string_view op, const Expr& a, const Expr& b);
/// The same for `a op= b`, with the conversions.
Expr compound(std::string_view op, const Expr& a, const Expr& b);
/// Null if `op` is not a comparison.
Expr comparison(std::string_view op, const Expr& a, const Expr& b);
Expr negation(const Expr& condition);

}  // namespace tilewright::core::nests
