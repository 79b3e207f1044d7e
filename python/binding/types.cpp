// Enums and targets, which Python uses as they are, and the numbers of each type.
#include <fmt/format.h>

#include <cstring>
#include <sstream>

#include "binding.h"
#include "tilewright/func.h"

namespace tilewright::python {
namespace {

using namespace nb::literals;

#define VALUE(name) {#name, Enum::name}
#define BIND_ENUM(name, type, ...)                                           \
    {                                                                        \
        using Enum = type;                                                   \
        const std::pair<const char*, Enum> values[] = {__VA_ARGS__};         \
        nb::enum_<Enum> bound(module, name);                                 \
        for (const auto& [label, value] : values) bound.value(label, value); \
    }

void bind_enums(nb::module_& module) {
    // clang-format off
    BIND_ENUM("TypeCode", Type::Code,
        VALUE(Int), VALUE(UInt), VALUE(Float), VALUE(Handle), VALUE(BFloat));
    BIND_ENUM("TargetOS", Target::OS,
        VALUE(Linux), VALUE(Windows), VALUE(OSX), VALUE(Android), VALUE(IOS), VALUE(QuRT),
        VALUE(NoOS), VALUE(OSUnknown));
    BIND_ENUM("TargetArch", Target::Arch,
        VALUE(X86), VALUE(ARM), VALUE(Hexagon), VALUE(POWERPC), VALUE(WebAssembly), VALUE(RISCV),
        VALUE(ArchUnknown));
    BIND_ENUM("TargetFeature", Target::Feature,
        VALUE(SSE41), VALUE(AVX2), VALUE(AVX512), VALUE(AVX512_VBMI), VALUE(StrictFloat),
        VALUE(NoStreaming), VALUE(NoBoundsQuery), VALUE(UserContext), VALUE(AVX), VALUE(FMA),
        VALUE(FMA4), VALUE(F16C), VALUE(AVXVNNI), VALUE(AVX512_KNL), VALUE(AVX512_Skylake),
        VALUE(AVX512_Cannonlake), VALUE(AVX512_Zen4), VALUE(AVX512_Zen5),
        VALUE(AVX512_SapphireRapids), VALUE(JIT), VALUE(Debug), VALUE(NoAsserts), VALUE(NoRuntime),
        VALUE(LargeBuffers), VALUE(CPlusPlusMangling), VALUE(EnableLLVMLoopOpt), VALUE(CUDA),
        VALUE(CUDACapability30), VALUE(CUDACapability32), VALUE(CUDACapability35),
        VALUE(CUDACapability50), VALUE(CUDACapability61), VALUE(CUDACapability70),
        VALUE(CUDACapability75), VALUE(CUDACapability80), VALUE(CUDACapability86), VALUE(OpenCL),
        VALUE(CLDoubles), VALUE(CLHalf), VALUE(CLAtomics64), VALUE(Metal), VALUE(D3D12Compute),
        VALUE(WebGPU), VALUE(Vulkan), VALUE(VulkanInt8), VALUE(VulkanInt16), VALUE(VulkanInt64),
        VALUE(VulkanFloat16), VALUE(VulkanFloat64), VALUE(VulkanV10), VALUE(VulkanV12),
        VALUE(VulkanV13), VALUE(HVX), VALUE(HVX_v62), VALUE(HVX_v65), VALUE(HVX_v66),
        VALUE(HVX_v68), VALUE(HexagonDma), VALUE(ARMv7s), VALUE(ARMv8a), VALUE(ARMv81a),
        VALUE(ARMv82a), VALUE(NoNEON), VALUE(ARMDotProd), VALUE(ARMFp16), VALUE(SVE), VALUE(SVE2),
        VALUE(VSX), VALUE(RVV), VALUE(WasmSimd128), VALUE(WasmThreads), VALUE(Profile),
        VALUE(ProfileByTimer), VALUE(TraceLoads), VALUE(TraceStores), VALUE(TraceRealizations),
        VALUE(TracePipeline), VALUE(ASAN), VALUE(MSAN), VALUE(TSAN), VALUE(CheckUnsafePromises),
        VALUE(FuzzFloatStores), VALUE(GenericVectors), VALUE(HVX_128));
    BIND_ENUM("ScheduleLanguage", ScheduleLanguage, VALUE(Tw), VALUE(Cpp), VALUE(Python));
    BIND_ENUM("TailStrategy", TailStrategy,
        VALUE(Auto), VALUE(RoundUp), VALUE(GuardWithIf), VALUE(ShiftInwards), VALUE(Predicate),
        VALUE(PredicateLoads), VALUE(PredicateStores), VALUE(ShiftInwardsAndBlend),
        VALUE(RoundUpAndBlend));
    BIND_ENUM("Partition", Partition,
        VALUE(Auto), VALUE(Never), VALUE(Always));
    BIND_ENUM("MemoryType", MemoryType,
        VALUE(Auto), VALUE(Heap), VALUE(Stack), VALUE(Register), VALUE(GPUShared),
        VALUE(GPUTexture), VALUE(LockedCache), VALUE(VTCM), VALUE(AMXTile));
    BIND_ENUM("LoopAlignStrategy", LoopAlignStrategy,
        VALUE(AlignStart), VALUE(AlignEnd), VALUE(NoAlign), VALUE(Auto));
    BIND_ENUM("PrefetchBoundStrategy", PrefetchBoundStrategy,
        VALUE(Clamp), VALUE(GuardWithIf), VALUE(NonFaulting));
    BIND_ENUM("DeviceAPI", DeviceAPI,
        VALUE(Host), VALUE(Default_GPU), VALUE(CUDA), VALUE(OpenCL), VALUE(Metal), VALUE(Hexagon),
        VALUE(Vulkan));
    BIND_ENUM("ArgumentKind", Argument::Kind,
        VALUE(InputScalar), VALUE(InputBuffer), VALUE(OutputBuffer));
    BIND_ENUM("StmtOutputFormat", StmtOutputFormat,
        VALUE(Text), VALUE(HTML));
    BIND_ENUM("OutputFileType", OutputFileType,
        VALUE(assembly), VALUE(bitcode), VALUE(c_header), VALUE(c_source), VALUE(llvm_assembly),
        VALUE(object), VALUE(python_extension), VALUE(registration), VALUE(schedule),
        VALUE(static_library), VALUE(stmt), VALUE(stmt_html), VALUE(conceptual_stmt),
        VALUE(conceptual_stmt_html));
    // clang-format on
}

void bind_target(nb::module_& module) {
    nb::class_<Target> target(module, "Target");
    def_all<bool (Target::*)() const>(target, {{"has_gpu_feature", &Target::has_gpu_feature},
                                               {"has_large_buffers", &Target::has_large_buffers},
                                               {"supported", &Target::supported}});
    target.def(nb::init<>())
        .def(nb::init<const std::string&>())
        .def(nb::init<Target::OS, Target::Arch, int, const std::vector<Target::Feature>&>(), "os"_a,
             "arch"_a, "bits"_a, "features"_a.sig("[]") = std::vector<Target::Feature>())
        .def_rw("os", &Target::os)
        .def_rw("arch", &Target::arch)
        .def_rw("bits", &Target::bits)
        .def("has_feature", &Target::has_feature)
        .def("features_any_of", &Target::features_any_of)
        .def("features_all_of", &Target::features_all_of)
        .def("set_feature", &Target::set_feature, "f"_a, "value"_a = true)
        .def("set_features", &Target::set_features, "features"_a, "value"_a = true)
        .def("with_feature", &Target::with_feature)
        .def("without_feature", &Target::without_feature)
        .def("supports_type",
             [](const Target& self, Type type) { return self.supports_type(type); })
        .def("natural_vector_size",
             [](const Target& self, Type type) { return self.natural_vector_size(type); })
        .def("__copy__", [](const Target& self) { return self; })
        .def("__deepcopy__", [](const Target& self, nb::handle /*memo*/) { return self; })
        .def("maximum_buffer_size", &Target::maximum_buffer_size)
        .def_static("validate_target_string", &Target::validate_target_string)
        .def("to_string", &Target::to_string)
        .def("__str__", &Target::to_string)
        .def("__repr__",
             [](const Target& self) { return "<tilewright.Target " + self.to_string() + ">"; })
        .def(
            "__eq__",
            [](const Target& self, nb::handle other) {
                return nb::isinstance<Target>(other) && self == nb::cast<Target>(other);
            },
            nb::arg().none());
    module.def("get_host_target", get_host_target)
        .def("get_target_from_environment", get_target_from_environment)
        .def("get_jit_target_from_environment", get_jit_target_from_environment);
}

/// Calls `use` with a value of the C++ type that matches `type`.
template <typename Use>
void with_element(Type type, const Use& use) {
    const auto any_of = [&](auto... each) {
        return (... || (type == type_of<decltype(each)>() && (use(each), true)));
    };
    if (any_of(bool{}, int8_t{}, int16_t{}, int32_t{}, int64_t{}, uint8_t{}, uint16_t{}, uint32_t{},
               uint64_t{}, float16_t{}, bfloat16_t{}, float{}, double{})) {
        return;
    }
    throw CompileError(here(), "there are no values of type " + name_of(type));
}

template <typename T>
bool convert(nb::handle number, T& value) {
    if constexpr (!std::is_integral_v<T>) {
        double wide = 0;
        if (!nb::try_cast(number, wide)) return false;
        value = static_cast<T>(wide);
        return true;
    } else {
        // Through `int()` and back, so that 2.0 and NumPy's scalars pass, but not 2.5 or "2".
        const nb::object whole = nb::steal(PyNumber_Long(number.ptr()));
        PyErr_Clear();
        if (!whole.is_valid() || !whole.equal(number)) return false;
        std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t> wide = 0;
        if (!nb::try_cast(whole, wide)) return false;
        value = static_cast<T>(wide);
        return value == wide;
    }
}

template <typename T>
T value_of(nb::handle number, const std::string& holder) {
    if (T value{}; convert(number, value)) return value;
    throw RuntimeError(here(), fmt::format("`{}` is {}, which cannot hold {:.60}", holder,
                                           name_of(type_of<T>()), nb::repr(number).c_str()));
}

}  // namespace

std::string name_of(Type type) {
    constexpr const char* kinds[] = {"int", "uint", "float", "handle", "bfloat", "index"};
    const std::string lanes = type.is_vector() ? fmt::format("x{}", type.lanes()) : "";
    return type.is_bool() ? "bool" + lanes
                          : fmt::format("{}{}{}", kinds[type.code()], type.bits(), lanes);
}

nb::object load(Type type, const void* element) {
    // A caller's bool may be any byte.
    if (type.is_bool()) return nb::bool_(*static_cast<const uint8_t*>(element) != 0);
    nb::object number;
    with_element(type, [&]<typename T>(T value) {
        std::memcpy(static_cast<void*>(&value), element, sizeof(T));
        number = nb::cast(static_cast<std::conditional_t<std::is_integral_v<T>, T, double>>(value));
    });
    return number;
}

void store(Type type, void* element, nb::handle number, const std::string& holder) {
    with_element(type, [&]<typename T>(T value) {
        value = value_of<T>(number, holder);
        std::memcpy(element, &value, sizeof(T));
    });
}

Expr constant(Type type, nb::handle number, const std::string& holder) {
    Expr result;
    with_element(type, [&]<typename T>(T) { result = Expr(value_of<T>(number, holder)); });
    return result;
}

void bind_types(nb::module_& module) {
    bind_enums(module);
    nb::class_<Expr>(module, "Expr")
        .def(nb::init<>())
        .def("defined", &Expr::defined)
        .def("same_as", &Expr::same_as)
        .def("type", [](const Expr& self) { return self.type(); })
        .def("__str__", [](const Expr& self) { return (std::ostringstream() << self).str(); });
    nb::class_<Type> type(module, "Type");
    def_all<bool (Type::*)() const>(type, {{"is_int", &Type::is_int},
                                           {"is_uint", &Type::is_uint},
                                           {"is_float", &Type::is_float},
                                           {"is_bfloat", &Type::is_bfloat},
                                           {"is_bool", &Type::is_bool},
                                           {"is_handle", &Type::is_handle},
                                           {"is_scalar", &Type::is_scalar},
                                           {"is_vector", &Type::is_vector}});
    def_all<int (Type::*)() const>(
        type, {{"bits", &Type::bits}, {"bytes", &Type::bytes}, {"lanes", &Type::lanes}});
    type.def(nb::init<Type::Code, int, int>(), "code"_a, "bits"_a, "lanes"_a = 1)
        .def("code", &Type::code)
        .def("_min", &Type::min)
        .def("_max", &Type::max)
        .def("can_represent", [](Type self, Type other) { return self.can_represent(other); })
        .def("__str__", name_of);
    module.def("constant", constant, nb::arg(), nb::arg().none(), nb::arg());
    bind_target(module);
}

}  // namespace tilewright::python
