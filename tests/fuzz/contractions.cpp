#include "fuzz/contractions.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

namespace tilewright::core::fuzz {
namespace {

/// A coordinate, and how many values it is expected to take.
struct Coordinate {
    std::string text;
    int estimate = 1;
};

using Coordinates = std::vector<Coordinate>;

struct Reduced {
    Coordinate axis;
    /// Empty if it is the extent of the first operand that has this axis.
    std::string extent;
};

std::string listed(const Coordinates& coordinates) {
    std::string text;
    for (const Coordinate& one : coordinates) text += (text.empty() ? "" : ", ") + one.text;
    return text;
}

std::string estimate_line(std::string_view array, const Coordinates& axes) {
    std::string text;
    for (const Coordinate& axis : axes)
        text += fmt::format("{}: 0..{}, ", axis.text, axis.estimate - 1);
    return axes.empty() ? "" : fmt::format("estimate {}({})\n", array, text);
}

class ContractionWriter {
public:
    explicit ContractionWriter(Random& random)
        : random_(random),
          type_(random.pick({"f32", "f32", "f32", "f32", "f64", "f64", "i32", "i32", "i32"})),
          is_float_(type_[0] == 'f') {}

    std::string write() && {
        text_ = "param p: i32\nestimate p = 8\n";
        if (random_.percent(50)) {
            product();
        } else {
            convolution();
        }
        define();
        return text_ + estimate_line("out", pure_);
    }

private:
    Coordinate pure(std::string name, int estimate) {
        return pure_.emplace_back(Coordinate{std::move(name), estimate});
    }

    /// One of at most four.
    Coordinate reduced(std::string extent, int estimate) {
        const Coordinate axis{fmt::format("r.{}", "xyzw"[reduced_.size()]), estimate};
        reduced_.push_back({axis, std::move(extent)});
        return axis;
    }
    Coordinate reduced(int extent) { return reduced(std::to_string(extent), extent); }

    int any_size() { return random_.pick({24, 64, 97, 128, 500, 1024, 4096}); }

    Coordinate any_depth(bool is_long) {
        if (random_.percent(40)) return reduced("", any_size());
        if (random_.percent(35)) {
            const int scale = is_long ? random_.pick({1, 11, 83}) : random_.pick({1, 11});
            return reduced(fmt::format("p * {}", scale), 8 * scale);
        }
        return reduced(is_long ? random_.pick({1, 7, 16, 33, 64, 67, 300, 515})
                               : random_.pick({1, 3, 4, 9, 16, 35}));
    }

    /// Defines a stage of `source`, and gives its name. It may read other places along `free`.
    std::string prepared(const std::string& name, const std::string& source,
                         const Coordinates& axes, std::optional<size_t> free) {
        const auto read = [&](std::string_view place = "{}") {
            Coordinates at = axes;
            if (free) at[*free].text = fmt::format(fmt::runtime(place), at[*free].text);
            return fmt::format("{}({})", source, listed(at));
        };
        const std::string left = fmt::format("{}({})", name, listed(axes));
        std::string value = read();
        switch (random_.between(0, 9)) {
        case 0: value += " + 1"; break;
        case 1: value = fmt::format("select(d0 % 3 == 1, {0}, {0} * 2)", value); break;
        case 2: value += " - " + read("{} + 1"); break;
        case 3: value = read(random_.pick({"2 * {}", "5 - {}", "{} / 2", "{} % 4"})); break;
        case 4:
            text_ += fmt::format("rdom {}_r(0, {})\n", name, random_.pick({2, 2, 51}));
            value = fmt::format("maximum({}_r, min({}, 3))", name, read("{} + " + name + "_r"));
            break;
        case 5: value += fmt::format("\n{} *= 2", left); break;
        case 6:
            text_ += fmt::format("input {}_keys: u8[d0]\n", name);
            value = read(name + "_keys({}) % 5");
            break;
        default: break;
        }
        text_ += fmt::format("{} = {}\n", left, value);
        if (random_.percent(4)) outputs_ += ", " + name;
        return name;
    }

    /// Declares an input, and adds its read to the operands.
    void operand(const std::string& name, Coordinates at, bool has_boundary = false) {
        Coordinates axes;
        std::optional<size_t> free;
        for (const Coordinate& one : at) {
            const auto depth = std::ranges::find_if(reduced_, [&](const Reduced& r) {
                return r.extent.empty() && r.axis.text == one.text;
            });
            if (depth != reduced_.end()) {
                depth->extent = fmt::format("{}.extent({})", name, axes.size());
            } else if (!free || random_.percent(50)) {
                free = axes.size();
            }
            axes.push_back({fmt::format("d{}", axes.size()), one.estimate});
        }
        const std::string stored = is_float_             ? type_
                                   : random_.percent(12) ? random_.pick({"i16", "u8", "i8", "i32"})
                                   : operands_.empty()   ? "u8"
                                                         : "i8";
        text_ += fmt::format("{}input {}: {}[{}]\n{}",
                             random_.percent(operands_.empty() ? 8 : 40) ? "constant " : "", name,
                             stored, listed(axes), estimate_line(name, axes));
        std::string read = name;
        if (has_boundary) {
            read = random_.percent(70)
                       ? fmt::format("constant_exterior({}, {})", name, random_.pick({0, 0, 0, 3}))
                       : fmt::format("{}({})", random_.pick({"repeat_edge", "mirror_image"}), name);
        }
        if (has_boundary && random_.percent(80)) {
            text_ += fmt::format("{0}1({1}) = {2}({1})\n", name, listed(axes), read);
            read = name + "1";
        }
        for (const char* step : {"2", "3"}) {
            if (random_.percent(15))
                read = prepared(fmt::format("{}{}", name, step), read, axes, free);
        }
        if (random_.percent(6)) {
            const Coordinates turned(axes.rbegin(), axes.rend());
            text_ += fmt::format("{}4({}) = {}({})\n", name, listed(turned), read, listed(axes));
            std::ranges::reverse(at);
            read = name + "4";
        }
        if (operands_.empty()) first_ = read;
        operands_.push_back(fmt::format("{}({}({}))", type_, read, listed(at)));
    }

    void product() {
        const Coordinate k = any_depth(true);
        Coordinates a = {k};
        Coordinates b = {k};
        const int kind = random_.between(0, 5);
        if (kind != 0) b.insert(b.begin(), pure("x", any_size()));
        if (kind != 1) a.push_back(pure("y", any_size()));
        if (random_.percent(25)) {
            const Coordinate batch = pure("n", random_.pick({2, 8, 64}));
            a.push_back(batch);
            if (random_.percent(75)) b.push_back(batch);
        }
        if (random_.percent(12)) b.push_back(pure("z", random_.pick({3, 32})));
        if (random_.percent(15)) {
            a.push_back(reduced(random_.pick({2, 3, 5})));
            b.push_back(a.back());
        }
        for (Coordinates* order : {&a, &b, &pure_}) {
            if (random_.percent(order == &pure_ ? 25 : 65)) random_.shuffle(*order);
        }
        operand("a", a);
        if (a.size() == b.size() && random_.percent(12)) {
            operands_.push_back(fmt::format("{}({}({}))", type_, first_, listed(b)));
        } else {
            operand("b", b);
        }
        if (random_.percent(5)) operand("scale", {k});
    }

    /// Adds the axes of space to the output, the image and the filter.
    void add_space(Coordinates& image, Coordinates& filter, bool has_boundary) {
        const int rank = random_.pick({1, 2, 2, 2, 3});
        const int stride = random_.pick({1, 1, 1, 2, 2, 3});
        const int dilation = random_.pick({1, 1, 1, 1, 1, 1, 2, 2, -1});
        const int usual = rank == 3 ? random_.pick({1, 2, 3}) : random_.pick({1, 2, 3, 3, 3, 5});
        for (int d = 0; d < rank; ++d) {
            const int window = random_.percent(85) ? usual : random_.between(1, 3);
            const int size = rank == 1 ? any_size() : random_.pick({7, 14, 28, 56});
            const Coordinate axis = pure(std::string(1, "xyz"[d]), size);
            filter.push_back(reduced(window));
            image.push_back(
                {fmt::format("{} * {} + {} * {} - {}", axis.text, stride, filter.back().text,
                             dilation, has_boundary ? window / 2 : 0),
                 (size * stride) + (window * std::abs(dilation))});
        }
    }

    void convolution() {
        enum Kind : uint8_t { dense, grouped, depthwise, pooling };
        const Kind kind =
            random_.pick({dense, dense, dense, grouped, depthwise, depthwise, pooling});
        const bool has_boundary = random_.percent(55);
        const bool has_inner_channels = random_.percent(55);
        const bool reduces_channels_first = random_.percent(60);
        const bool mixes = kind == dense || kind == grouped;
        const Coordinate c = {"c", random_.pick({16, 24, 64, 256})};
        const int group = random_.pick({2, 4, 8});
        const auto add_depth = [&] { return kind == dense ? any_depth(false) : reduced(group); };

        Coordinates image;
        Coordinates filter;
        Coordinate depth = mixes && reduces_channels_first ? add_depth() : c;
        add_space(image, filter, has_boundary);
        if (mixes && !reduces_channels_first) depth = add_depth();
        Coordinate channel = depth;
        if (kind == grouped) {
            channel = {
                fmt::format("c / {} * {} + {}", random_.pick({group, 16}), group, depth.text),
                c.estimate};
        }
        image.insert(has_inner_channels ? image.begin() : image.end(), channel);
        pure_.insert(has_inner_channels ? pure_.begin() : pure_.end(), c);
        if (mixes) filter.push_back(depth);
        filter.insert(random_.percent(50) ? filter.begin() : filter.end(), c);
        if (random_.percent(20)) random_.shuffle(filter);
        if (random_.percent(35)) image.push_back(pure("n", random_.pick({1, 4})));
        operand("a", image, has_boundary);
        if (kind != pooling) operand("b", filter);
    }

    std::string bias() {
        const Coordinate axis = random_.pick(pure_);
        text_ += fmt::format("input bias: {}[d0]\n", type_);
        return fmt::format("bias({})", axis.text);
    }

    /// "sum", "product", "minimum" or "maximum".
    std::string any_reduction() {
        if (random_.percent(operands_.size() == 1 ? 35 : 82)) return "sum";
        return !is_float_ && random_.percent(25) ? "product" : random_.pick({"minimum", "maximum"});
    }

    void write_update(const std::string& left, const std::string& reduction,
                      const std::string& term, bool starts_with_bias) {
        std::string start = reduction == "product" ? "1" : "0";
        if (reduction == "minimum") start = is_float_ ? "inf" : "2147483647";
        if (reduction == "maximum") start = is_float_ ? "-inf" : "-2147483648";
        if (starts_with_bias) start = bias();
        text_ += fmt::format("{} = {}({})\n", left, type_, start);
        if (reduction == "sum" || reduction == "product") {
            const char sign = reduction == "product" ? '*' : random_.percent(8) ? '-' : '+';
            text_ += fmt::format("{} {}= {} for r\n", left, sign, term);
        } else if (random_.percent(40)) {
            text_ += fmt::format("{0} = {1}({2}, {0}) for r\n", left, reduction.substr(0, 3), term);
        } else {
            text_ += fmt::format("{0} = {1}({0}, {2}) for r\n", left, reduction.substr(0, 3), term);
        }
    }

    /// Makes a stage of `value`, and reads it as more than a plain epilogue would.
    std::string further_use(const std::string& value) {
        text_ += fmt::format("mid({}) = {}\n", listed(pure_), value);
        Coordinates at = pure_;
        std::string& moved = at[random_.between(0, static_cast<int>(at.size()) - 1)].text;
        const std::string axis = moved;
        switch (random_.between(0, 4)) {
        case 0: moved += " + 1"; return fmt::format("mid({}) - mid({})", listed(at), listed(pure_));
        case 1: moved = fmt::format("{} / 2", axis); break;
        case 2: outputs_ += ", mid"; break;
        case 3: random_.shuffle(pure_); break;
        default:
            text_ += fmt::format("input w: {}[d0, d1]\nrdom s(0, 9)\n", type_);
            moved = "s";
            return fmt::format("sum(s, mid({}) * w({}, s), \"layer\")", listed(at), axis);
        }
        return fmt::format("mid({})", listed(at));
    }

    std::string epilogue(std::string value, bool may_add_bias) {
        if (may_add_bias && random_.percent(60)) value += " + " + bias();
        if (random_.percent(15)) {
            text_ += fmt::format("input residual: {}[{}]\n", type_, listed(pure_));
            value += fmt::format(" + residual({})", listed(pure_));
        }
        if (random_.percent(20)) {
            text_ += fmt::format("biased({}) = {}\n", listed(pure_), value);
            value = fmt::format("biased({})", listed(pure_));
        }
        if (random_.percent(20)) value = further_use(value);
        if (!is_float_ && random_.percent(50))
            return fmt::format("u8(clamp(({}) >> {}, 0, 255))", value, random_.between(0, 12));
        return fmt::format(fmt::runtime(random_.pick({"{}", "max({}, 0)", "clamp({}, 0, 6)"})),
                           value);
    }

    void define() {
        std::string domain;
        for (const Reduced& one : reduced_) {
            const bool is_whole = one.extent.ends_with(')');
            domain += fmt::format("{}, {}, ", is_whole || random_.percent(85) ? 0 : -1, one.extent);
        }
        text_ += fmt::format("rdom r({})\n", domain);
        const std::string reduction = any_reduction();
        // Zero times infinity would bring NaNs to a minimum, which then depends on their order.
        const std::string term =
            fmt::format("{}", fmt::join(operands_, reduction == "sum" ? " * " : " + "));
        const bool is_output = random_.percent(35);
        const bool starts_with_bias = random_.percent(25);
        const std::string out = fmt::format("out({})", listed(pure_));
        std::string value = fmt::format("acc({})", listed(pure_));
        if (!starts_with_bias && random_.percent(30)) {
            value = fmt::format("{}(r, {}, \"acc\")", reduction, term);
        } else {
            write_update(is_output ? out : value, reduction, term, starts_with_bias);
            if (random_.percent(15))
                text_ += fmt::format("{0} = max({0}, 0)\n", is_output ? out : value);
            if (is_output) value.clear();
        }
        if (!value.empty()) {
            if (!is_output) value = epilogue(value, !starts_with_bias);
            text_ += fmt::format("out({}) = {}\n", listed(pure_), value);
        }
        text_ += fmt::format("output {}\n", outputs_);
        if (random_.percent(10))
            text_ += fmt::format("bound out({}: 0..{})\n", random_.pick(pure_).text,
                                 random_.pick({0, 6, 15, 32}));
    }

    Random& random_;
    /// Of the accumulator.
    const std::string type_;
    const bool is_float_;
    std::string text_;
    Coordinates pure_;
    std::vector<Reduced> reduced_;
    std::vector<std::string> operands_;
    /// The array that the first operand reads.
    std::string first_;
    std::string outputs_ = "out";
};

}  // namespace

std::string random_contraction(Random& random) {
    return ContractionWriter(random).write();
}

}  // namespace tilewright::core::fuzz
