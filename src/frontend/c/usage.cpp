#include "frontend/c/usage.h"

#include <algorithm>

namespace tilewright::core::nests {
namespace {

/// The variables whose address may go anywhere. `is_read` says that `e`, if it is an address, is
/// only dereferenced.
void find_exposed(const Syntax& e, bool is_read, std::set<const Variable*>& exposed) {
    const auto expose_all = [&] {
        for_each_part(e, [&](const Syntax& part) { exposed.insert(part.variable); });
    };
    const bool takes_address = e.is(Syntax::unary, "&");
    if (e.is(Syntax::other, "assembly")) return expose_all();
    if (takes_address || (e.type.kind == CType::array && !is_read)) {
        const Syntax* root = takes_address ? &e[0] : &e;
        while (root->kind == Syntax::subscript || root->kind == Syntax::member ||
               root->kind == Syntax::conversion || root->is(Syntax::unary, "*"))
            root = &(*root)[0];
        const bool is_whole = takes_address && root == &e[0];
        if (root->variable == nullptr && root->kind == Syntax::other) expose_all();
        if (root->variable != nullptr && (is_whole || root->variable->type.kind != CType::pointer))
            exposed.insert(root->variable);
    }
    for (const Syntax& part : e.parts) {
        find_exposed(part, e.kind == Syntax::subscript || (e.kind == Syntax::conversion && is_read),
                     exposed);
    }
}

/// Follows the value that a region leaves in a variable.
class Liveness {
public:
    Liveness(const Variable& variable, Statements region) : variable_(variable), region_(region) {}

    bool is_read_in(const Syntax& body) {
        after(body, false);
        return is_read_;
    }

private:
    /// Whether the variable may hold that value after `s`, given whether it may before.
    bool after(const Syntax& s, bool holds) { return through(s, holds) || &s == &region_.back(); }

    bool through(const Syntax& s, bool holds) {
        if (s.kind == Syntax::name) is_read_ |= holds && s.variable == &variable_;
        if (s.is(Syntax::assignment, "=") && assigned_variable(s) == &variable_) {
            after(s[1], holds);
            return false;
        }
        if (s.kind == Syntax::block || s.kind == Syntax::declaration ||
            s.kind == Syntax::assignment || s.kind == Syntax::conversion ||
            s.is(Syntax::binary, ",")) {
            for (const Syntax& part : s.parts) holds = after(part, holds);
            return holds;
        }
        Statements parts = s.parts;
        if (s.kind == Syntax::loop) {
            holds = after(parts.front(), holds);
            parts = parts.subspan(1);
        }
        // A jump may come from anywhere.
        holds |= s.kind == Syntax::label;
        const bool has_region = s.begin <= region_.front().begin && region_.back().end <= s.end;
        const bool repeats = s.kind == Syntax::loop || s.kind == Syntax::other_loop;
        bool result = holds || (has_region && &s != &region_.front());
        // The region's own loop is over before its value counts.
        const bool within = repeats ? result : holds;
        for (const Syntax& part : parts) result |= after(part, within);
        return result;
    }

    const Variable& variable_;
    Statements region_;
    bool is_read_ = false;
};

}  // namespace

void note_uses(const Syntax& body, std::span<Variable* const> variables) {
    std::set<const Variable*> exposed;
    find_exposed(body, false, exposed);
    std::set<const Variable*> assigned;
    for_each_part(body, [&](const Syntax& e) { assigned.insert(assigned_variable(e)); });
    std::map<std::string_view, int> counts;
    for (const Variable* variable : variables) ++counts[variable->name];
    for (Variable* variable : variables) {
        variable->is_exposed = !variable->is_automatic || exposed.contains(variable);
        variable->is_assigned = assigned.contains(variable);
        variable->has_namesake = counts[variable->name] > 1;
    }
}

const Variable* assigned_variable(const Syntax& e) {
    return e.kind == Syntax::assignment || e.kind == Syntax::step ? e[0].variable : nullptr;
}

std::set<const Variable*> changed_variables(Statements statements) {
    std::set<const Variable*> changed;
    for (const Syntax& statement : statements) {
        for_each_part(statement, [&](const Syntax& e) {
            changed.insert(e.kind == Syntax::definition ? e.variable : assigned_variable(e));
        });
    }
    changed.erase(nullptr);
    return changed;
}

bool is_dead_after(const Variable& variable, Statements region, const Syntax& body) {
    return !variable.is_exposed && !Liveness(variable, region).is_read_in(body);
}

}  // namespace tilewright::core::nests
