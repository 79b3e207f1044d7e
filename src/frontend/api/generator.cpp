#include "tilewright/generator.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "frontend/api/generator_state.h"
#include "support/error.h"

namespace tilewright {

GeneratorContext::GeneratorContext(const Target& target, AutoschedulerParams autoscheduler)
    : target_(target), autoscheduler_(std::move(autoscheduler)) {}

GeneratorContext GeneratorContext::with_target(const Target& target) const {
    return {target, autoscheduler_};
}

}  // namespace tilewright

namespace tilewright::detail {
namespace {

thread_local Enrolment* open_enrolment = nullptr;

bool is_identifier(const std::string& name) {
    const auto is_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
    return !name.empty() && std::isdigit(static_cast<unsigned char>(name[0])) == 0 &&
           std::ranges::all_of(name, is_word);
}

}  // namespace

Enrolment::Enrolment() : outer(std::exchange(open_enrolment, this)) {}

Enrolment::~Enrolment() {
    open_enrolment = outer;
}

Enrolment* Enrolment::innermost() {
    return open_enrolment;
}

void GeneratorState::check_created() const {
    if (phase != Phase::constructed) return;
    core::fail({},
               "a generator is used before it has a context\n"
               "  make it with GeneratorContext::create, and use it only after its constructor");
}

void GeneratorState::claim(const std::string& name, const SourceLocation& where) {
    if (!is_identifier(name)) {
        core::fail(where,
                   "`{}` cannot name an input, an output or a parameter of a generator\n"
                   "  use letters, digits and `_`, and do not start with a digit",
                   name);
    }
    if (names_.emplace(name, where).second) return;
    core::fail(where, "`{}` already names a member of this generator, at {}\n  rename one of them",
               name, names_[name].to_string());
}

void GeneratorState::enrol(const Enrolment& members) {
    for (Setting* setting : members.settings) {
        claim(setting->name_, setting->where_);
        settings_.push_back(setting);
    }
    for (Port* port : members.ports) {
        if (phase == Phase::generating) {
            core::fail(port->where_, "{} is added too late\n  add it in configure()",
                       port->label());
        }
        claim(port->name_, port->where_);
        (port->is_output() ? outputs_ : inputs_).push_back(port);
    }
}

void GeneratorState::refuse_parameter(const std::string& name) const {
    std::vector<std::string> known;
    known.reserve(settings_.size());
    for (const Setting* setting : settings_) known.push_back(setting->name());
    for (const auto* ports : {&inputs_, &outputs_}) {
        for (const Port* port : *ports) {
            for (const std::string& field : port->open_fields())
                known.push_back(port->name() + "." + field);
        }
    }
    core::fail({}, "the generator has no parameter `{}`\n  it has: {}", name,
               fmt::join(known, ", "));
}

void GeneratorState::set(const std::string& name, const std::string& text) {
    check_created();
    for (Setting* setting : settings_) {
        if (setting->name() == name) return setting->set_from_string(text);
    }
    for (const auto* ports : {&inputs_, &outputs_}) {
        for (Port* port : *ports) {
            for (const char* field : {"type", "dim", "size"}) {
                if (name == port->name() + "." + field) return port->set_field(field, text);
            }
        }
    }
    refuse_parameter(name);
}

void GeneratorState::supply(const std::vector<Supplied>& inputs) {
    if (inputs.size() != inputs_.size()) {
        std::vector<std::string> names;
        names.reserve(inputs_.size());
        for (const Port* input : inputs_) names.push_back(input->name());
        core::fail(inputs_.empty() ? SourceLocation() : inputs_[0]->where_,
                   "the generator takes {} inputs ({}), but is applied to {}", names.size(),
                   fmt::join(names, ", "), inputs.size());
    }
    for (size_t i = 0; i < inputs.size(); ++i) inputs_[i]->supply(inputs[i]);
}

void GeneratorState::run(const std::vector<Supplied>* inputs) {
    check_created();
    if (phase != Phase::created)
        core::fail({}, "a generator is applied twice\n  create another for each use");
    phase = Phase::configuring;
    for (Setting* setting : settings_) setting->is_used_ = true;
    generator.call_configure();

    if (inputs != nullptr) {
        supply(*inputs);
    } else {
        for (const Port* input : inputs_) input->check_settled();
    }
    phase = Phase::generating;
    generator.call_generate();
    for (Port* output : outputs_) output->checked_outputs();
    generator.call_schedule();
}

Pipeline GeneratorState::pipeline() {
    check_created();
    if (!pipeline_.defined()) {
        std::vector<Func> funcs;
        for (Port* output : outputs_) {
            for (const Func& func : output->checked_outputs()) funcs.push_back(func);
        }
        if (funcs.empty())
            core::fail({}, "the generator has no output\n  give it an Output member");
        pipeline_ = Pipeline(funcs);
    }
    for (const auto& [condition, message] : std::exchange(requirements, {}))
        pipeline_.add_requirement(condition, message);
    return pipeline_;
}

std::vector<Argument> GeneratorState::arguments() const {
    std::vector<Argument> all;
    for (const Port* input : inputs_) {
        for (const Param<>& param : input->params_) all.push_back(param);
        for (const ImageParam& image : input->images_) all.push_back(image);
    }
    return all;
}

GeneratorBase::GeneratorBase()
    : target("target", Target()), generator_state_(std::make_unique<GeneratorState>(*this)) {}

GeneratorBase::~GeneratorBase() = default;

GeneratorContext GeneratorBase::context() const {
    return {get_target(), generator_state_->autoscheduler};
}

bool GeneratorBase::using_autoscheduler() const {
    return !generator_state_->autoscheduler.name.empty();
}

void GeneratorBase::set_generatorparam_value(const std::string& name, const std::string& text) {
    generator_state_->set(name, text);
}

Pipeline GeneratorBase::get_pipeline() {
    return generator_state_->pipeline();
}

void GeneratorBase::keep_port(const Enrolment& members, std::shared_ptr<void> owner) {
    generator_state_->enrol(members);
    generator_state_->added_ports.push_back(std::move(owner));
}

void GeneratorBase::keep_members(const Enrolment& members, const GeneratorContext& context) {
    generator_state_->enrol(members);
    generator_state_->autoscheduler = context.autoscheduler_params();
    generator_state_->phase = GeneratorState::Phase::created;
    target.set(context.target());
}

void GeneratorBase::keep_requirement(const Operand& condition, const Message& message) {
    generator_state_->requirements.emplace_back(condition, message);
}

void GeneratorBase::generate_from(const std::vector<Supplied>& inputs) {
    generator_state_->run(&inputs);
}

}  // namespace tilewright::detail
