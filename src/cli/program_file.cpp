#include "cli/program_file.h"

#include <strings.h>

#include <filesystem>

#include "cli/files/array_file.h"
#include "cli/inputs.h"
#include "cli/options.h"
#include "frontend/onnx/model.h"
#include "support/error.h"

namespace tilewright::core {

bool is_model_file(const std::string& path) {
    return strcasecmp(std::filesystem::path(path).extension().c_str(), ".onnx") == 0;
}

ProgramFile load_program(Request& request) {
    if (!is_model_file(request.program)) return {parse_file(request.program)};
    const OnnxModel model(request.program);
    // Options name a model's inputs and symbols as they do a program's inputs and parameters.
    Program names;
    for (const Symbol input : model.inputs()) names.inputs.push_back({input, {}, {}, {}, {}});
    for (const Symbol symbol : model.symbols())
        names.parameters.push_back({symbol, UInt(32), {}, {}, {}});
    HeldInputs held;
    const auto paths = input_paths(names, request);
    for (size_t i = 0; i < paths.size(); ++i) {
        if (paths[i]) held[names.inputs[i].name] = read_array_file(*paths[i]).array;
    }
    std::map<Symbol, int64_t> sizes;
    const auto values = given_values(names, request);
    for (size_t i = 0; i < values.size(); ++i) {
        if (values[i]) sizes[names.parameters[i].name] = static_cast<int64_t>(values[i]->bits);
    }
    if (!request.sizes.empty())
        fail_run({"--size"},
                 "a model's inputs decide its sizes\n  use -i, or -p for a symbolic one");
    request.inputs.clear();
    request.parameters.clear();
    ImportedModel imported = model.import(held, std::move(sizes));
    held.merge(imported.weights);
    return {{std::move(imported.program), {}}, std::move(held)};
}

std::map<Symbol, const tw_buffer*> weights_of(const ProgramFile& file) {
    std::map<Symbol, const tw_buffer*> weights;
    for (const Array& input : file.source.program.inputs) {
        if (input.is_constant && file.held.contains(input.name))
            weights[input.name] = file.held.at(input.name).raw_buffer();
    }
    return weights;
}

GivenCall::GivenCall(const ProgramFile& file, const Request& request) {
    const Program& program = file.source.program;
    known.parameters = given_values(program, request);
    const Stage* last = nullptr;
    for (const OutputRequest& output : output_requests(program, request)) {
        if (std::exchange(last, output.stage) == output.stage) continue;
        auto& axes = known.outputs.emplace_back();
        if (!output.sizes) continue;
        axes.emplace();
        for (const int size : *output.sizes) axes->push_back({0, size});
    }
    arrays = load_inputs(program, request, file.held);
    for (const Buffer<>& array : arrays)
        known.inputs.push_back(array.defined() ? array.raw_buffer() : nullptr);
}

}  // namespace tilewright::core
