#include "tools/hil/scenario_keys.hpp"

#include "src/support/backend_names.hpp"
#include "tools/model/key_table.hpp"
#include "tools/model/sections.hpp"

namespace executor::hil {
namespace {

using model::KeyTable;
using KeyKind = model::Key::Kind;

void fill_stimuli(ScenarioKeys& all) {
    using enum KeyKind;
    KeyTable{all.ramp}
        .add("signal", text, "What changes")
        .required("vehicle.Speed.Speed")
        .add("from", text, "The first value; by default the present one")
        .add("to", text, "The last value")
        .required("0")
        .add("over", duration, "How long it takes")
        .required("2s");
    KeyTable{all.play}
        .add("file", text, "A CSV file or a log")
        .required("drive.csv")
        .add("signals", text, "The only ones to take from it")
        .or_list()
        .add("interpolate", boolean, "Whether values change evenly between rows");
    KeyTable{all.send}
        .add("message", text, "Its name, or its id as CHANNEL.0x7A0")
        .required("vehicle.0x7A0")
        .add("data", text, "Its bytes")
        .add("every", duration, "By default it is sent once")
        .add("fd", boolean, "By default as in the DBC, or if it has more than 8 bytes")
        .add("bit_rate_switch", boolean, "By default as in the DBC, or if the channel has a 'data_bitrate'")
        .add("remote", boolean, "Whether it is a remote frame, as long as 'data'");
    for (model::Section* fault : {&all.frames, &all.delay}) {
        KeyTable{*fault}
            .add("message", text, "Messages, scans or channels")
            .or_list()
            .add("node", text, "All that this node of the DBC sends");
    }
    KeyTable{all.delay}.add("by", duration, "How late each frame is").required("20ms");
    for (model::Section* fault : {&all.flood, &all.bus_off})
        KeyTable{*fault}.add("channel", text, "The bus").required("vehicle");
    KeyTable{all.flood}
        .add("id", text, "Of the frames; by default the lowest that the DBC does not use")
        .number("load", 1, 100, "Per cent of the bus");
    for (model::Section* fault : {&all.slow, &all.fail})
        KeyTable{*fault}.add("stage", text, "A task on a GPU").required("predict");
    KeyTable{all.slow}.add("takes", duration, "The time of each run").required("50ms");
    KeyTable{all.publish}
        .add("topic", text, "One that another process writes")
        .required("camera_objects")
        .add("fields", values, "Their values; the others are zero")
        .add("valid", boolean, "Whether the samples have a good value")
        .add("every", duration, "By default there is one sample");
}

void fill_expectations(ScenarioKeys& all) {
    using enum KeyKind;
    KeyTable{all.other}
        .add("signal", text, "Whose latest value it is compared with")
        .required("vehicle.Speed.Speed")
        .add("times", text, "A factor for that")
        .add("plus", text, "And what is then added");
    for (model::Section* condition : {&all.condition, &all.expect, &all.watch, &all.whenever}) {
        KeyTable{*condition}
            .add("signal", text, "A signal to look at")
            .add("message", text, "Or any frame of a message")
            .add("counter", text, "Or a path in the system's --stats")
            .add("field", text, "Or a number in a topic, such as lead.distance")
            .add("mode", text, "Or that the system is in this mode")
            .add("data", text, "The bytes of the message, with .. for any")
            .nest("is", text, all.other, "A number, a label or another signal")
            .nest("is_not", text, all.other, "A number, a label or another signal")
            .add("tolerance", text, "For those two")
            .nest("above", text, all.other, "A number or another signal")
            .nest("below", text, all.other, "A number or another signal")
            .add("lag", duration, "How long an earlier value of that signal still counts")
            .add("rises_by", text, "At least this much above the counter's value when the step began");
    }
    KeyTable{all.expect}
        .add("fault", text, "Or a fault's name or code; 'is' then names a status bit, or by default 'stored'")
        .add("within", duration, "How long to wait for it");
    KeyTable{all.whenever}
        .nest("then", section, all.condition, "What must follow each time that this begins to hold")
        .required("{signal: vehicle.Warning.State, is: 1}")
        .add("within", duration, "How soon")
        .required("100ms")
        .add("optional", boolean, "Whether to skip this if it never holds");
    KeyTable{all.request}
        .add("uds", text, "The request's bytes")
        .required("\"22 F1 90\"")
        .add("answer", text, "The response's bytes, with .. for any, or 'none'; by default any positive one")
        .add("within", duration, "How soon it must begin; by default the server's 'p2'")
        .add("functional", boolean, "Whether it goes to all")
        .add("channel", text, "With the next two, a server that the system file does not have")
        .add("to", text, "The id of the request")
        .add("from", text, "The id of the response");
    for (model::Section* series : {&all.period, &all.protection}) {
        KeyTable{*series}
            .add("message", text, "The message")
            .required("vehicle.Warning")
            .add("optional", boolean, "Whether to skip this if it is never sent");
    }
    for (model::Section* watch : {&all.watch, &all.whenever, &all.latency, &all.protection})
        KeyTable{*watch}.add("allow_silence", boolean, "Whether it may pass though frames that were due did not come");
    KeyTable{all.period}
        .add("is", duration, "The time between two frames")
        .add("jitter", duration, "How far each may be off")
        .add("at_most", duration, "Or only the longest time");
    KeyTable{all.latency}
        .add("from", text, "A message, or a scan's last")
        .required("radar.tracks")
        .add("to", text, "The message that answers it")
        .required("vehicle.Warning")
        .add("at_most", duration, "The longest time between")
        .required("10ms");
}

void fill_steps(ScenarioKeys& all) {
    using enum KeyKind;
    for (model::Section* lasting :
         {&all.send, &all.frames, &all.delay, &all.flood, &all.bus_off, &all.slow, &all.publish, &all.whenever,
          &all.watch, &all.period, &all.latency, &all.protection}) {
        KeyTable{*lasting}.add("for", duration, "How long; by default until the scenario ends");
    }
    KeyTable{all.step}
        .add("name", text, "For the reports")
        .add("requirement", text, "The ids of what it verifies")
        .or_list()
        .add("do", text, "Takes the shared steps of this name")
        .add("with", values, "Their variables")
        .add("wait", duration, "Lets time pass")
        .add("set", values, "Signals and their values")
        .nest("ramp", section, all.ramp, "Changes a signal evenly")
        .nest("play", section, all.play, "Takes signals from a file")
        .nest("send", section, all.send, "Sends a frame that is given as bytes")
        .nest("publish", section, all.publish, "Stands in for the process that writes a topic")
        .add("tune", values, "Live parameters and their new values")
        .add("switch", text, "Puts the system into this mode")
        .add("hold", text, "The same, and keeps it there until the next 'switch' or 'hold'")
        .nest("request", section, all.request, "Sends a UDS request, and checks its response")
        .add("unlock", boolean, "Enters the extended session, and gives the key")
        .nest("silence", section, all.frames, "Leaves frames out")
        .nest("corrupt", section, all.frames, "Spoils checksums")
        .nest("freeze", section, all.frames, "Stops counters")
        .nest("delay", section, all.delay, "Sends frames late")
        .nest("flood", section, all.flood, "Fills a bus")
        .nest("bus_off", section, all.bus_off, "Takes the system's controller off a bus")
        .nest("slow", section, all.slow, "Slows a GPU stage")
        .nest("fail", section, all.fail, "Has a GPU stage lose its device")
        .nest("expect", section, all.expect, "Waits for something")
        .nest("never", section, all.watch, "Fails if something happens")
        .nest("always", section, all.watch, "Fails unless something holds")
        .nest("whenever", section, all.whenever, "Fails unless one thing follows another each time")
        .nest("period", section, all.period, "Checks a message's cycle")
        .nest("latency", section, all.latency, "Checks the time from one frame to another")
        .nest("protected", section, all.protection, "Checks a message's counter and checksum");
}

void fill_scenario(ScenarioKeys& all) {
    using enum KeyKind;
    for (const char* key : {"from", "to", "step"}) KeyTable{all.range}.add(key, text, "A number").required("10");
    KeyTable{all.scenario}
        .number("format", 1, 1'000'000, "The version of this file's format")
        .required("1")
        .add("name", text, "For the reports")
        .add("system", text, "The system file")
        .add("node", text, "Or an ECU's name in the DBC files")
        .add("channels", values, "And its buses, as in a system file")
        .add("program", text, "The system's program")
        .add("backend", choice, "Of its GPUs")
        .among(model::names_of(gpu::backend_names))
        .add("parameters", values, "Other values for its tasks")
        .add("cycles", values, "Other cycle times for the restbus")
        .add("publishes", boolean, "Whether the rig stands in for other processes; by default, if a step does")
        .add("requirement", text, "The ids of what each expectation verifies")
        .or_list()
        .nest("sweep", values, all.range, "Variables with their values, or a list of cases")
        .add("include", text, "Files with shared steps")
        .or_list()
        .add("shared", values, "Lists of steps, by name")
        .nest("steps", section, all.step, "What happens, in order")
        .or_list();
}

}  // namespace

const ScenarioKeys& scenario_keys() {
    static ScenarioKeys all;
    [[maybe_unused]] static const bool is_filled = [] {
        for (const auto fill : {fill_stimuli, fill_expectations, fill_steps, fill_scenario}) fill(all);
        return true;
    }();
    return all;
}

}  // namespace executor::hil
