// The module, and how it lives in the Python process: source lines, exceptions, the GIL and fork.
#include <mutex>
#include <set>
#include <shared_mutex>

#include "binding.h"

namespace tilewright::python {
namespace {

/// Held by a thread that forks or exits, so that no other starts a call.
std::mutex turnstile;
/// Shared by the calls that run without the GIL.
std::shared_mutex running;
thread_local bool holds_turnstile = false;

/// A child must not inherit a lock that a compiling thread holds, nor LLVM be torn down under one.
void pause_calls() {
    if (holds_turnstile) return;
    const nb::gil_scoped_release release;
    turnstile.lock();
    const std::scoped_lock wait(running);
    holds_turnstile = true;
}

void resume_calls() {
    if (std::exchange(holds_turnstile, false)) turnstile.unlock();
}

bool is_in_package(PyFrameObject* frame) {
    const nb::object globals = nb::steal(PyFrame_GetGlobals(frame));
    PyObject* package = PyDict_GetItemString(globals.ptr(), "__package__");
    return package != nullptr && PyUnicode_Check(package) &&
           PyUnicode_CompareWithASCIIString(package, "tilewright") == 0;
}

/// An error that has no place, or one in the C++ that Python called, gets the caller's.
std::string placed(const std::string& message) {
    const size_t start = message.find("error: ");
    const std::string place = message.substr(0, start);
    const bool is_native =
        place.find(".cpp:") != std::string::npos || place.find(".h:") != std::string::npos;
    if (start == std::string::npos || !(place.empty() || is_native)) return message;
    return here().to_string() + ": " + message.substr(start);
}

template <typename Thrown>
nb::handle bind_error(nb::module_& module, const char* name, nb::handle base) {
    const std::string full_name = std::string("tilewright._core.") + name;
    const nb::handle type = PyErr_NewException(full_name.c_str(), base.ptr(), nullptr);
    module.attr(name) = type;
    nb::register_exception_translator(
        [](const std::exception_ptr& thrown, void* python_type) {
            try {
                std::rethrow_exception(thrown);
            } catch (const Thrown& error) {
                const nb::object message =
                    nb::steal(PyUnicode_DecodeFSDefault(placed(error.what()).c_str()));
                PyErr_SetObject(static_cast<PyObject*>(python_type), message.ptr());
            }
        },
        type.ptr());
    return type;
}

}  // namespace

detail::Place caller() {
    PyFrameObject* frame = PyEval_GetFrame();
    while (frame != nullptr && is_in_package(frame)) {
        frame = PyFrame_GetBack(frame);
        // It is still running, and that keeps it alive.
        Py_XDECREF(frame);
    }
    if (frame == nullptr) return detail::Place("<python>", 0);

    // A Place does not own its file's name.
    static std::set<std::string> files;
    const nb::object code = nb::steal(reinterpret_cast<PyObject*>(PyFrame_GetCode(frame)));
    const nb::object file = nb::steal(PyUnicode_EncodeFSDefault(code.attr("co_filename").ptr()));
    if (!file.is_valid()) {
        PyErr_Clear();
        return detail::Place("<python>", 0);
    }
    return detail::Place(files.emplace(PyBytes_AsString(file.ptr())).first->c_str(),
                         PyFrame_GetLineNumber(frame));
}

SourceLocation here() {
    const detail::Place place = caller();
    return {place.file, place.line, 0};
}

Unlocked::Unlocked() : thread_(PyEval_SaveThread()) {
    std::unique_lock pass(turnstile, std::defer_lock);
    if (!holds_turnstile) pass.lock();
    running.lock_shared();
}

Unlocked::~Unlocked() {
    PyEval_RestoreThread(thread_);
    running.unlock_shared();
}

void bind_process(nb::module_& module) {
    const nb::handle base = bind_error<Error>(module, "HalideError", PyExc_Exception);
    bind_error<CompileError>(module, "CompileError", base);
    bind_error<RuntimeError>(module, "RuntimeError", base);
    bind_error<InternalError>(module, "InternalError", base);

    module.def("place", [](const std::string& cause) {
        return nb::steal<nb::str>(PyUnicode_DecodeFSDefault(Error(here(), cause).what()));
    });
    module.def("pause_calls", pause_calls);
    module.def("resume_calls", resume_calls);
}

}  // namespace tilewright::python

NB_MODULE(_core, module) {
    using namespace tilewright::python;
    // What a daemon thread holds at exit is never freed, and is no leak.
    nb::set_leak_warnings(false);
    module.def("version", [] { return TILEWRIGHT_VERSION; });
    bind_process(module);
    bind_types(module);
    bind_buffers(module);
    bind_language(module);
    bind_pipelines(module);
    bind_funcs(module);
}
