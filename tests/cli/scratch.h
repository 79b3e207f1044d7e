#pragma once

#include <gmock/gmock.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>
#include <string>
#include <vector>

#include "tilewright/buffer.h"

namespace tilewright::core {

/// Runs each test in an empty directory of its own.
class InScratchDirectory : public testing::Test {
protected:
    void SetUp() override {
        ASSERT_NE(mkdtemp(directory_.data()), nullptr);
        std::filesystem::current_path(directory_);
    }
    void TearDown() override {
        std::filesystem::current_path(previous_);
        std::filesystem::remove_all(directory_);
    }

private:
    std::filesystem::path previous_ = std::filesystem::current_path();
    std::string directory_ = std::filesystem::temp_directory_path() / "tilewright-XXXXXX";
};

inline void save(const std::string& path, const std::string& bytes) {
    std::ofstream(path, std::ios::binary) << bytes;
}

inline std::string contents(const std::string& path) {
    std::ostringstream bytes;
    bytes << std::ifstream(path, std::ios::binary).rdbuf();
    return bytes.str();
}

inline std::set<std::string> files_here() {
    std::set<std::string> names;
    for (const auto& entry : std::filesystem::directory_iterator(".")) {
        names.insert(entry.path().filename());
    }
    return names;
}

/// The elements of a dense array, in memory order.
template <typename T>
std::vector<T> elements(const Buffer<>& array) {
    const T* first = array.as<T>().data();
    return {first, first + array.number_of_elements()};
}

template <typename T>
Buffer<> array_of(const std::vector<int>& sizes, const std::vector<T>& values) {
    Buffer<> array(type_of<T>(), sizes);
    EXPECT_EQ(array.number_of_elements(), values.size());
    std::copy_n(values.begin(), array.number_of_elements(),
                reinterpret_cast<T*>(array.raw_buffer()->host));
    return array;
}

}  // namespace tilewright::core
