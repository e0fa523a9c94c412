#include "tests/service/served.hpp"

namespace executor::test {
namespace {

class ServiceKeys : public Served {
protected:
    [[nodiscard]] Finished check(const std::string& lines, const Arguments& flags = {}) const {
        const std::string file = folder_.write("variant.yaml", fmt::format("extends: {}\n{}\n", system_, lines));
        return run(joined({build_folder() / "bin/executor-gen", "check", file}, flags));
    }
};

TEST_F(ServiceKeys, EachMistakeHasItsCause) {
    for (const auto& [lines, cause] : std::initializer_list<std::pair<const char*, const char*>>{
             {"diagnostics: {response: 0x200}", "that 'bus.Scaled' (line"},
             {"diagnostics: {response: 0x7E0}", "uses too"},
             {"xcp: {command: 0x7DF}", "that 'diagnostics' (line"},
             {"diagnostics: {request: 0x7E0..0x7E7}", "this is a range"},
             {"diagnostics: {addressing: fixed}", "same two addresses"},
             {"diagnostics: {address: 5}", "only 'addressing: extended'"},
             {"diagnostics: {channel: ~}", "needs 'channel'"},
             {"diagnostics: {unlock: ~}", "nothing can unlock"},
             {"diagnostics: {unlock: {function: 'f(); g'}}", "not the name of a C++ function"},
             {"diagnostics: {p2: 1ms}", "twice 'min_gap'"},
             {"diagnostics: {size: 16}", "has room for 13"},
             {"diagnostics: {data: {0x0203: {write: always}}}", "scale.fixed is not live"},
             {"diagnostics: {data: {0x0101: {write: always}}}", "only a parameter can be written"},
             {"diagnostics: {data: {0x0101: {text: a}}}", "is one of 'text'"},
             {"diagnostics: {data: {257: {text: a}}}", "is taken"},
             {"diagnostics: {data: {0x0101: {field: reading.lvl}}}", "'level'"},
             {"diagnostics: {data: {0x0101: {field: reading.last}}}", "is no number"},
             {"diagnostics: {data: {0x0101: {read: unlocked}}}", "anyone can read a snapshot"},
             {"diagnostics: {data: {0xF18C: {bytes: 0G}}}", "not a row of bytes"},
             {"diagnostics: {faults: {Lost: {when: truck.Pump.timeout}}}", "does not watch"},
             {"diagnostics: {faults: {Lost: {debounce: 3}}}", "give a time"},
             {"diagnostics: {faults: {Lost: {code: 0x010000}}}", "has the same code"},
             {"diagnostics: {faults: {Lost: {snapshot: reading.scaled}}}", "'data' has no"},
             {"tasks: {self_test: ~}", "no task answers"},
             {"tasks: {self_test: {trigger: ~}}", "no task answers"},
             {"diagnostics: {response: 0x100}", "that 'bus.Level' (line"},
             {"diagnostics: {restart: {}}", "needs 'needs'"},
             {"diagnostics: {faults: {All: {spn: 0x7FFFF}}}", "needs 'code'"},
             {"xcp: {channel: truck, command: 0x18EF8021}", "that 'truck.j1939' (line"},
             {"xcp: {measure: bus.Level}", "there is no topic"},
             {"xcp: {calibrate: extended}", "XCP has no sessions"},
             {"channels: {bus: {listen_only: true}}", "cannot answer"},
             {"channels: {truck: {transmit: {Report: {period: 100ms}}}}", "7 bytes every 50 ms"},
             {"channels: {truck: {transmit: {Echo: {destination_address: 3}}}}", "no room for a destination"},
             {"channels: {truck: {j1939: {name: 0x1234}}}", "highest bit"},
             {"channels: {truck: {j1939: {ports: {private: {pgn: 0xEF21}}}}}", "ends in 00"},
             {"channels: {bus: {transmit: {Scaled: {send: on_request}}}}", "only a J1939 message"}})
        EXPECT_THAT(check(lines), ends_with(1, cause)) << lines;
}

TEST_F(ServiceKeys, AMessageThatAnyNodeMayBeMeantByGetsAWarning) {
    const std::string no_node =
        "tasks: {private: ~}\nchannels: {truck: {j1939: ~, transmit: {Identity: ~}, receive: {LongOrder: "
        "{destination_address: 5}";
    EXPECT_THAT(check(no_node + "}}}"), ends_with(0, "'truck.Order' is taken even when it is meant for another node"));
    EXPECT_THAT(check(no_node + ", Order: {destination_address: any}}}}").output, Not(HasSubstr("another node")));
}

TEST_F(ServiceKeys, XcpThatGetsRoundTheKeyGetsAWarning) {
    EXPECT_THAT(check(""), ends_with(0, "XCP writes scale.factor with no key"));
    EXPECT_THAT(check("xcp: {calibrate: unlocked}").output, Not(HasSubstr("with no key")));
}

TEST_F(ServiceKeys, TheirFramesAreInTheAnalysis) {
    const auto load_with = [&](const char* gap) {
        const std::string output = check(fmt::format("xcp: {{min_gap: {}}}", gap), {"--json"}).output;
        nlohmann::json json;
        std::istringstream{output.substr(output.find("{\n"))} >> json;
        return json["buses"]["bus"]["load"].get<double>();
    };
    // Its own frames and its peer's take 270 us each.
    EXPECT_NEAR(load_with("2700us") - load_with("5400us"), 0.1, 1e-3);
}

TEST_F(ServiceKeys, ASystemLinksOnlyTheServicesThatItNames) {
    const auto symbols = [](const std::string& program) { return run({"/usr/bin/nm", "-C", program}).output; };
    EXPECT_THAT(symbols(program_), testing::AllOf(HasSubstr("uds::Server::handle"), HasSubstr("j1939::Joiner::take")));
    const std::string gateway = symbols(build_folder() / "examples/gateway");
    for (const char* name : {"uds::", "xcp::", "j1939::", "IsoTp", "can::FaultMemory"})
        EXPECT_EQ(gateway.find(name), std::string::npos) << name;
    EXPECT_EQ(symbols(build_folder() / "examples/cruise").find("j1939::"), std::string::npos);
}

}  // namespace
}  // namespace executor::test
