// What a generator's inputs and outputs share, whatever their types.
#pragma once

#include <variant>

#include "tilewright/func.h"
#include "tilewright/param.h"

namespace tilewright::detail {

/// One type, or one for each component of a tuple.
struct PortTypes {
    PortTypes() = default;
    PortTypes(Type type);
    PortTypes(std::initializer_list<Type> types);
    PortTypes(std::vector<Type> types);

    std::vector<Type> list;
};

/// What is known of a port. No types, or -1, leaves that open.
struct PortShape {
    PortTypes types = {};
    int dimensions = -1;
    /// Of an array.
    int size = -1;
};

/// What `apply` passes for one input: a value, or an array of them.
struct Supplied {
    using Value = std::variant<Operand, Func, ImageParam, Buffer<const void>>;

    template <typename T>
    explicit Supplied(const T& given) {
        if constexpr (std::is_base_of_v<Func, T>) {
            values.emplace_back(std::in_place_type<Func>, given);
        } else if constexpr (std::is_base_of_v<ImageParam, T>) {
            values.emplace_back(std::in_place_type<ImageParam>, given);
        } else if constexpr (std::is_convertible_v<const T&, Operand>) {
            values.emplace_back(std::in_place_type<Operand>, given);
        } else if constexpr (std::is_convertible_v<const T&, Buffer<const void>>) {
            values.emplace_back(std::in_place_type<Buffer<const void>>, given);
        } else {
            for (const auto& element : given) values.push_back(Supplied(element).values[0]);
        }
    }

    std::vector<Value> values;
};

/// Keeps the handles that a generator's member is made of in step with its declaration.
class Port {
    using Where = SourceLocation;

public:
    enum class Role : uint8_t { scalar_input, func_input, buffer_input, output };
    using Handles = std::variant<Expr*, Func*, ImageParam*, std::vector<Expr>*, std::vector<Func>*,
                                 std::vector<ImageParam>*>;
    /// Of a scalar. Each may be undefined.
    struct Values {
        Expr initial, min, max;
    };

    /// `fixed` is what the C++ type says, and `given` what the constructor's arguments do.
    Port(const Located<std::string>& name, Role role, Handles handles, const PortShape& fixed,
         const PortShape& given, Values values);
    ~Port();
    Port(const Port&) = delete;
    Port& operator=(const Port&) = delete;

    const std::string& name() const { return name_; }
    // These refuse to answer what is still open.
    std::vector<Type> types(const Where& where) const;
    Type type(const Where& where) const;
    int dimensions(const Where& where) const;

    /// Settles what is open, and refuses to change what is not.
    void declare(const PortShape& shape, const Where& where);

    // An input that `apply` supplied ignores its estimates.
    void set_estimate(size_t index, const Operand& value);
    void set_estimate(const Var& axis, const Operand& min, const Operand& extent);
    void set_estimates(const Region& estimates, const Where& where);

private:
    friend struct GeneratorState;

    bool is_array() const;
    bool is_output() const { return role_ == Role::output; }
    /// Such as "the input `photo`".
    std::string label() const;
    std::string element_name(size_t index) const;
    template <typename Handle>
    std::vector<Handle> held() const;
    template <typename Handle>
    void hold(const std::vector<Handle>& handles);

    void merge(const PortShape& shape, const Where& where);
    /// Makes new handles, for an input only once nothing is open.
    void renew();
    void renew_outputs(size_t count);
    void renew_scalars(size_t count);
    /// Those of "type", "dim" and "size" that are open.
    std::vector<std::string> open_fields() const;
    void set_field(const std::string& field, const std::string& text);
    [[noreturn]] void refuse_open(const std::string& field, const Where& where) const;

    void supply(const Supplied& supplied);
    Expr supplied_scalar(const Supplied::Value& value);
    Func supplied_func(const Supplied::Value& value);
    ImageParam supplied_buffer(const Supplied::Value& value);

    /// Refuses an input that cannot be an argument of a compiled function.
    void check_settled() const;
    /// Of an output, once they are defined as declared.
    std::vector<Func> checked_outputs();

    std::string name_;
    Where where_;
    Role role_;
    Handles handles_;
    PortShape shape_;
    Values values_;
    bool has_handles_ = false;
    // The arguments behind the handles of an input, unless it was supplied.
    std::vector<Param<>> params_;
    std::vector<ImageParam> images_;
};

}  // namespace tilewright::detail
