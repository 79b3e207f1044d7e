#include "frontend/onnx/graph.h"

#define ONNX_ML 1
#define ONNX_NAMESPACE onnx
#include <onnx/onnx_pb.h>

#include <charconv>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "support/error.h"

namespace tilewright::core::nn {
namespace {

namespace fs = std::filesystem;
using onnx::TensorProto;

constexpr int64_t oldest_opset = 6;

bool is_own_domain(const std::string& domain) {
    return domain.empty() || domain == "ai.onnx";
}

class GraphReader {
public:
    explicit GraphReader(const std::string& path) : where_{path} {}

    Type type_of(int code, const std::string& name) const {
        static const std::map<int, Type> types = {
            {TensorProto::FLOAT, Float(32)},   {TensorProto::DOUBLE, Float(64)},
            {TensorProto::FLOAT16, Float(16)}, {TensorProto::BFLOAT16, BFloat(16)},
            {TensorProto::INT8, Int(8)},       {TensorProto::INT16, Int(16)},
            {TensorProto::INT32, Int(32)},     {TensorProto::INT64, Int(64)},
            {TensorProto::UINT8, UInt(8)},     {TensorProto::UINT16, UInt(16)},
            {TensorProto::UINT32, UInt(32)},   {TensorProto::UINT64, UInt(64)},
            {TensorProto::BOOL, Bool()}};
        if (!types.contains(code)) {
            fail(where_,
                 "`{}` has ONNX's element type {}, which is not supported\n"
                 "  the types are bool, integers of 8 to 64 bits, and floats of 16 to 64",
                 name, code);
        }
        return types.at(code);
    }

    Buffer<> read(const TensorProto& tensor) const {
        const std::string& name = tensor.name();
        const Type type = type_of(tensor.data_type(), name);
        const Shape shape(tensor.dims().begin(), tensor.dims().end());
        const int64_t count = count_elements(shape, fmt::format("`{}`", name), where_);
        if (tensor.data_location() == TensorProto::EXTERNAL)
            return read_external(tensor, type, shape, count * type.bytes());
        const auto copy = [&](const auto& values, int64_t each) {
            if (std::ssize(values) != count * each) {
                fail(where_, "`{}` is damaged: its shape has {} elements, but its data has {}",
                     name, count, std::ssize(values) / each);
            }
            Buffer<> buffer = allocate(type, shape);
            // Narrow elements are the low bytes of wider fields.
            for (int64_t i = 0; i < count; ++i)
                std::memcpy(buffer.raw_buffer()->host + (i * type.bytes()), &values[i * each],
                            type.bytes());
            return buffer;
        };
        if (tensor.has_raw_data()) return copy(tensor.raw_data(), type.bytes());
        if (type == Float(32)) return copy(tensor.float_data(), 1);
        if (type == Float(64)) return copy(tensor.double_data(), 1);
        if (type == Int(64)) return copy(tensor.int64_data(), 1);
        if (type == UInt(32) || type == UInt(64)) return copy(tensor.uint64_data(), 1);
        return copy(tensor.int32_data(), 1);
    }

    Buffer<> read(const onnx::SparseTensorProto& sparse) const {
        const std::string& name = sparse.values().name();
        const Shape shape(sparse.dims().begin(), sparse.dims().end());
        const int64_t count = count_elements(shape, fmt::format("`{}`", name), where_);
        const Buffer<> values = read(sparse.values());
        const Buffer<> indices = read(sparse.indices());
        const Shape ranges = indices.dimensions() == 2 ? shape : Shape{count};
        const auto damaged = [&] {
            fail(where_, "the indices of the sparse `{}` are damaged", name);
        };
        if (indices.type() != Int(64) ||
            indices.number_of_elements() != values.number_of_elements() * ranges.size())
            damaged();
        Buffer<> dense = allocate(values.type(), shape);
        const int64_t bytes = values.type().bytes();
        if (count > 0) std::memset(dense.raw_buffer()->host, 0, count * bytes);
        const auto* index = reinterpret_cast<const int64_t*>(indices.raw_buffer()->host);
        for (size_t i = 0; i < values.number_of_elements(); ++i) {
            int64_t place = 0;
            for (const int64_t range : ranges) {
                if (*index < 0 || *index >= range) damaged();
                place = (place * range) + *index++;
            }
            std::memcpy(dense.raw_buffer()->host + (place * bytes),
                        values.raw_buffer()->host + (i * bytes), bytes);
        }
        return dense;
    }

    Attribute read(const onnx::AttributeProto& attribute) const {
        using Proto = onnx::AttributeProto;
        switch (attribute.type()) {
        case Proto::INT: return attribute.i();
        case Proto::FLOAT: return double{attribute.f()};
        case Proto::STRING: return attribute.s();
        case Proto::INTS: return std::vector(attribute.ints().begin(), attribute.ints().end());
        case Proto::FLOATS:
            return std::vector(attribute.floats().begin(), attribute.floats().end());
        case Proto::TENSOR: return read(attribute.t());
        case Proto::SPARSE_TENSOR: return read(attribute.sparse_tensor());
        default: return {};
        }
    }

    GraphInput read(const onnx::ValueInfoProto& value) const {
        if (!value.type().has_tensor_type())
            fail(where_, "input `{}` is not a tensor, and only those are supported", value.name());
        const auto& tensor = value.type().tensor_type();
        GraphInput input{Symbol(value.name()), type_of(tensor.elem_type(), value.name()), {}};
        if (!tensor.has_shape()) return input;
        auto& shape = input.shape.emplace();
        for (const auto& dim : tensor.shape().dim()) {
            shape.emplace_back(Symbol(dim.dim_param()));
            // Some exporters write -1 for any size.
            if (dim.has_dim_value() && dim.dim_value() >= 0) shape.back() = dim.dim_value();
        }
        return input;
    }

private:
    static Buffer<> allocate(Type type, const Shape& shape) {
        return {type, std::vector<int>(shape.rbegin(), shape.rend())};
    }

    fs::path external_path(const std::string& name, const std::string& location) const {
        std::error_code error;
        const fs::path folder = fs::canonical(fs::absolute(where_.file).parent_path());
        const fs::path path = fs::weakly_canonical(folder / location, error);
        if (location.find('\0') != std::string::npos || fs::path(location).is_absolute() ||
            (!error && std::ranges::mismatch(folder, path).in1 != folder.end())) {
            fail(where_,
                 "the weights of `{}` are in {:?}, which is outside the model's folder\n"
                 "  put the file itself, not a link, in that folder, and name it from there",
                 name, location);
        }
        if (!fs::is_regular_file(path, error))
            fail_run(where_, "the weights of `{}` are in {:?}, but there is no such file", name,
                     location);
        return path;
    }

    Buffer<> read_external(const TensorProto& tensor, Type type, const Shape& shape,
                           int64_t bytes) const {
        std::map<std::string, std::string> fields;
        for (const auto& entry : tensor.external_data()) fields[entry.key()] = entry.value();
        const auto number = [&](const std::string& key, int64_t value) {
            if (!fields.contains(key)) return value;
            const std::string_view text = fields[key];
            const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
            if (error != std::errc() || end != text.end() || value < 0)
                fail(where_, "`{}` is damaged: the {} of its weights is {:?}", tensor.name(), key,
                     text);
            return value;
        };
        const fs::path path = external_path(tensor.name(), fields["location"]);
        const int64_t offset = number("offset", 0);
        const int64_t there =
            std::min(number("length", bytes), static_cast<int64_t>(fs::file_size(path)) - offset);
        if (there != bytes) {
            fail_run(where_, "`{}` needs {} bytes of {:?} from byte {} on, but has {}",
                     tensor.name(), bytes, fields["location"], offset, std::max<int64_t>(there, 0));
        }
        Buffer<> buffer = allocate(type, shape);
        std::ifstream file(path, std::ios::binary);
        if (!file.seekg(offset).read(reinterpret_cast<char*>(buffer.raw_buffer()->host), bytes))
            fail_run({path}, "cannot read the weights: {}", std::generic_category().message(errno));
        return buffer;
    }

    SourceLocation where_;
};

onnx::ModelProto parse_model(const std::string& path) {
    std::ifstream file(path, std::ios::binary);
    if (!file)
        fail_run({path}, "cannot read the model: {}", std::generic_category().message(errno));
    std::error_code no_size;
    if (const auto bytes = std::filesystem::file_size(path, no_size);
        !no_size && bytes > INT32_MAX) {
        fail({path},
             "the file has {} bytes, and protobuf's limit is 2 GiB\n  save the weights as external "
             "data",
             bytes);
    }
    const google::protobuf::LogSilencer quiet;
    onnx::ModelProto model;
    if (!model.ParseFromIstream(&file))
        fail({path},
             "not an ONNX model, or one that is damaged or cut short: its protobuf does not parse");
    if (!model.has_graph()) fail({path}, "not an ONNX model: it has no graph");
    return model;
}

}  // namespace

int64_t count_elements(const Shape& shape, const std::string& what, const SourceLocation& where) {
    if (std::ssize(shape) > max_rank)
        fail(where, "{} has {} dimensions, and the limit is {}", what, shape.size(), max_rank);
    double product = 1;
    for (const int64_t size : shape) {
        if (size < 0) fail(where, "{} has the negative size {}", what, size);
        product *= static_cast<double>(std::max<int64_t>(size, 1));
    }
    if (product > INT32_MAX) {
        fail(where, "{} has the shape [{}], and the limit is {} elements", what,
             fmt::join(shape, ", "), INT32_MAX);
    }
    return std::ranges::count(shape, 0) > 0 ? 0 : static_cast<int64_t>(product);
}

Shape shape_of(const Buffer<>& buffer) {
    Shape shape;
    for (int d = buffer.dimensions() - 1; d >= 0; --d) shape.push_back(buffer.dim(d).extent());
    return shape;
}

Graph read_graph(const std::string& path, void (*check)(const Graph&)) {
    const onnx::ModelProto model = parse_model(path);
    const onnx::GraphProto& proto = model.graph();
    Graph graph{{path}};
    for (const auto& imported : model.opset_import()) {
        if (is_own_domain(imported.domain())) graph.opset = imported.version();
    }
    for (const onnx::NodeProto& node : proto.node()) {
        const std::string domain = is_own_domain(node.domain()) ? "" : node.domain() + '.';
        graph.operations.push_back(
            {domain + node.op_type(),
             node.name().empty() && node.output_size() > 0 ? node.output(0) : node.name(),
             {node.input().begin(), node.input().end()},
             {node.output().begin(), node.output().end()}});
    }
    check(graph);
    if (graph.opset == 0) fail(graph.where, "the model is damaged: it names no opset");
    if (graph.opset < oldest_opset) {
        fail(graph.where, "the model has opset {}, and the oldest that is supported is {}",
             graph.opset, oldest_opset);
    }

    const GraphReader reader(path);
    for (int i = 0; i < proto.node_size(); ++i) {
        for (const onnx::AttributeProto& attribute : proto.node(i).attribute())
            graph.operations[i].attributes[attribute.name()] = reader.read(attribute);
    }
    for (const TensorProto& tensor : proto.initializer())
        graph.initializers[Symbol(tensor.name())] = reader.read(tensor);
    for (const onnx::SparseTensorProto& tensor : proto.sparse_initializer())
        graph.initializers[Symbol(tensor.values().name())] = reader.read(tensor);
    for (const onnx::ValueInfoProto& input : proto.input()) {
        if (!graph.initializers.contains(Symbol(input.name())))
            graph.inputs.push_back(reader.read(input));
    }
    for (const onnx::ValueInfoProto& output : proto.output())
        graph.outputs.emplace_back(output.name());
    if (graph.outputs.empty()) fail(graph.where, "the model has no outputs");
    return graph;
}

}  // namespace tilewright::core::nn
