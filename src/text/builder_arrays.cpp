// Reads of arrays, their shapes, and boundary conditions.
#include "support/error.h"
#include "text/builder.h"
#include "text/spelling.h"

namespace tilewright::core {
namespace {

constexpr Keyword<int> extent_words[] = {{"width", 0}, {"height", 1}, {"channels", 2}};

Span span_of(const Array& input, int dimension) {
    return {input_shape(Op::InputMin, input.name, dimension),
            input_shape(Op::InputExtent, input.name, dimension)};
}

}  // namespace

StackValue SyntaxBuilder::read(const Token& name, const Declaration& source,
                               StackValues coordinates) const {
    const Array& array = scope_.array(source);
    const std::vector<Typed> at = typed(coordinates);
    std::vector<StackValue> parts;
    for (const Type type : scope_.types(source)) {
        parts.push_back({&name, read_array(array.name, type, array.rank(), at, scope_.where(name),
                                           static_cast<int>(parts.size()))});
    }
    return tuple_of(name, std::move(parts));
}

Expr SyntaxBuilder::shape(const Token& method, const Token& array, StackValues args) const {
    const Array& buffer = scope_.array(scope_.require_buffer(array));
    const SourceLocation place = scope_.where(method);
    std::optional<int64_t> dimension = meaning_of(extent_words, method.text);
    if (dimension) {
        check_count(method, args, 0);
    } else if (method.is("max") || meaning_of(shape_words, method.text)) {
        check_count(method, args, 1);
        dimension = as_int(typed(args[0]).expr);
        if (!dimension) fail(where(args[0]), "a dimension is a constant integer, counted from 0");
    } else {
        fail(place, "a buffer has no `{}`{}", method.name,
             suggest(method.name.str(),
                     {"min", "max", "extent", "stride", "width", "height", "channels"}));
    }
    if (*dimension < 0 || *dimension >= buffer.rank()) {
        fail(place, "`{}` has no dimension {}: it has {}, counted from 0", buffer.name, *dimension,
             buffer.rank());
    }
    if (!method.is("max")) {
        return input_shape(meaning_of(shape_words, method.text).value_or(Op::InputExtent),
                           buffer.name, static_cast<int>(*dimension));
    }
    const Span span = span_of(buffer, static_cast<int>(*dimension));
    const Expr past = binary_operator("+", {span.min}, {span.extent}, place);
    return binary_operator("-", {past}, {int_constant(Int(32), 1)}, place);
}

std::vector<std::optional<Span>> SyntaxBuilder::spans(const Token& name, const Declaration& source,
                                                      StackValues bounds) const {
    const Array& array = scope_.array(source);
    std::vector<std::optional<Span>> result;
    if (bounds.empty() && source.kind == Declaration::input) {
        result.reserve(array.rank());
        for (int d = 0; d < array.rank(); ++d) result.emplace_back(span_of(array, d));
        return result;
    }
    if (bounds.size() != 2 * array.axes.size()) {
        fail(scope_.where(name),
             "`{}` needs {} bounds for `{}`, not {}\n  give a min and an extent for each "
             "dimension, or `_, _` to pass one through",
             name.name, 2 * array.rank(), array.name, bounds.size());
    }
    for (size_t i = 0; i < bounds.size(); i += 2) {
        if (bounds[i].is_blank() != bounds[i + 1].is_blank()) {
            fail(where(bounds[i]), "give both the min and the extent of a dimension, or `_, _`");
        }
        result.emplace_back();
        if (!bounds[i].is_blank())
            result.back() = Span{size(bounds[i], "a min"), size(bounds[i + 1], "an extent")};
    }
    return result;
}

StackValue SyntaxBuilder::boundary(const Token& name, StackValues args,
                                   StackValues coordinates) const {
    const SourceLocation place = scope_.where(name);
    const auto kind = meaning_of(boundary_words, name.text);
    if (!kind) {
        fail(place, "`{}` is not a boundary condition{}", name.name,
             suggest(name.name.str(), all_words(boundary_words)));
    }
    const Declaration& source =
        scope_.require(*args[0].token, {Declaration::input, Declaration::stage});
    const StackValue plain = read(name, source, coordinates);
    StackValues bounds = args.subspan(1);
    StackValues exterior;
    if (kind == Boundary::constant_exterior) {
        if (bounds.empty()) {
            fail(place,
                 "`constant_exterior` needs the value outside\n  write constant_exterior({}, 0)",
                 source.name.text);
        }
        exterior = parts_of(bounds[0]);
        if (exterior.size() != parts_of(plain).size()) {
            fail(where(bounds[0]), "the value outside has {} components, but `{}` has {}",
                 exterior.size(), source.name.name, parts_of(plain).size());
        }
        bounds = bounds.subspan(1);
    }
    std::vector<StackValue> parts;
    for (const StackValue& part : parts_of(plain)) {
        const Expr& call = part.expr;
        const Expr outside =
            exterior.empty() ? Expr() : of_type(exterior[parts.size()], call->type);
        const auto inside = [&](std::vector<Expr> at) { return with_args(call, std::move(at)); };
        parts.push_back({&name, read_with_boundary(*kind, inside, call->args,
                                                   spans(name, source, bounds), outside)});
    }
    return tuple_of(name, std::move(parts));
}

}  // namespace tilewright::core
