#pragma once

#include <gmock/gmock.h>

#include "tests/support/process.hpp"

namespace executor::test {

/// Runs executor-ctl as a user does.
class CtlTest : public testing::Test {
protected:
    /// "STATUS: OUTPUT"
    static std::string ctl(std::vector<std::string> arguments, const std::function<void()>& prepare = {}) {
        arguments.insert(arguments.begin(), program());
        const Finished finished = run(arguments, prepare);
        return std::to_string(finished.status) + ": " + finished.output;
    }

    static std::string program() { return build_folder() / "bin/executor-ctl"; }

    static auto fails(int status, const char* text) {
        return testing::AllOf(testing::StartsWith(std::to_string(status)), testing::HasSubstr(text),
                              testing::HasSubstr("hint: "));
    }

    TempDir folder_;
};

}  // namespace executor::test
