#pragma once

#include <csignal>

#include "can/codec/log/log_file.hpp"
#include "tests/hil/mirror.hpp"

namespace executor::test {

/// Keeps 'mirror' running in real time while something goes wrong. Its own audit makes its exit status 1 unless
/// everything that was produced is delivered or counted.
class SurvivorLive : public MirrorLive {
protected:
    static constexpr std::uint32_t answer_id = 512;
    static constexpr std::uint32_t beat_id = 514;
    static constexpr int no_answer = 255;  // the substitute's first byte

    /// A request every `period` for a minute. Its value is 1, and 2 from `change` on.
    [[nodiscard]] std::string requests(Duration period, Duration change) const {
        auto log = must(can::LogWriter::create(folder_ / "requests.log"));
        for (std::int64_t i = 0; i * period < 60s; ++i) {
            can::LogEntry entry{"can0", {.time = Time{1s + i * period}, .id = 256, .length = 4}};
            auto& data = entry.frame.data;
            data[0] = i * period < change ? 1 : 2;
            data[2] = static_cast<std::uint8_t>(i % 16);
            data[3] = static_cast<std::uint8_t>(3 * data[0] + 7 * data[2] + 1);
            log.append(entry);
        }
        must(log.flush());
        return folder_ / "requests.log";
    }

    void start(const Arguments& flags = {}, const Arguments& launcher = {}, Duration period = 10ms) {
        mirror_.emplace(joined(launcher, live(requests(period, 200ms), joined({"--record-sent", sent_}, flags))));
        ASSERT_TRUE(mirror_->prints("is running"));
    }

    /// Safe beside the recorder, which may be halfway through a line.
    [[nodiscard]] std::size_t count_sent(const std::string& frame) const {
        const std::string log = read_text(sent_);
        std::size_t count = 0;
        for (std::size_t at = log.find(frame); at != std::string::npos; at = log.find(frame, at + 1)) ++count;
        return count;
    }
    [[nodiscard]] bool goes_on_sending(const std::string& frame) const {
        return eventually([&, wanted = count_sent(frame) + 4] { return count_sent(frame) >= wanted; });
    }

    /// The beat goes on, and every one of its periods so far was sent or counted, with none made up for.
    Finished stop_and_count(int status = 0) {
        EXPECT_TRUE(goes_on_sending(" 202#"));
        mirror_->signal(SIGINT);
        Finished finished = mirror_->wait();
        EXPECT_THAT(finished, testing::AllOf(ends_with(status), Not(ends_with(status, "fault of executor"))));
        const nlohmann::json counters = stats();
        const nlohmann::json& beat = counters["channels"]["bus"]["outputs"]["Beat"];
        const double periods = counters["elapsed_us"].get<double>() / 50'000;
        // The stop takes a few more, and sends a last one.
        EXPECT_THAT(beat["sent"].get<double>() + beat["missed_periods"].get<double>() - periods,
                    testing::AllOf(testing::Ge(-1), testing::Le(10)));
        const nlohmann::json& topic = counters["topics"]["reading"];
        EXPECT_EQ(topic["written"], topic["exported"].get<int>() + topic["not_exported"].get<int>());
        return finished;
    }

    std::string sent_ = folder_ / "sent.log";
    std::optional<Process> mirror_;
};

}  // namespace executor::test
