#pragma once

#include <fmt/format.h>

#include "tests/hil/mirror.hpp"

namespace executor::test {

using testing::ElementsAre;

/// Runs the tools and the system 'served', as a user would.
class Served : public Mirror {
protected:
    Served() {
        system_ = source_folder() / "tests/service/system.yaml";
        program_ = build_folder() / "tests/bin/served";
        log_ = folder_ / "served.test.log";
    }

    [[nodiscard]] static std::string ask(const char* request, const char* answer, const char* more = "") {
        return fmt::format(R"(request: {{uds: "{}", answer: "{}"{}}})", request, answer, more);
    }

    /// Replays frames that are given as "MILLISECONDS ID#DATA", until 100 ms after the last.
    void feed(const char* interface, const Arguments& frames, const Arguments& flags = {}) const {
        std::string text = fmt::format("(100.000000) {} 001#\n", interface);
        for (const std::string& frame : frames)
            text +=
                fmt::format("({:.6f}) {}{}\n", 100 + std::stod(frame) / 1000, interface, frame.substr(frame.find(' ')));
        text += fmt::format("({:.6f}) {} 001#\n", 100.1 + std::stod(frames.back()) / 1000, interface);
        EXPECT_THAT(run(replay(folder_.write("in.log", text), joined({"--record-sent", sent_}, flags))), ends_with(0));
    }

    /// The data of the frames that it has sent with that id.
    [[nodiscard]] Arguments sent(std::uint32_t id) const {
        Arguments lines;
        for (const can::Frame& frame : frames_of(sent_, id))
            lines.push_back(fmt::format("{:02X}", fmt::join(std::span{frame.data}.first(frame.length), "")));
        return lines;
    }

    [[nodiscard]] Duration time_of(std::uint32_t id, std::size_t index) const {
        return frames_of(sent_, id).at(index).time - Time{100s};
    }

    std::string sent_ = folder_ / "sent.log";
};

}  // namespace executor::test
