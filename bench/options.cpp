#include "options.h"

#include <algorithm>
#include <stdexcept>

namespace bench {

Options parse_options(const std::vector<std::string>& words) {
    std::vector<std::string> rest = words;
    Options options;
    options.by_hand = std::erase(rest, "--by-hand") > 0;
    options.dump = std::erase(rest, "--dump") > 0;
    options.alone = std::erase(rest, "--alone") > 0;
    const auto is_flag = [](const std::string& word) { return word.starts_with('-'); };
    if (rest.empty() || rest.size() > 2 || std::ranges::any_of(rest, is_flag)) {
        throw std::runtime_error(
            "the arguments are [--by-hand] [--dump] [--alone] PEER_FOLDER [NAME,...]");
    }
    options.peer_folder = rest[0];
    if (rest.size() == 2) options.names = rest[1];
    return options;
}

}  // namespace bench
