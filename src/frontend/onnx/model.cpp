#include "frontend/onnx/model.h"

#include <ranges>
#include <set>

#include "frontend/onnx/operators.h"

namespace tilewright::core {
namespace nn {
namespace {

const std::map<std::string_view, Operator>& all_operators() {
    static const auto all = [] {
        std::map<std::string_view, Operator> by_type;
        for (const auto table : {elementwise_operators(), shape_operators(), window_operators(),
                                 reduction_operators()}) {
            for (const Operator& one : table) by_type.emplace(one.type, one);
        }
        return by_type;
    }();
    return all;
}

void check_operators(const Graph& graph) {
    std::vector<std::string> lines;
    for (const Operation& operation : graph.operations) {
        if (!all_operators().contains(operation.type))
            lines.push_back(fmt::format("{} in node `{}`", operation.type, operation.name));
    }
    if (lines.empty()) return;
    fail(graph.where, "{} an operator that is not supported\n  {}\n  the operators are {}",
         lines.size() == 1 ? "1 node has" : fmt::format("{} nodes have", lines.size()),
         fmt::join(lines, "\n  "), fmt::join(std::views::keys(all_operators()), ", "));
}

std::string describe_input(const GraphInput& input) {
    if (!input.shape) return input.type.to_string();
    std::vector<std::string> sizes;
    for (const auto& size : *input.shape)
        sizes.push_back(std::visit([](const auto& one) { return fmt::format("{}", one); }, size));
    std::ranges::replace(sizes, "", "?");
    return fmt::format("{}[{}]", input.type.to_string(), fmt::join(sizes, ", "));
}

/// Adds to `sizes` what the array says of the symbols.
void match_input(const Graph& graph, const GraphInput& input, const Buffer<>& array,
                 std::map<Symbol, int64_t>& sizes) {
    const Shape shape = shape_of(array);
    bool matches =
        array.type() == input.type && (!input.shape || input.shape->size() == shape.size());
    std::string note;
    for (size_t d = 0; matches && input.shape && d < shape.size(); ++d) {
        const auto* symbol = std::get_if<Symbol>(&(*input.shape)[d]);
        if (symbol != nullptr && symbol->empty()) continue;
        const int64_t size = symbol != nullptr ? sizes.emplace(*symbol, shape[d]).first->second
                                               : std::get<int64_t>((*input.shape)[d]);
        matches = size == shape[d];
        if (!matches && symbol != nullptr) note = fmt::format(", where {} is {}", *symbol, size);
    }
    if (matches) return;
    fail_run(graph.where, "input `{}` is {}{}, but its file holds {}[{}]", input.name,
             describe_input(input), note, array.type().to_string(), fmt::join(shape, ", "));
}

Shape declared_shape(const Graph& graph, const GraphInput& input,
                     const std::map<Symbol, int64_t>& sizes) {
    const auto refuse = [&](const std::string& way_out) {
        fail_run(graph.where, "input `{0}` is {1}, so its size is unknown\n  pass {2}-i {0}=FILE",
                 input.name, describe_input(input), way_out);
    };
    if (!input.shape) refuse("");
    Shape shape;
    for (const auto& size : *input.shape) {
        const auto* symbol = std::get_if<Symbol>(&size);
        if (symbol == nullptr) {
            shape.push_back(std::get<int64_t>(size));
        } else if (sizes.contains(*symbol)) {
            shape.push_back(sizes.at(*symbol));
        } else if (shape.empty()) {
            shape.push_back(1);
        } else {
            refuse(symbol->empty() ? "" : fmt::format("-p {}=SIZE or ", *symbol));
        }
    }
    return shape;
}

void import_operation(const Graph& graph, const Operation& operation, ProgramBuilder& builder,
                      std::map<std::string, Tensor>& tensors) try {
    const Operator& known = all_operators().at(operation.type);
    const bool is_taken = std::ranges::count(graph.outputs, Symbol(operation.name)) > 0;
    Use use{operation,
            graph.opset,
            {},
            builder,
            operation.name + (is_taken ? '/' + operation.type : "")};
    for (const std::string& key : std::views::keys(operation.attributes)) {
        if (fmt::format(" {} ", known.attributes).find(' ' + key + ' ') == std::string::npos)
            use.refuse("the attribute `{}` is unknown", key);
    }
    for (const std::string& name : operation.inputs) {
        if (!name.empty() && !tensors.contains(name))
            use.refuse("it reads `{}`, which no input, initializer or earlier node gives", name);
        use.inputs.push_back(name.empty() ? std::nullopt : std::optional(tensors.at(name)));
    }
    const Tensors results = known.define(use);
    for (size_t i = 0; i < operation.outputs.size(); ++i) {
        if (!use.has_output(i)) continue;
        if (i >= results.size()) use.refuse("it has more outputs than {}", results.size());
        if (!tensors.emplace(operation.outputs[i], results[i]).second)
            use.refuse("it gives `{}`, which is defined already", operation.outputs[i]);
    }
} catch (const CompileError& error) {
    constexpr std::string_view mark = "error: ";
    const std::string_view text = error.what();
    fail(graph.where, "{} node `{}`: {}", operation.type, operation.name,
         text.substr(text.find(mark) + mark.size()));
}

}  // namespace
}  // namespace nn

OnnxModel::OnnxModel(const std::string& path)
    : graph_(std::make_unique<nn::Graph>(nn::read_graph(path, nn::check_operators))) {}

OnnxModel::~OnnxModel() = default;

std::vector<Symbol> OnnxModel::inputs() const {
    std::vector<Symbol> names(graph_->inputs.size());
    std::ranges::transform(graph_->inputs, names.begin(), &nn::GraphInput::name);
    return names;
}

std::vector<Symbol> OnnxModel::symbols() const {
    std::set<Symbol> names;
    for (const nn::GraphInput& input : graph_->inputs) {
        for (size_t d = 0; input.shape && d < input.shape->size(); ++d) {
            if (const auto* name = std::get_if<Symbol>(&(*input.shape)[d])) names.insert(*name);
        }
    }
    names.erase(Symbol());
    return {names.begin(), names.end()};
}

ImportedModel OnnxModel::import(const std::map<Symbol, Buffer<>>& given,
                                std::map<Symbol, int64_t> sizes) const {
    const nn::Graph& graph = *graph_;
    for (const nn::GraphInput& input : graph.inputs) {
        if (given.contains(input.name)) nn::match_input(graph, input, given.at(input.name), sizes);
    }
    nn::ProgramBuilder builder(graph);
    std::map<std::string, nn::Tensor> tensors;
    for (const nn::GraphInput& input : graph.inputs) {
        const Buffer<> elements = given.contains(input.name) ? given.at(input.name) : Buffer<>();
        const nn::Shape shape =
            elements.defined() ? nn::shape_of(elements) : nn::declared_shape(graph, input, sizes);
        if (input.name.empty() || tensors.contains(input.name.str()))
            fail(graph.where, "the model is damaged: each input needs a name of its own");
        tensors.emplace(input.name.str(),
                        builder.add_input(input.name, input.type, shape, elements));
    }
    for (const auto& [name, elements] : graph.initializers)
        tensors.emplace(name.str(), builder.add_constant(name, elements));
    for (const nn::Operation& operation : graph.operations)
        nn::import_operation(graph, operation, builder, tensors);
    for (const Symbol output : graph.outputs) {
        if (output.empty() || !tensors.contains(output.str()))
            fail(graph.where, "the model is damaged: nothing gives its output `{}`", output);
        builder.add_output(output, tensors.at(output.str()));
    }
    return std::move(builder).finish();
}

}  // namespace tilewright::core
