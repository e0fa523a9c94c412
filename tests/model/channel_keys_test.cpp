#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/support/files.hpp"
#include "tools/model/model.hpp"

namespace executor::model {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

class Gateway : public testing::Test {
protected:
    Gateway() {
        std::string dbc;
        for (int i = 0; i < 10; ++i) dbc += fmt::format("BO_ {} M{}: 1 X\n", 0x100 + i, i);
        folder_.write("bus.dbc", dbc);
    }

    std::optional<System> read(std::string_view routes, std::string_view keys = "transmit: {M0: {period: 10ms}}") {
        diagnostics_ = {};
        const std::string yaml = fmt::format(
            "format: 1\nname: test\nchannels:\n  a: {{interface: can0, dbc: bus.dbc, listen_only: true}}\n"
            "  b: {{interface: can1, dbc: bus.dbc, {}}}\nroutes: {{{}}}",
            keys, routes);
        return read_system(folder_.write("system.yaml", yaml), test::source_folder() / "targets", diagnostics_);
    }

    test::TempDir folder_;
    Diagnostics diagnostics_;
};

TEST_F(Gateway, RoutesExactlyTheIdsThatAreListed) {
    const System system = read("r: {from: a, to: b, ids: [0x203..0x2F1, 0x000007FF, 5], messages: M3}").value();
    for (std::uint32_t id = 0; id < 0x800; ++id) {
        for (const bool extended : {false, true}) {
            const bool listed = extended ? id == 0x7FF : (id >= 0x203 && id <= 0x2F1) || id == 5 || id == 0x103;
            const can::Frame frame{.id = id, .extended = extended};
            EXPECT_EQ(std::ranges::count_if(system.routes[0].ids, [&](auto block) { return block.matches(frame); }),
                      listed ? 1 : 0)
                << id;
        }
    }
}

TEST_F(Gateway, NamesEachMistakeInARoute) {
    for (const auto& [keys, message] : std::initializer_list<std::pair<const char*, const char*>>{
             {"from: b, to: a", "is listen_only"},
             {"from: b, to: b", "back to its own channel"},
             {"from: a, to: b, ids: 0x0F0..0x100", "that 'b.M0' (line 5) sends too"},
             {"from: a, to: b, ids: 1, new_id: 0x100", "sends too"},
             {"from: a, to: b}, q: {from: a, to: b, ids: 1}, s: {from: a, to: b, ids: 0..3",
              "error: route 's' can send an id on 'b' that 'q' (line 6)"},
             {"from: a, to: b, ids: 9..3", "neither an id nor a range"},
             {"from: a, to: b, ids: 0x20000000", "neither an id nor a range"},
             {"from: a, to: b, ids: []", "forwards nothing"},
             {"from: a, to: b, messages: M11", "gives no id for 'M11'"},
             {"from: a, to: b, ids: [1, 2], new_id: 7", "exactly one id"},
             {"from: a, to: b, new_id: 7", "exactly one id"},
             {"from: a, to: b, ids: 1..9, new_id: 0x7FE", "first of 9 ids"},
             {"from: a, to: b, ids: 1, burst: 2", "there is none"}}) {
        EXPECT_FALSE(read(fmt::format("r: {{{}}}", keys))) << keys;
        EXPECT_THAT(diagnostics_.text(), HasSubstr(message));
    }
    EXPECT_TRUE(read("r: {from: a, to: b}"));
    EXPECT_THAT(diagnostics_.text(), HasSubstr("warning: route 'r' can send an id"));
}

TEST_F(Gateway, SpreadsCyclicMessagesSoThatNoTwoAreDueTogether) {
    const System system =
        read("",
             "transmit: {M0: {period: 100ms}, M1: {period: 10ms}, M2: {period: 10ms}, M3: {period: 20ms, offset: 0ms}, "
             "M4: {period: 20ms}, M5: {period: 50ms}, M6: {period: 10ms}, M7: {period: 1s}}")
            .value();
    std::vector<int> due(1000);
    for (const Output& output : system.channels[1].outputs) {
        for (Duration time = output.offset.value(); time < 1s; time += output.period)
            ++due[static_cast<std::size_t>(time / 1ms)];
    }
    EXPECT_EQ(std::ranges::max(due), 1);
    EXPECT_EQ(system.channels[1].outputs[3].offset, 0ms);

    EXPECT_FALSE(read("", "transmit: {M0: {period: 10ms, offset: 10ms}}"));
    EXPECT_THAT(diagnostics_.text(), HasSubstr("not within the period"));
}

}  // namespace
}  // namespace executor::model
