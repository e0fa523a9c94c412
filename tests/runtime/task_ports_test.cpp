#include "src/runtime/task/task_ports.hpp"

#include <gtest/gtest.h>

#include <thread>

namespace executor::ipc {
namespace {

TEST(TaskPorts, NeverLoseTheLatestValueWhileAnotherThreadReplacesIt) {
    const detail::TopicConfig topic_config{
        .name = "number", .size = 8, .slots = detail::slots_for_writer + detail::slots_for_reader(1)};
    const std::array topics{std::make_shared<Topic>(topic_config, 0)};
    const std::array<std::size_t, 1> inputs{0};
    const runtime::detail::TaskConfig task{.name = "reader", .period = Duration{1}, .inputs = inputs};
    WakerRelay nobody;
    runtime::TaskPorts ports{task, topics, {}, nobody};
    ports.start({}, {});
    runtime::Run run{task};
    const auto write = [&] {
        static_cast<void>(topics[0]->draft());
        topics[0]->commit({.valid = true});
    };
    write();
    const std::jthread writer{[&](const std::stop_token& stop) {
        while (!stop.stop_requested()) write();
    }};

    for (Time now{}; now < Time{Duration{300'000}}; now += Duration{1}) {
        ASSERT_TRUE(ports.begin(run, now));
        ASSERT_TRUE(run.inputs_valid());
        ports.finish(run, now, runtime::TaskPorts::Outcome::ran);
    }
}

}  // namespace
}  // namespace executor::ipc
