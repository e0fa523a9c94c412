#pragma once

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "examples/collision_warning/simulated_drive.hpp"
#include "gen/messages.hpp"
#include "tests/support/ends_with.hpp"
#include "tests/support/in_process.hpp"
#include "tests/support/process.hpp"

namespace executor::test {

/// Runs the program collision_warning, as a user would.
class Reference : public testing::Test {
protected:
    using Arguments = std::vector<std::string>;
    using Warning = gen::vehicle::CollisionWarning;

    Reference() { must(fcw::Drive::write(drive_)); }

    [[nodiscard]] static Arguments command(Arguments arguments) {
        arguments.insert(arguments.begin(), build_folder() / "examples/collision_warning");
        return arguments;
    }

    /// With little work for the GPU, and then `more`.
    [[nodiscard]] Arguments light_replay(const Arguments& more) const {
        Arguments arguments{"--replay",           drive_,    "--backend", "host",          "--set",
                            "predict.futures=64", "--stats", stats_,      "--record-sent", sent_};
        arguments.insert(arguments.end(), more.begin(), more.end());
        return command(arguments);
    }

    [[nodiscard]] nlohmann::json stats() const { return nlohmann::json::parse(read_text(stats_)); }

    TempDir folder_;
    std::string drive_ = folder_ / "drive.log";
    std::string sent_ = folder_ / "sent.log";
    std::string stats_ = folder_ / "stats.json";
};

class ReferenceLive : public Reference {
protected:
    void SetUp() override { SKIP_IF(iceoryx_obstacle()); }
};

}  // namespace executor::test
