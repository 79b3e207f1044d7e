#include "options.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <stdexcept>

#include "peer_files.h"

namespace bench {
namespace {

[[noreturn]] void refuse(const std::string& why) {
    throw std::runtime_error(
        why +
        "\n  the arguments are [MODE] PEER_FOLDER [NAME,...], and the modes are:"
        "\n    [--by-hand] [--summary=FOLDER]\n    [--by-hand] --alone[=PEER]"
        "\n    [--by-hand] --dump\n    --cliffs\n    --ranking");
}

void read_flag(const std::string& word, Options& options) {
    const std::map<std::string, Mode> modes = {{"--dump", Mode::dump},
                                               {"--alone", Mode::alone},
                                               {"--cliffs", Mode::cliffs},
                                               {"--ranking", Mode::ranking}};
    const std::string flag = word.substr(0, word.find('='));
    const std::string value = word.substr(std::min(flag.size() + 1, word.size()));
    if (word == "--by-hand") {
        options.by_hand = true;
    } else if (flag == "--summary" && !value.empty()) {
        options.summary_folder = value;
    } else if (modes.contains(word) || flag == "--alone") {
        if (options.mode != Mode::contest) refuse(fmt::format("`{}` is a second mode", word));
        options.mode = modes.at(flag);
        options.peer = value;
    } else {
        refuse(fmt::format("cannot read `{}`", word));
    }
}

void check_flags_agree(const Options& options) {
    if (options.by_hand && (options.mode == Mode::cliffs || options.mode == Mode::ranking)) {
        refuse("this mode is about automatic schedules, so it does not take --by-hand");
    }
    if (!options.summary_folder.empty() && options.mode != Mode::contest) {
        refuse("only the contest writes a summary");
    }
    const std::vector<std::string> peers = peer_names(options.by_hand);
    if (!options.peer.empty() && std::ranges::count(peers, options.peer) == 0) {
        throw std::runtime_error(fmt::format("there is no peer `{}`; choose from: {}", options.peer,
                                             fmt::join(peers, " ")));
    }
}

}  // namespace

Options parse_options(const std::vector<std::string>& words) {
    Options options;
    std::vector<std::string> rest;
    for (const std::string& word : words) {
        if (word.starts_with('-')) {
            read_flag(word, options);
        } else {
            rest.push_back(word);
        }
    }
    check_flags_agree(options);
    if (rest.empty()) refuse("the peers' folder is missing");
    if (rest.size() > 2) refuse(fmt::format("`{}` is one argument too many", rest[2]));
    options.peer_folder = rest[0];
    if (rest.size() == 2) options.names = rest[1];
    return options;
}

}  // namespace bench
