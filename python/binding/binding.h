// What the parts of `tilewright._core` share. That module holds the C++ API's handles and little
// else; python/tilewright gives them Halide's Python spelling.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <initializer_list>
#include <string>
#include <utility>
#include <vector>

#include "tilewright/buffer.h"

namespace tilewright::python {

namespace nb = nanobind;

/// The innermost line of Python outside the package. These need the GIL.
detail::Place caller();
SourceLocation here();

/// Lets go of the GIL for as long as it lives. A fork, and the end of the process, wait for it.
class Unlocked {
public:
    Unlocked();
    ~Unlocked();
    Unlocked(const Unlocked&) = delete;
    Unlocked& operator=(const Unlocked&) = delete;

private:
    PyThreadState* thread_;
};

/// As Halide and NumPy spell it: "uint8".
std::string name_of(Type type);

/// One element, which need not be aligned.
nb::object load(Type type, const void* element);
/// Refuses what `type` cannot hold, except that a float rounds. `holder` is for the error.
void store(Type type, void* element, nb::handle number, const std::string& holder);
Expr constant(Type type, nb::handle number, const std::string& holder);

/// The Buffer that `source` is, or a view of a NumPy array of a plain type. Else undefined, for the
/// package to convert or refuse.
Buffer<> plain_buffer(nb::handle source);
/// Takes whatever the package's `as_buffer` does.
Buffer<> to_buffer(nb::handle source);

using Ranges = std::vector<std::pair<Expr, Expr>>;
Region region_of(const Ranges& ranges);

/// Binds methods that have one signature, and so share their generated code.
template <typename Method, typename Class>
void def_all(Class& type, std::initializer_list<std::pair<const char*, Method>> methods) {
    for (const auto& [name, method] : methods) type.def(name, method);
}

void bind_process(nb::module_& module);
void bind_types(nb::module_& module);
void bind_buffers(nb::module_& module);
void bind_language(nb::module_& module);
void bind_funcs(nb::module_& module);
void bind_pipelines(nb::module_& module);

}  // namespace tilewright::python

/// An Expr, or an int that adapts to the other operand, as if written on the caller's line.
template <>
struct nanobind::detail::type_caster<tilewright::Operand> {
    using Value = tilewright::Operand;
    template <typename T>
    using Cast = const Value&;
    static constexpr auto Name = union_name(const_name<tilewright::Expr>(), const_name("int"));

    bool from_python(handle source, uint32_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
        if (int number = 0; try_cast(source, number, false)) {
            value = Value(number, tilewright::python::caller());
        } else if (isinstance<tilewright::Expr>(source)) {
            value = Value(*inst_ptr<tilewright::Expr>(source), tilewright::python::caller());
        } else {
            return false;
        }
        return true;
    }
    template <typename T>
    static constexpr bool can_cast() {
        return true;
    }
    operator const Value&() const { return value; }

    Value value = tilewright::Expr();
};
