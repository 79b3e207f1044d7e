// Runs the built command, in the current directory.
#pragma once

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <functional>

#include "cli/scratch.h"

namespace tilewright::core {

using Words = std::vector<std::string>;

struct Outcome {
    /// -1 after a signal.
    int status;
    std::string out;
    std::string err;
};

/// `meanwhile` is given the running process.
inline Outcome spawn(const char* program, Words words,
                     const std::function<void(pid_t)>& meanwhile = {}) {
    words.insert(words.begin(), program);
    std::vector<char*> argv(words.size() + 1);
    std::ranges::transform(words, argv.begin(), [](std::string& word) { return word.data(); });
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, 1, "stdout", O_WRONLY | O_CREAT, 0600);
    posix_spawn_file_actions_addopen(&actions, 2, "stderr", O_WRONLY | O_CREAT, 0600);
    pid_t child = 0;
    int status = -1;
    if (posix_spawn(&child, program, &actions, nullptr, argv.data(), environ) == 0) {
        if (meanwhile) meanwhile(child);
        waitpid(child, &status, 0);
    }
    posix_spawn_file_actions_destroy(&actions);
    Outcome outcome = {WIFEXITED(status) ? WEXITSTATUS(status) : -1, contents("stdout"),
                       contents("stderr")};
    std::filesystem::remove("stdout");
    std::filesystem::remove("stderr");
    return outcome;
}

/// Gives what a successful run printed.
inline std::string succeed(const Words& words, const char* program = TILEWRIGHT_COMMAND) {
    const Outcome outcome = spawn(program, words);
    EXPECT_EQ(outcome.status, 0);
    EXPECT_EQ(outcome.err, "");
    return outcome.out;
}

}  // namespace tilewright::core
