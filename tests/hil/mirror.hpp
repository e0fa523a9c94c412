#pragma once

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "tests/support/ends_with.hpp"

namespace executor::test {

using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::Not;

/// Runs executor-hil and the system 'mirror', as a user would.
class Mirror : public testing::Test {
protected:
    using Arguments = std::vector<std::string>;

    static Arguments joined(Arguments first, const Arguments& second) {
        first.insert(first.end(), second.begin(), second.end());
        return first;
    }

    static std::string replaced(std::string text, const std::string& part, const std::string& other) {
        return text.replace(text.find(part), part.size(), other);
    }

    /// `steps` are lines without their dashes. The first is on line 4.
    [[nodiscard]] std::string scenario(const Arguments& steps, const std::string& more = "") const {
        std::string text = fmt::format("format: 1\nsystem: {}\nsteps:\n", system_);
        for (const std::string& step : steps) text += "  - " + step + "\n";
        return folder_.write("test.yaml", text + more);
    }

    [[nodiscard]] Finished hil(const std::string& file, const Arguments& flags = {}) const {
        return run(joined(
            {build_folder() / "bin/executor-hil", "run", file, "--program", program_, "--logs", folder_ / "", "-v"},
            flags));
    }
    [[nodiscard]] Finished play(const Arguments& steps, const Arguments& flags = {}) const {
        return hil(scenario(steps), flags);
    }

    /// Runs the steps, and returns the log of the buses.
    [[nodiscard]] std::string drive(const Arguments& steps) const {
        EXPECT_THAT(play(steps, {"--keep-logs"}), ends_with(0));
        return log_;
    }

    [[nodiscard]] static std::vector<can::Frame> frames_of(const std::string& log, std::uint32_t id) {
        std::vector<can::Frame> frames = read_frames(log);
        std::erase_if(frames, [id](const can::Frame& frame) { return frame.id != id; });
        return frames;
    }

    [[nodiscard]] Arguments replay(const std::string& log, const Arguments& flags = {}) const {
        return joined({program_, "--replay", log, "--stats", stats_}, flags);
    }
    [[nodiscard]] nlohmann::json stats() const { return nlohmann::json::parse(read_text(stats_)); }

    TempDir folder_;
    std::string system_ = source_folder() / "tests/hil/mirror/system.yaml";
    std::string program_ = build_folder() / "tests/bin/mirror";
    std::string log_ = folder_ / "mirror.test.log";
    std::string stats_ = folder_ / "stats.json";
};

class MirrorLive : public Mirror {
protected:
    void SetUp() override { SKIP_IF(iceoryx_obstacle()); }

    [[nodiscard]] Arguments live(const std::string& log, const Arguments& flags = {}) const {
        return replay(log, joined({"--speed", "1", "--best-effort"}, flags));
    }
};

}  // namespace executor::test
