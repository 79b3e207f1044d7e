#include "frontend/c/reader.h"
#include "ir/simplify.h"

namespace tilewright::core::nests {
namespace {

bool is_loaded(const Syntax& e) {
    return is_dereference(e) && e.type.kind != CType::array && e.type.kind != CType::record;
}

/// Whether evaluating it where the original does not could fault, trap or overflow.
bool is_risky(const Syntax& e) {
    return has_part(e, [](const Syntax& part) {
        if (part.kind == Syntax::conversion)
            return part.type.is_integer() && part[0].type.number.is_float();
        const bool is_arithmetic = part.kind == Syntax::binary || part.is(Syntax::unary, "-");
        return is_loaded(part) || (is_arithmetic && part.type.is_integer() &&
                                   !comparison(part.text, truth(true), truth(true)));
    });
}

}  // namespace

std::string Reader::quoted(const Syntax& e) {
    // As written, it would have no implicit conversions.
    const std::function<Syntax(const Syntax&)> plain = [&](const Syntax& part) {
        if (part.kind == Syntax::conversion) return plain(part[0]);
        Syntax copy = part;
        for (Syntax& inner : copy.parts) inner = plain(inner);
        if (part.kind == Syntax::literal && part.variable == nullptr) {
            copy.kind = Syntax::name;
            copy.text = part.value.to_string();
        }
        return copy;
    };
    std::string text = spelling_of(plain(e));
    if (text.empty() || text.size() > 80) return "an expression";
    const Syntax::Kind kind = plain(e).kind;
    if (kind == Syntax::unary || kind == Syntax::binary || kind == Syntax::ternary)
        text = text.substr(1, text.size() - 2);
    return "`" + text + "`";
}

bool Reader::is_invariant(const Syntax& e) const {
    const auto varies = [&](const Syntax& part) {
        if (part.type.is_volatile || changed_.contains(part.variable)) return true;
        // A pointer is listed for what it points to.
        const bool is_pointer = part.type.kind == CType::pointer;
        return is_loaded(part) && ((!is_pointer && stored_.contains(spelling_of(part))) ||
                                   has_part(part, [&](const Syntax& outer) {
                                       return is_dereference(outer) &&
                                              outer.kind != Syntax::member &&
                                              stored_.contains(spelling_of(outer[0]));
                                   }));
    };
    return !spelling_of(e).empty() && !has_part(e, varies);
}

/// A condition under which the original evaluates `e` too.
std::string Reader::guard_for(const Syntax& e) {
    if (doubt_ > 0) refuse(e, "whether {} is evaluated depends on data", quoted(e));
    const IntegerSet known = draft_.known();
    IntegerSet reached = domain_.reached();
    if (known.is_within(reached) && domain_.iterators.empty()) return "";
    // The domain is right only where nothing on the way has wrapped.
    for (const Fit& fit : draft_.fits) {
        if (is_quasi_affine(fit.value)) reached = reached - Draft::violations(fit);
    }
    draft_.evaluated = draft_.evaluated & reached;
    const Expr holds = reached.condition(known);
    if (holds == truth(true)) return "";
    std::string text;
    for (const Expr& parameter : find_all(holds, Op::Var)) {
        if (parameter->range.hi != largest_parameter) continue;
        text += fmt::format("{0} >= {1} && {0} <= {2} && ", spelling_of(parameter, draft_.values),
                            static_cast<int64_t>(parameter->range.lo), largest_parameter);
    }
    return text + spelling_of(holds, draft_.values);
}

void Reader::note_readings(const Syntax& e, const std::string& guard) {
    if (e.is(Syntax::unary, "&")) {
        for (const Syntax& part : e[0].parts) note_readings(part, guard);
        return;
    }
    const bool is_named = e.kind == Syntax::name;
    const bool is_scalar = e.type.kind != CType::array && e.type.kind != CType::record;
    if (is_loaded(e) || (is_named && is_scalar && e.variable->is_exposed)) {
        const std::string text = spelling_of(e);
        if (std::ranges::find(draft_.readings, text, &Reading::text) == draft_.readings.end())
            draft_.readings.push_back({text, e.type.bytes, is_named, is_named ? "" : guard});
    }
    // Taking the address of a side that is not chosen could fault.
    const bool chooses =
        e.kind == Syntax::ternary || e.is(Syntax::binary, "&&") || e.is(Syntax::binary, "||");
    for (const Syntax& part : e.parts) {
        if (chooses && &part != e.parts.data() && has_part(part, is_loaded))
            refuse(part, "{} is read only under a condition", quoted(part));
        note_readings(part, guard);
    }
}

Expr Reader::invariant(const Syntax& e, bool is_index, bool is_test) {
    const std::string text = is_test ? fmt::format("({} ? 1 : 0)", spelling_of(e)) : spelling_of(e);
    if (const auto known = invariants_.find({text, is_index}); known != invariants_.end())
        return known->second;
    const std::string guard = is_risky(e) ? guard_for(e) : "";
    note_readings(e, guard);
    const Type type = is_test ? Bool() : e.type.number;
    const std::string hint = is_test ? "if " + quoted(e) : quoted(e);
    return invariants_[{text, is_index}] =
               is_index ? draft_.add_parameter(hint, type, guarded(guard, text))
                        : draft_.add_value(hint, type, guarded(guard, text));
}

Object& Reader::object_for(const Variable& variable, const Syntax& at) {
    Object*& known = objects_[{"", &variable}];
    if (known != nullptr) return *known;
    if (variable.type.is_volatile) refuse(at, "`{}` is volatile", variable.name);
    // The loop's own variable is the one that deserves the plain name.
    const std::string hint = variable.name + (stepped_.contains(&variable) ? "_after" : "");
    Object object{draft_.names.fresh(identifier_for(hint)), variable.name, variable.type,
                  &variable};
    object.is_local = defined_.contains(&variable);
    object.extents = extents_of(object);
    return *(known = &draft_.objects.emplace_back(std::move(object)));
}

/// `e` is a pointer that `is_loaded`, or else a member.
Object& Reader::object_for(const Syntax& e, bool is_loaded) {
    const std::string text = spelling_of(e);
    if (const auto known = objects_.find({text, nullptr}); known != objects_.end())
        return *known->second;
    const Syntax& read = is_loaded ? e : e[0];
    Object object{{}, text, e.type};
    if (is_risky(read)) object.guard = guard_for(e);
    note_readings(read, object.guard);
    object.name = draft_.names.fresh(identifier_for(quoted(e)));
    object.extents = extents_of(object);
    return *(objects_[{text, nullptr}] = &draft_.objects.emplace_back(std::move(object)));
}

std::vector<Expr> Reader::extents_of(const Object& object) {
    if (!object.type.is_address()) return {};
    std::vector<const CType*> rows;
    for (const CType* row = object.type.element.get(); row->kind == CType::array;
         row = row->element.get())
        rows.insert(rows.begin(), row);
    // A size is that of the declaration's own time.
    const auto is_lasting = [](const Syntax& size) {
        const Variable* used = size.variable;
        return used != nullptr && !used->is_exposed && !used->is_assigned && !used->has_namesake;
    };
    std::vector<Expr> extents(rows.size() + 1);
    for (size_t d = 0; d < rows.size(); ++d) {
        const bool has_sizes = object.variable != nullptr && d < object.variable->sizes.size();
        const auto is_unsure = [&](const Syntax& part) {
            return part.kind == Syntax::name
                       ? !is_lasting(part)
                       : part.kind != Syntax::literal && &bare(part) == &part &&
                             !part.is(Syntax::binary, "+") && !part.is(Syntax::binary, "-");
        };
        if (rows[d]->count) {
            extents[d] = index_constant(*rows[d]->count);
        } else if (has_sizes && !has_part(object.variable->sizes[d], is_unsure)) {
            const Scoped everywhere(domain_, {});
            extents[d] = assume(affine_index(object.variable->sizes[d]));
        } else {
            std::string row = object.text;
            for (size_t outer = d; outer < rows.size(); ++outer) row += "[0]";
            // A row of a row may be empty.
            const std::string size =
                d == 0 ? fmt::format("(sizeof {0} / sizeof {0}[0])", row)
                       : fmt::format("(sizeof {0}[0] ? sizeof {0} / sizeof {0}[0] : 0)", row);
            extents[d] = draft_.add_parameter(object.name.str() + "_row", UInt(64),
                                              guarded(object.guard, size));
        }
    }
    return extents;
}

Expr Reader::offset(const Syntax& e) {
    // An address wraps as an index of its own width does.
    return assume(e.type.number.bits() == 64 ? index(e) : exact(index(e), e));
}

Place Reader::pointer(const Syntax& given) {
    const Syntax& e = bare(given);
    if (const auto known = bindings_.pointers.find(e.variable); known != bindings_.pointers.end())
        return known->second;
    if (e.is(Syntax::unary, "&")) {
        Place target = place(e[0]);
        if (target.subscripts.empty() || e[0].kind == Syntax::member)
            refuse(e, "it takes the address of {}", quoted(e[0]));
        return target;
    }
    if (e.is(Syntax::binary, "+") || e.is(Syntax::binary, "-")) {
        const size_t side = e[0].type.is_address() ? 0 : 1;
        Place moved = pointer(e[side]);
        const Expr distance = offset(e[1 - side]);
        Expr& last = moved.subscripts.back();
        last = e.text == "+" ? last + distance : last - distance;
        return moved;
    }
    Place start;
    if (e.type.kind == CType::array && (e.kind == Syntax::name || is_dereference(e))) {
        start = place(e);
    } else if (!e.type.is_address() || !is_invariant(e)) {
        if (e.type.is_volatile) refuse(e, "{} is volatile", quoted(e));
        if (spelling_of(e).empty()) refuse(e, "it indexes a literal, or the result of a call");
        refuse(e, "the pointer {} changes within the nest", quoted(e));
    } else if (e.kind == Syntax::name) {
        note_readings(e, "");
        start = {&object_for(*e.variable, e)};
    } else {
        start = {&object_for(e, true)};
    }
    start.subscripts.push_back(index_constant(0));
    return start;
}

Place Reader::place(const Syntax& e) {
    if (e.type.is_volatile) refuse(e, "{} is volatile", quoted(e));
    if (e.kind == Syntax::name) return {&object_for(*e.variable, e)};
    if (e.kind == Syntax::member) return member_place(e);
    if (e.kind == Syntax::other) refuse(e, "it has {}", e.text);
    if (!is_dereference(e)) refuse(e, "{} is not an element of an array", quoted(e));
    Place element = pointer(e[0]);
    if (e.kind == Syntax::subscript)
        element.subscripts.back() = element.subscripts.back() + offset(e[1]);
    return element;
}

Place Reader::member_place(const Syntax& e) {
    const Syntax& holder = bare(e[0]);
    const bool is_number = e.type.kind == CType::arithmetic;
    if (is_invariant(holder) && (holder.kind != Syntax::subscript || !is_number))
        return {&object_for(e, false)};
    const bool is_record = holder.type.kind == CType::record;
    Place whole = is_record ? place(holder) : pointer(holder);
    const int64_t bytes = is_record ? holder.type.bytes : holder.type.element->bytes;
    Object& object = *whole.object;
    if (!is_number || whole.subscripts.empty() || holder.kind == Syntax::member ||
        bytes % e.type.bytes != 0 || e.offset % e.type.bytes != 0)
        refuse(e, "{} is not a number in an array of structs", quoted(e));
    if (object.element.kind == CType::other) {
        object.element = e.type;
        object.extents.insert(object.extents.begin(), index_constant(bytes / e.type.bytes));
    }
    whole.subscripts.push_back(index_constant(e.offset / e.type.bytes));
    return whole;
}

Expr Reader::access(const Syntax& at, const Place& where, bool writes) {
    Object& object = *where.object;
    const CType& type = !where.subscripts.empty() ? (writes ? at[0].type : at.type) : object.type;
    if (type.kind != CType::arithmetic)
        refuse(at, "`{}` has elements of type `{}`", object.text, type.spelling);
    if (object.element.kind == CType::other) object.element = type;
    if (object.element.spelling != type.spelling ||
        object.extents.size() != where.subscripts.size())
        refuse(at, "it uses members of `{}` that differ in type", object.text);
    std::vector<Expr> coordinates(where.subscripts.rbegin(), where.subscripts.rend());
    for (size_t d = 0; d + 1 < coordinates.size(); ++d) {
        if (!is_quasi_affine(coordinates[d]))
            refuse(at, "an inner subscript of `{}` multiplies variables", object.text);
    }
    draft_.accesses.push_back({&object, std::move(coordinates), domain_, writes, doubt_, &at});
    return element(type.number, object.name, static_cast<int>(draft_.accesses.size() - 1), {});
}

}  // namespace tilewright::core::nests
