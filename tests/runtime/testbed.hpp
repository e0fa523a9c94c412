#pragma once

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cmath>

#include "can/codec/log/log_file.hpp"
#include "gen/messages.hpp"
#include "tests/support/in_process.hpp"
#include "tests/support/process.hpp"

namespace executor::runtime {

using namespace std::chrono_literals;
using namespace gen::bus;
using test::must;
using test::named;

/// Changes a system's tables so that it needs no iceoryx, for as long as this lives.
class KeptInProcess {
public:
    explicit KeptInProcess(detail::SystemConfig& config) : topics_{config.topics.begin(), config.topics.end()} {
        for (auto& topic : topics_) topic.exported = false;
        config.topics = topics_;
        config.imports = {};
    }

private:
    std::vector<ipc::detail::TopicConfig> topics_;
};

class Testbed : public testing::Test {
protected:
    /// The commands 1, 2, 3, ... at these times.
    void command_at(const std::vector<Duration>& times) const {
        auto log = must(can::LogWriter::create(options_.replay));
        std::uint32_t value = 0;
        for (const Duration time : times) {
            can::LogEntry entry{"can0"};
            Command{++value}.encode(entry.frame);
            entry.frame.time = start + time;
            log.append(entry);
        }
        must(log.flush());
    }

    void command_every(Duration period, int count) const {
        std::vector<Duration> times;
        times.reserve(static_cast<std::size_t>(count));
        for (int i = 0; i < count; ++i) times.push_back(i * period);
        command_at(times);
    }

    Stats run() { return test::run_to_end(*test::create(options_)); }

    /// "value@milliseconds" for each frame of a message.
    template <class Message>
    std::vector<std::string> sent() {
        std::vector<std::string> frames;
        for (const auto& message : test::read_messages<Message>(options_.record_sent)) {
            frames.push_back(fmt::format("{}@{:g}", message.value, (message.time - start) / 1.0ms));
        }
        return frames;
    }

    template <class Message>
    std::vector<std::uint32_t> values() {
        std::vector<std::uint32_t> values;
        for (const auto& message : test::read_messages<Message>(options_.record_sent)) values.push_back(message.value);
        return values;
    }

    static constexpr Time start{1'700'000'000s};
    test::TempDir folder_;
    Options options_ = test::replaying(folder_ / "in.log", folder_ / "out.log");
};

class TestbedLive : public Testbed {
protected:
    void SetUp() override {
        SKIP_IF(test::iceoryx_obstacle());
        options_.speed = 1;
    }

    /// At which the system keeps up with a command every millisecond.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    static constexpr double busy_time_scale = 10;
#else
    static constexpr double busy_time_scale = 1;
#endif

    /// Nothing is assumed to be on time, only to be counted.
    void expect_every_sample_counted(const Stats& stats, std::uint64_t commands) {
        EXPECT_EQ(named(stats.tasks, "echo").runs, commands);
        for (const char* name : {"pooled", "multiply"}) {
            const TaskStats& task = named(stats.tasks, name);
            EXPECT_GT(task.runs, 0U) << name;
            EXPECT_EQ(task.runs + task.dropped, commands) << name;
        }
        const OutputStats& pooled = named(stats.channels[0].outputs, "Pooled");
        EXPECT_EQ(pooled.sent + pooled.superseded, named(stats.tasks, "pooled").runs);
        EXPECT_GT(named(stats.tasks, "sample").runs, 1U);
        // The stage adds up what it gets, so each sample that it lost takes at most the latest value off its total.
        const std::uint64_t dropped = named(stats.tasks, "multiply").dropped;
        const auto squares = test::read_messages<Squared>(options_.record_sent);
        EXPECT_THAT(squares, testing::Not(testing::IsEmpty()));
        for (const auto& squared : squares) {
            const auto value = static_cast<std::uint64_t>(std::lround(std::sqrt(squared.value)));
            const std::uint64_t whole = value * (value + 1) / 2;
            EXPECT_EQ(squared.value, value * value);
            EXPECT_THAT(squared.total,
                        testing::AllOf(testing::Le(whole), testing::Ge(whole - std::min(whole, dropped * value))));
        }
    }
};

}  // namespace executor::runtime
