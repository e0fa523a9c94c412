#pragma once

#include <fmt/format.h>

#include <csignal>

#include "tests/hil/mirror.hpp"

namespace executor::test {

/// Runs the tools and the system 'ecu', as a user would.
class Ecu : public Mirror {
protected:
    Ecu() {
        system_ = source_folder() / "tests/ecu/system.yaml";
        program_ = build_folder() / "tests/bin/ecu";
        log_ = folder_ / "ecu.test.log";
    }

    /// The codes of ecu::Obey.
    enum Code : std::uint8_t { state = 1, silence, burst, mode, number, count, mode_and_state, crash, spoil };

    [[nodiscard]] static std::string command(Code code, int value = 0) {
        return fmt::format("set: {{bus.Command.Code: {}, bus.Command.Value: {}}}", int{code}, value);
    }

    /// Each frame is given as "MILLISECONDS ID#DATA". The first is at 0.
    [[nodiscard]] std::string log_of(const Arguments& frames) const {
        std::string text = "(100.000000) can0 001#\n";
        for (const std::string& frame : frames)
            text += fmt::format("({:.6f}) can0{}\n", 100 + std::stod(frame) / 1000, frame.substr(frame.find(' ')));
        return folder_.write("in.log", text);
    }

    /// The frames with that id which the system sends for those, in the same form without the id.
    [[nodiscard]] Arguments answers(std::uint32_t id, const Arguments& frames, const Arguments& flags = {}) const {
        EXPECT_THAT(run(replay(log_of(frames), joined({"--backend", "host", "--record-sent", sent_}, flags))),
                    ends_with(0));
        return sent(id);
    }

    [[nodiscard]] Arguments sent(std::uint32_t id) const {
        Arguments lines;
        for (const can::Frame& frame : frames_of(sent_, id)) {
            lines.push_back(fmt::format("{} {:02X}", (frame.time - Time{100s}) / 1ms,
                                        fmt::join(std::span{frame.data}.first(frame.length), "")));
        }
        return lines;
    }

    [[nodiscard]] static Finished ctl(const Arguments& arguments) {
        return run(joined({build_folder() / "bin/executor-ctl"}, arguments));
    }

    std::string sent_ = folder_ / "sent.log";
};

class EcuLive : public Ecu {
protected:
    void SetUp() override { SKIP_IF(iceoryx_obstacle()); }

    /// A command every 10 ms has State carry 10 times the scale, for a minute.
    void start(const Arguments& flags = {}) {
        Arguments frames;
        for (int time = 0; time < 60'000; time += 10) frames.push_back(fmt::format("{} 100#010A", time));
        ecu_.emplace(replay(log_of(frames), joined({"--speed", "1", "--best-effort", "--backend", "host"}, flags)));
        ASSERT_TRUE(ecu_->prints("is running"));
    }

    Finished stop() {
        ecu_->signal(SIGINT);
        return ecu_->wait();
    }

    std::optional<Process> ecu_;
};

}  // namespace executor::test
