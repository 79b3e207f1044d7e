#pragma once

#include <sstream>
#include <string>
#include <vector>

namespace tilewright::core {

/// The straight-line loops in which `word` occurs, in order.
inline std::vector<std::string> vector_loops(const std::string& assembly,
                                             const std::string& word = "%ymm") {
    std::vector<std::string> loops;
    std::istringstream lines(assembly);
    std::string label;
    std::string body;
    for (std::string line; std::getline(lines, line);) {
        if (line.starts_with(".LBB")) {
            label = line.substr(0, line.find(':'));
            body.clear();
        } else if (line.starts_with("\tj")) {
            if (line.ends_with("\t" + label) && body.find(word) != std::string::npos)
                loops.push_back(body);
            body.clear();
        } else {
            body += line + '\n';
        }
    }
    return loops;
}

inline int occurrences(const std::string& text, const std::string& word) {
    int count = 0;
    for (size_t at = text.find(word); at != std::string::npos; at = text.find(word, at + 1))
        ++count;
    return count;
}

}  // namespace tilewright::core
