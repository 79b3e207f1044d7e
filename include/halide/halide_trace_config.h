// How a trace viewer would draw a pipeline. Generators describe that to `add_trace_tag`, which
// takes any text as a label. Tilewright writes no traces.
#pragma once

#include <string>
#include <utility>
#include <vector>

namespace Halide::Trace {

struct Point {
    Point() = default;
    Point(int across, int down) : x(across), y(down) {}

    int x = 0;
    int y = 0;
};

struct Label {
    Label() = default;
    Label(std::string words, Point place = {}, int fade_in = 0, int fade_out = 0, float scale = 1)
        : text(std::move(words)),
          pos(place),
          fade_in_frames(fade_in),
          fade_out_frames(fade_out),
          h_scale(scale) {}

    std::string text;
    Point pos;
    int fade_in_frames = 0;
    int fade_out_frames = 0;
    float h_scale = 1;
};

struct FuncConfig {
    /// The texts of the labels.
    std::string to_trace_tag() const {
        std::string tag;
        for (const Label& label : labels) tag += (tag.empty() ? "" : " ") + label.text;
        return tag;
    }

    Point pos;
    std::vector<Point> strides;
    std::vector<Label> labels;
    float zoom = 1;
    double min = 0;
    double max = 1;
    int color_dim = -1;
    int load_cost = 0;
    int store_cost = 1;
    int blank_on_end_realization = 0;
    unsigned uninitialized_memory_color = 0;
};

}  // namespace Halide::Trace
