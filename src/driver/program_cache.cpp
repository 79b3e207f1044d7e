#include "driver/program_cache.h"

#include <nlohmann/json.hpp>

#include "driver/disk_cache.h"
#include "program/map_expressions.h"
#include "text/text.h"

template <>
struct nlohmann::adl_serializer<tilewright::core::Symbol> {
    static void to_json(json& to, tilewright::core::Symbol from) { to = from.str(); }
    static void from_json(const json& from, tilewright::core::Symbol& to) {
        to = tilewright::core::Symbol(from.get<std::string>());
    }
};

namespace tilewright {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SourceLocation, file, line, column)

namespace core {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Failure, kind, message, where, stage)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ObjectCode, objects, kept_slots, failures, report_size)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ChosenSchedule, text, is_tailored)

namespace {

using Record = nlohmann::json;

/// CBOR takes any bytes as a string.
std::string to_bytes(const Record& record) {
    std::string bytes;
    Record::to_cbor(record, bytes);
    return bytes;
}

/// What a program's text leaves out: the places that its errors name, and the bits of each NaN.
Record unprinted_parts(Program& program, const Directives& directives) {
    Record parts;
    const auto add_array = [&](const Array& array) {
        parts.push_back(array.where);
        for (const ShapeConstraint& constraint : array.constraints)
            parts.push_back(constraint.where);
    };
    std::ranges::for_each(program.inputs, add_array);
    for (const Parameter& parameter : program.parameters) parts.push_back(parameter.where);
    for (Stage& stage : program.stages) {
        add_array(stage);
        for (const Update& update : stage.updates) parts.push_back(update.where);
        for (const auto& [d, bound] : stage.bounds) parts.push_back(bound.where);
        map_expressions(stage, [&](const Expr& e) {
            parts.push_back(e->hash);
            return e;
        });
    }
    for (const Directive& directive : directives) parts.push_back(directive.where);
    return parts;
}

// These bind every field, so that a new one cannot be left out of the keys.

Record record_of(const Machine& machine) {
    const auto& [cores, vector_bytes, caches, registers, permutes, gigahertz, name, multiply_adds,
                 latency, dot_products, arch, selects] = machine;
    Record record = {cores,         vector_bytes, registers,    permutes, gigahertz, name,
                     multiply_adds, latency,      dot_products, arch,     selects};
    for (const auto& [capacity, fill_rate] : caches) record.push_back({capacity, fill_rate});
    return record;
}

Record record_of(const Sizes& sizes) {
    const auto& [extents, is_estimated, values, inputs, parameters, shapes, guesses] = sizes;
    std::set<std::pair<uint64_t, uint64_t>> known;
    for (const auto& [name, value] : values) known.emplace(name->hash, value->bits);
    Record record = {extents, is_estimated, known, inputs, parameters, guesses};
    for (const std::vector<tw_dimension>& shape : shapes) {
        for (const tw_dimension& d : shape) record.push_back({d.min, d.extent, d.stride});
    }
    return record;
}

/// The options that follow from the target are in the program's identity.
Record record_of(const LoweringOptions& options) {
    Record record = {record_of(options.machine), options.outer_strides, options.threads_small_loops,
                     options.verify};
    for (const std::optional<int>& stride : options.inner_strides)
        record.push_back(stride ? Record(*stride) : Record());
    return record;
}

}  // namespace

ProgramCache::ProgramCache(Program program, const Directives& directives, const Target& target) {
    if (!has_disk_cache()) return;
    // These change from run to run, and reach the code only through `Sizes`.
    for (Parameter& parameter : program.parameters) parameter.default_value.reset();
    identity_ = to_bytes({backend_identity(), target.to_string(), print_text(program, directives),
                          unprinted_parts(program, directives)});
}

ProgramCache ProgramCache::reversed() const {
    ProgramCache result = *this;
    if (!identity_.empty()) result.identity_ += to_bytes("reversed");
    return result;
}

template <typename Value>
Value ProgramCache::find(const std::string& key, const std::function<Value()>& make) const {
    if (identity_.empty()) return make();
    return Record::from_cbor(from_disk_cache(identity_ + key, [&] { return to_bytes(make()); }))
        .template get<Value>();
}

ChosenSchedule ProgramCache::schedule(const std::set<Symbol>& wrapping, const Machine& machine,
                                      const Sizes& sizes,
                                      const std::function<ChosenSchedule()>& search) const {
    return find(to_bytes({"schedule", wrapping, record_of(machine), record_of(sizes)}), search);
}

ObjectCode ProgramCache::code(const std::set<Symbol>& wrapping, const LoweringOptions& options,
                              const ChosenSchedule& schedule,
                              const std::function<ObjectCode()>& generate) const {
    return find(to_bytes({"code", wrapping, record_of(options), schedule.text}), generate);
}

ObjectCode ProgramCache::bounds_query(const std::set<Symbol>& wrapping,
                                      const std::function<ObjectCode()>& generate) const {
    return find(to_bytes({"bounds query", wrapping}), generate);
}

}  // namespace core
}  // namespace tilewright
