// The parts of an HTML page. It has no script and needs no other file, so a notebook can show it.
#pragma once

#include <string>
#include <string_view>

namespace tilewright::core::html {

/// For an element's content or an attribute in double quotes. Every name, path and line of the
/// user's passes through this.
std::string escape(std::string_view text);

// Titles and `text` are plain text, and `body` is HTML.

std::string page(std::string_view title, std::string_view body);
std::string section(std::string_view title, std::string_view caption, std::string_view body);
/// Cut short if it is very long.
std::string listing(std::string_view text);
/// Closed until it is clicked.
std::string folded(std::string_view title, std::string_view body);
/// A part of a bar, `share` of its whole length. The title shows under the pointer.
std::string bar(double share, std::string_view colour, std::string_view title);
std::string swatch(std::string_view colour);

/// Neighbours differ, also to the colour-blind.
std::string_view colour(size_t index);

}  // namespace tilewright::core::html
