#include "tools/model/key_table.hpp"

namespace executor::model {
namespace {

constexpr const char* gap_help = "The shortest time between two of its frames; by default that of ten on the bus";

void fill_links(Keys& all) {
    using enum Key::Kind;
    KeyTable{all.connection}
        .add("receive", text, "The id of the peer's frames")
        .required("0x600")
        .add("transmit", text, "The id of its own")
        .required("0x608");
    KeyTable{all.diagnostics}
        .add("channel", text, "Where the UDS server is; with none, there is only a fault memory")
        .add("request", text, "The id of physical requests")
        .add("response", text, "The id of responses")
        .add("functional", text, "The id of requests to all")
        .add("functional_address", text, "With extended addressing, their first byte");
    for (Section* link : {&all.connection, &all.diagnostics}) {
        KeyTable{*link}
            .one_of("addressing", {"normal", "fixed", "extended"}, "Where a frame has its addresses")
            .add("address", text, "With extended addressing, the first byte of the frames that it takes")
            .add("peer_address", text, "And of those that it sends")
            .number("block_size", 0, 255, "How many frames the peer may send for one flow control; 0 is all")
            .add("separation", duration, "The least time that the peer leaves between frames")
            .add("n_as", duration, "How long a frame may wait for the bus")
            .add("n_bs", duration, "How long it waits for flow control")
            .add("n_cr", duration, "How long it waits for the next frame")
            .number("size", 8, 65535, "The bytes of the longest message");
    }
    KeyTable{all.xcp}
        .add("channel", text, "Where the server is")
        .required("vehicle")
        .add("command", text, "The id of commands")
        .required("0x7F0")
        .add("response", text, "The id of responses and measurements")
        .required("0x7F1")
        .add("measure", text, "Topics, each of which is an event")
        .or_list()
        .nest("calibrate", text, all.access, "Who may write live parameters: true or unlocked");
    for (Section* link : {&all.connection, &all.diagnostics, &all.xcp}) {
        KeyTable{*link}
            .add("fd", boolean, "Whether it uses CAN FD")
            .add("padding", text, "The byte that fills a frame up to 8")
            .add("min_gap", duration, gap_help);
    }
    KeyTable{all.j1939_port}
        .add("pgn", text, "Its parameter group")
        .required("0xEF00")
        .number("size", 1, 1785, "The bytes of the longest message");
    for (Section* port : {&all.connection, &all.j1939_port})
        KeyTable{*port}.number("depth", 1, 128, "How many messages can wait, in each direction");
    KeyTable{all.j1939}
        .add("address", text, "This node's")
        .add("name", text, "The 64 bits with which it claims that")
        .add("last_address", text, "The highest to which it may move")
        .add("dm1", boolean, "Whether it sends its active faults each second")
        .add("min_gap", duration, gap_help)
        .nest("ports", named, all.j1939_port, "Parameter groups whose bytes tasks read and write");
    KeyTable{all.channel}
        .nest("isotp", named, all.connection, "Connections whose messages tasks read and write")
        .nest("j1939", section, all.j1939, "Makes it a J1939 node");
}

void fill_diagnostics(Keys& all) {
    using enum Key::Kind;
    KeyTable{all.access}
        .add("needs", text, "always, extended, unlocked or never")
        .in_modes("The modes in which it is allowed");
    KeyTable{all.data}
        .add("name", text, "For executor-ctl and snapshots; by default that of its field or parameter")
        .add("text", text, "A constant")
        .add("bytes", text, "A constant, as in \"01 2A\"")
        .add("field", text, "A number of a topic, or an array of them")
        .add("parameter", text, "TASK.PARAMETER")
        .nest("read", text, all.access, "Who may read it; by default anyone")
        .nest("write", text, all.access, "Who may write it; by default no one");
    KeyTable{all.routine}
        .add("id", text, "Its identifier")
        .required("0x0203")
        .nest("access", text, all.access, "Who may call it; by default a tester in the extended session")
        .add("within", duration, "How long its task may take to answer")
        .number("size", 1, 4091, "The most bytes of its arguments and of its result");
    KeyTable{all.unlock}
        .add("function", text, "The C++ function that gives the key for a seed")
        .required("my::key_for_seed")
        .number("attempts", 1, 255, "How many wrong keys start the delay")
        .add("delay", duration, "How long no seed is given then");
    KeyTable{all.fault}
        .add("code", text, "Its three bytes")
        .add("when", text, "What the runtime sees, such as vehicle.Speed.timeout; with none, tasks report it")
        .add("debounce", text, "How many results in a row, or how long a time, make it fail or pass")
        .number("confirm", 1, 255, "In how many operation cycles it must fail to be confirmed")
        .number("ageing", 1, 255, "After how many clean ones it is forgotten")
        .add("snapshot", text, "Entries of 'data' to keep from its first failure")
        .or_list()
        .add("spn", text, "Its suspect parameter, for J1939")
        .add("fmi", text, "Its failure mode, for J1939")
        .one_of("lamp", {"protect", "amber", "red", "malfunction"}, "What it lights while it is active")
        .or_list();
    KeyTable{all.diagnostics}
        .add("p2", duration, "The time that it promises for a response")
        .add("p2_star", duration, "The same, after 'response pending'")
        .add("session_timeout", duration, "The silence that ends the extended session")
        .nest("data", named, all.data, "What a tester can read and write, by identifier")
        .nest("routines", named, all.routine, "Requests that reach a task")
        .nest("unlock", section, all.unlock, "Security access, for UDS and XCP")
        .nest("faults", named, all.fault, "The fault memory")
        .add("operation_cycle", text, "The modes in which faults are judged; entering them begins a cycle")
        .or_list()
        .nest("clear", text, all.access, "Who may clear faults; by default anyone")
        .nest("switch_off", text, all.access, "Who may switch the fault memory off; by default the extended session")
        .nest("communication_control", text, all.access, "Who may switch messages off; by default no one")
        .nest("restart", text, all.access, "Who may end the program with a reset; by default no one");
    KeyTable{all.system}
        .nest("diagnostics", section, all.diagnostics, "UDS over ISO-TP, and the fault memory")
        .nest("xcp", section, all.xcp, "Measurement and calibration");
}

}  // namespace

void fill_services(Keys& all) {
    fill_links(all);
    fill_diagnostics(all);
}

}  // namespace executor::model
