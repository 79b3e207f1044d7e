// Buffers, and the buffer protocol in both directions.
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "binding.h"

namespace tilewright::python {
namespace {

/// An array's memory, for as long as a Buffer needs it.
struct Loan {
    Loan() = default;
    Loan(const Loan&) = delete;
    Loan& operator=(const Loan&) = delete;
    /// The last holder may be a pipeline that runs without the GIL.
    ~Loan() {
        if (Py_IsInitialized() == 0) return;
        const nb::gil_scoped_acquire acquire;
        PyBuffer_Release(&view);
    }

    Py_buffer view = {};
};

tw_dimension dimension_of(const Py_buffer& view, int axis) {
    const Py_ssize_t extent = view.shape[axis];
    // A stride that is never taken may be anything.
    const Py_ssize_t bytes = extent > 1 && view.len > 0 ? view.strides[axis] : view.itemsize;
    const Py_ssize_t stride = bytes / view.itemsize;
    if (bytes % view.itemsize != 0) {
        throw RuntimeError(here(),
                           fmt::format("axis {} of the array steps by {} bytes, which is no "
                                       "multiple of its {}-byte elements\n  pass array.copy()",
                                       axis, bytes, view.itemsize));
    }
    for (const auto& [what, value] : {std::pair{"extent", extent}, {"stride", stride}}) {
        if (std::in_range<int32_t>(value)) continue;
        throw RuntimeError(here(), fmt::format("axis {} of the array has the {} {}, which does not "
                                               "fit int32\n  reshape it, or pass it in parts",
                                               axis, what, value));
    }
    return {0, static_cast<int32_t>(extent), static_cast<int32_t>(stride), 0};
}

/// Null, with Python's error set, if `array` refuses.
std::shared_ptr<Py_buffer> view_of(nb::handle array, int flags) {
    auto loan = std::make_shared<Loan>();
    if (PyObject_GetBuffer(array.ptr(), &loan->view, flags) != 0) return nullptr;
    return {loan, &loan->view};
}

Buffer<> borrow_view(const std::shared_ptr<Py_buffer>& view, Type type, const std::string& name,
                     bool reverses) {
    const int rank = view->ndim;
    std::vector<tw_dimension> shape(rank);
    for (int axis = 0; axis < rank; ++axis)
        shape[reverses ? rank - 1 - axis : axis] = dimension_of(*view, axis);
    tw_buffer raw{};
    raw.host = static_cast<uint8_t*>(view->buf);
    raw.type = {type.code(), static_cast<uint8_t>(type.bits()), 1};
    raw.dimensions = rank;
    raw.dim = shape.data();
    return Buffer<>(raw, name, view, view->readonly != 0);
}

Buffer<> borrow_array(nb::handle array, Type type, const std::string& name, bool reverses) {
    const auto view = view_of(array, PyBUF_STRIDES);
    if (!view) throw nb::python_error();
    return borrow_view(view, type, name, reverses);
}

/// Only for a format of one letter, which has this machine's byte order.
std::optional<Type> element_type(const Py_buffer& view) {
    const std::string_view format = view.format;
    if (format.size() != 1) return std::nullopt;
    const auto is_among = [&](std::string_view letters) {
        return letters.find(format) != std::string_view::npos;
    };
    const int bits = static_cast<int>(8 * view.itemsize);
    if (is_among("efd")) return Float(bits);
    if (is_among("bhilq")) return Int(bits);
    if (is_among("BHILQ")) return UInt(bits);
    return format == "?" ? std::optional(Bool()) : std::nullopt;
}

/// As the `struct` module spells it.
const char* format_of(Type type) {
    constexpr const char* formats[][4] = {
        {"b", "h", "i", "l"}, {"B", "H", "I", "L"}, {"", "e", "f", "d"}};
    if (type.is_bool()) return "?";
    return formats[type.code()][std::countr_zero(static_cast<unsigned>(type.bytes()))];
}

/// Why `buffer` cannot be lent with these flags, or null.
const char* refusal(const Buffer<>& buffer, int flags) {
    if (!buffer.defined()) return "the Buffer is undefined";
    if (buffer.type().code() > Type::Float)
        return "NumPy lacks this type: cast it to float32 first";
    if ((flags & PyBUF_WRITABLE) != 0 && buffer.is_read_only()) return "the Buffer is read-only";
    return nullptr;
}

bool has_layout(const Py_buffer& view, int flags) {
    const auto asks = [&](int request) { return (flags & request) == request; };
    if (!asks(PyBUF_STRIDES) || asks(PyBUF_C_CONTIGUOUS)) return PyBuffer_IsContiguous(&view, 'C');
    if (asks(PyBUF_F_CONTIGUOUS)) return PyBuffer_IsContiguous(&view, 'F');
    return !asks(PyBUF_ANY_CONTIGUOUS) || PyBuffer_IsContiguous(&view, 'A');
}

void end_loan(PyObject* /*self*/, Py_buffer* view) {
    delete[] static_cast<Py_ssize_t*>(view->internal);
}

int refuse_loan(Py_buffer* view, const char* reason) {
    view->obj = nullptr;
    PyErr_SetString(PyExc_BufferError, reason);
    return -1;
}

/// Lends the elements, with the axes reversed.
int lend(PyObject* self, Py_buffer* view, int flags) {
    if (!nb::inst_ready(self)) return refuse_loan(view, "the Buffer is not constructed");
    const Buffer<>& buffer = *nb::inst_ptr<Buffer<>>(self);
    if (const char* reason = refusal(buffer, flags)) return refuse_loan(view, reason);
    const int rank = buffer.dimensions();
    *view = {};
    view->buf = buffer.data();
    view->itemsize = buffer.type().bytes();
    view->len = static_cast<Py_ssize_t>(buffer.number_of_elements()) * view->itemsize;
    view->readonly = buffer.is_read_only() ? 1 : 0;
    view->ndim = rank;
    view->internal = view->shape = new Py_ssize_t[2 * rank];
    view->strides = view->shape + rank;
    for (int axis = 0; axis < rank; ++axis) {
        view->shape[axis] = buffer.extent(rank - 1 - axis);
        view->strides[axis] = buffer.stride(rank - 1 - axis) * view->itemsize;
    }
    if (!has_layout(*view, flags)) {
        end_loan(self, view);
        return refuse_loan(view, "the Buffer is not contiguous");
    }
    if ((flags & PyBUF_FORMAT) != 0) view->format = const_cast<char*>(format_of(buffer.type()));
    if ((flags & PyBUF_STRIDES) != PyBUF_STRIDES) view->strides = nullptr;
    if ((flags & PyBUF_ND) == 0) {
        view->shape = nullptr;
        view->ndim = 1;
    }
    view->obj = Py_NewRef(self);
    return 0;
}

std::string label(const Buffer<>& buffer) {
    return buffer.name().empty() ? "buffer" : buffer.name();
}

/// The element at `key`, or null unless that is an integer or a tuple or list of them.
uint8_t* element_at(const Buffer<>& buffer, nb::handle key) {
    PyObject* only = key.ptr();
    const std::span<PyObject*> position =
        PyTuple_Check(only) || PyList_Check(only)
            ? std::span(PySequence_Fast_ITEMS(only), PySequence_Fast_GET_SIZE(only))
            : std::span(&only, 1);
    if (!std::ranges::all_of(position, PyIndex_Check)) return nullptr;
    if (std::ssize(position) != buffer.dimensions()) {
        throw nb::value_error(fmt::format("`{}` has {} dimensions, but is indexed with {}",
                                          label(buffer), buffer.dimensions(), position.size())
                                  .c_str());
    }
    ptrdiff_t offset = 0;
    for (int d = 0; d < buffer.dimensions(); ++d) {
        const Py_ssize_t index = PyNumber_AsSsize_t(position[d], nullptr);
        if (PyErr_Occurred() != nullptr) throw nb::python_error();
        const auto range = buffer.dim(d);
        if (index < range.min() || index > range.max()) {
            throw nb::index_error(
                fmt::format("{} is outside dimension {} of `{}`, which runs from {} to {}",
                            nb::str(position[d]).c_str(), d, label(buffer), range.min(),
                            range.max())
                    .c_str());
        }
        offset += (index - range.min()) * range.stride();
    }
    return buffer.raw_buffer()->host + offset * buffer.type().bytes();
}

nb::object load_element(const Buffer<>& buffer, nb::handle key) {
    const uint8_t* element = element_at(buffer, key);
    return element != nullptr ? load(buffer.type(), element) : nb::none();
}

void store_element(const Buffer<>& buffer, nb::handle key, nb::handle number) {
    uint8_t* element = element_at(buffer, key);
    if (element == nullptr) throw nb::type_error("an element is set at integer coordinates");
    if (buffer.is_read_only()) {
        throw RuntimeError(
            here(), fmt::format("`{}` is read-only\n  write to a copy() of it", label(buffer)));
    }
    store(buffer.type(), element, number, label(buffer));
}

void fill(Buffer<>& buffer, nb::handle number) {
    uint64_t element = 0;
    store(buffer.type(), &element, number, label(buffer));
    const int rank = buffer.dimensions();
    std::vector<tw_dimension> shape(rank);
    for (int d = 0; d < rank; ++d) shape[d] = {buffer.min(d), buffer.extent(d), 0, 0};
    buffer.copy_from(Buffer<>(buffer.type(), &element, rank, shape.data()));
}

}  // namespace

Buffer<> plain_buffer(nb::handle source) {
    if (std::string_view(Py_TYPE(source.ptr())->tp_name) != "numpy.ndarray") {
        const bool is_buffer = nb::isinstance<Buffer<>>(source) && nb::inst_ready(source);
        return is_buffer ? *nb::inst_ptr<Buffer<>>(source) : Buffer<>();
    }
    const auto view = view_of(source, PyBUF_RECORDS_RO);
    if (!view) PyErr_Clear();
    const std::optional<Type> type = view ? element_type(*view) : std::nullopt;
    return type ? borrow_view(view, *type, "", true) : Buffer<>();
}

Buffer<> to_buffer(nb::handle source) {
    if (Buffer<> buffer = plain_buffer(source); buffer.defined()) return buffer;
    return nb::cast<Buffer<>>(nb::module_::import_("tilewright._buffer").attr("as_buffer")(source));
}

void bind_buffers(nb::module_& module) {
    using Dimension = AnyBuffer::Dimension;
    nb::class_<Dimension> dimension(module, "BufferDimension");
    def_all<int (Dimension::*)() const>(dimension, {{"min", &Dimension::min},
                                                    {"max", &Dimension::max},
                                                    {"extent", &Dimension::extent},
                                                    {"stride", &Dimension::stride}});

    using B = Buffer<>;
    using Ints = const std::vector<int>&;
    static PyType_Slot slots[] = {{Py_bf_getbuffer, reinterpret_cast<void*>(lend)},
                                  {Py_bf_releasebuffer, reinterpret_cast<void*>(end_loan)},
                                  {0, nullptr}};
    nb::class_<B> buffer(module, "Buffer", nb::type_slots(slots));
    def_all<int (B::*)() const>(buffer, {{"dimensions", &B::dimensions},
                                         {"width", &B::width},
                                         {"height", &B::height},
                                         {"channels", &B::channels},
                                         {"left", &B::left},
                                         {"right", &B::right},
                                         {"top", &B::top},
                                         {"bottom", &B::bottom}});
    def_all<size_t (B::*)() const>(buffer, {{"number_of_elements", &B::number_of_elements},
                                            {"size_in_bytes", &B::size_in_bytes}});
    def_all<bool (B::*)() const>(buffer, {{"defined", &B::defined},
                                          {"host_dirty", &B::host_dirty},
                                          {"device_dirty", &B::device_dirty},
                                          {"has_device_allocation", &B::has_device_allocation}});
    def_all<void (B::*)(Ints)>(
        buffer,
        {{"set_min", &B::set_min}, {"_transpose", &B::transpose}, {"_translate", &B::translate}});
    def_all<void (B::*)(int, int)>(buffer, {{"_swap", &B::transpose},
                                            {"_shift", &B::translate},
                                            {"_slice", &B::slice},
                                            {"_embed", &B::embed}});
    buffer.def(nb::init<>())
        .def(nb::init<const B&>())
        .def(nb::init<Type, Ints, Ints, const std::string&>())
        .def("__init__",
             [](B* self, nb::handle array, Type type, const std::string& name, bool reverses) {
                 new (self) B(borrow_array(array, type, name, reverses));
             })
        .def("name", &B::name)
        .def("set_name", &B::set_name)
        .def("set_host_dirty", &B::set_host_dirty, nb::arg("dirty") = true)
        .def("dim", &B::dim)
        .def("contains", [](const B& self, Ints position) { return self.contains(position); })
        .def("same_as", [](const B& self, const B& other) { return self.same_as(other); })
        .def("_type", &B::type)
        .def("_crop", [](B& self, int d, int min, int extent) { self.crop(d, min, extent); })
        .def("_view", [](const B& self) { return self.translated({}); })
        .def("_blank", [](const B& self,
                          const std::string& name) { return B::make_with_shape_of(self, name); })
        .def("_copy_from", [](B& self, const B& source) { self.copy_from(source); })
        .def("_read", [](const B& self, const std::vector<Expr>& at) { return self(at, here()); })
        .def("_load", load_element)
        .def("_store", store_element)
        .def("_fill", fill);
    module.def("to_buffer", to_buffer, nb::arg().none());
}

}  // namespace tilewright::python
