// The statements of a loop program, as a C function.
#pragma once

#include "codegen/c/expressions.h"
#include "lower/lower.h"

namespace tilewright::core {

/// The body of each parallel loop becomes a function of its own, since OpenMP would otherwise
/// forget that pointers are restricted. A function that can fail returns the loop IR's status.
class CFunction {
public:
    /// Definitions go to `prelude`. `program` provides the thread tests.
    CFunction(std::string name, const LoopProgram& program, const CDialect& dialect,
              CPrelude& prelude);

    /// These offer a parameter, which the function takes if it uses it, and give its name.
    std::string take_value(const Expr& leaf, std::string_view hint);
    std::string take_shape(const Expr& shape, std::string_view hint);
    std::string take_buffer(Symbol buffer, std::string_view hint, const std::string& element);
    /// Where a failure puts its values. Without it they are left out.
    std::string take_report();
    /// `leaf` is a local that starts as `text`, ahead of the body.
    void derive(const Expr& leaf, std::string_view hint, std::string text);
    /// The function that is called with a `Print`'s message and an array of its values.
    void print_with(std::string function) { printer_ = std::move(function); }

    /// Defines the function, and gives the names of its parameters.
    std::vector<std::string> define(const Stmt& body, std::string_view comment);

private:
    struct Derived {
        Expr leaf;
        std::string hint;
        std::string text;
    };

    std::vector<std::string> finish(const std::string& name, size_t first_line, bool returns,
                                    std::string_view comment);
    std::string pointer_type(Symbol buffer, const std::string& element) const;
    /// Adds to `used` if the allocation goes on the stack.
    bool claims_stack(const Allocate& allocate, int64_t& used) const;
    bool can_fail(const Stmt& body) const;

    void write_scope(const Stmt& body);
    void write(const Stmt& stmt);
    void write(const Let& let);
    void write(const If& test);
    void write(const For& loop);
    void write(const Check& check);
    void write(const Allocate& allocate, std::span<const Stmt> users);
    /// For a value that is no part of the body, and so is not in plain form yet.
    std::string plain_text(const Expr& value);
    /// Declares a local that holds `text`, and gives its name.
    std::string write_constant(std::string_view hint, Type type, const std::string& text);
    /// Declares an array of them, and gives its name.
    std::string write_indices(std::string_view hint, const std::vector<Expr>& indices);
    void write_atomic(const Stmt& stmt);
    void write_tasks(const For& loop);
    void write_return(const std::string& condition, const std::string& status,
                      const std::vector<Expr>& values = {});
    std::string end_test(const Expr& var, const Expr& last);
    void write_pragma(const std::vector<For>& loops, const std::string& status);

    std::string name_;
    const LoopProgram& program_;
    const CDialect& dialect_;
    CPrelude& prelude_;
    CListing listing_;
    CExpressions values_;
    std::set<Symbol> written_;
    std::vector<Derived> derived_;
    std::string report_;
    std::string printer_;
    int tasks_ = 0;

    /// Of the C function that is being written.
    struct Frame {
        using Held = std::pair<Symbol, std::string>;

        bool is_task = false;
        bool has_wide_vectors = false;
        int64_t stack_bytes = 0;
        /// Its live allocations, and their pointers.
        std::vector<Held> heap = {};
    } frame_;
};

}  // namespace tilewright::core
