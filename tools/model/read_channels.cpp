#include <fmt/format.h>

#include <map>

#include "can/codec/frame_rules.hpp"
#include "src/core/file.hpp"
#include "src/core/text.hpp"
#include "tools/model/sections.hpp"

namespace executor::model {
namespace {

using can::dbc::Message;
using can::dbc::Signal;

constexpr std::size_t largest_dbc = std::size_t{64} << 20U;
constexpr unsigned longest_scan = 1024;

/// "Track{0..15}" gives Track0 to Track15, and "T{01..64}" keeps the width.
std::vector<std::string> expand(const Node& node) {
    const std::string pattern = node.text();
    const std::size_t open = pattern.find('{');
    if (open == std::string::npos) return {pattern};
    const std::size_t dots = std::min(pattern.find("..", open), pattern.size());
    const std::size_t close = pattern.find('}', dots);
    const std::string from = pattern.substr(open + 1, dots - open - 1);
    const auto first = parse_number<unsigned>(from);
    const auto last =
        close == std::string::npos ? std::nullopt : parse_number<unsigned>(pattern.substr(dots + 2, close - dots - 2));
    if (!first || !last || *last < *first || *last - *first >= longest_scan) {
        node.error(fmt::format("'{}' is not a range of messages", pattern),
                   fmt::format("write \"Track{{0..15}}\", with up to {} messages", longest_scan));
        return {};
    }
    std::vector<std::string> names;
    for (std::uint64_t number = *first; number <= *last; ++number) {
        names.push_back(
            fmt::format("{}{:0{}}{}", pattern.substr(0, open), number, from.size(), pattern.substr(close + 1)));
    }
    return names;
}

bool same_layout(const Message& left, const Message& right) {
    const auto alike = [&](const Signal& ours, const Signal& theirs) {
        const auto same_range = [](const auto& a, const auto& b) { return a.first == b.first && a.last == b.last; };
        return ours.layout == theirs.layout && std::ranges::equal(ours.selected_by, theirs.selected_by, same_range);
    };
    return left.length == right.length && left.signals.size() == right.signals.size() &&
           std::ranges::all_of(left.signals, [&](const Signal& ours) {
               return std::ranges::any_of(right.signals, [&](const Signal& theirs) { return alike(ours, theirs); });
           });
}

/// Why the values that a task gives would not be those on the wire, or nothing.
std::string encoding_flaw(const Message& message, const Signal& signal) {
    if (signal.layout.factor == 0) return "has a factor of 0";
    std::array<std::uint8_t, 64> own_bits{};
    can::detail::write_raw(own_bits.data(), signal.layout, can::detail::low_bits(signal.layout.bits));
    for (const Signal& earlier : std::span{message.signals.data(), &signal}) {
        const bool always_together = signal.selected_by.empty() || earlier.selected_by.empty();
        if (always_together && can::detail::read_raw(own_bits.data(), earlier.layout) != 0)
            return fmt::format("overlaps '{}'", earlier.name);
    }
    return {};
}

class ChannelReader {
public:
    ChannelReader(const Entry& entry, System& system, Diagnostics& diagnostics)
        : system_{system},
          diagnostics_{diagnostics},
          keys_{entry.value,
                fmt::format("channel '{}'", entry.name),
                {"interface", "bitrate", "dbc", "priority", "cpu", "listen_only", "receive", "scans", "transmit"}},
          channel_{read_thread(entry, keys_, 45, system)} {}

    Channel read() {
        read_interface(keys_.require("interface", "can0"));
        channel_.bitrate = keys_["bitrate"].quantity(parse_bitrate, 0);
        channel_.listen_only = keys_["listen_only"].boolean(false);
        const bool has_messages = keys_["receive"] || keys_["scans"] || keys_["transmit"];
        read_dbc(has_messages ? keys_.require("dbc", "vehicle.dbc") : keys_["dbc"]);
        for (const Entry& entry : keys_["receive"].entries()) read_received(entry);
        for (const Entry& entry : keys_["scans"].entries()) read_scan(entry);
        for (const Entry& entry : keys_["transmit"].entries()) read_transmitted(entry);
        return std::move(channel_);
    }

private:
    void read_interface(const Node& node) {
        const std::string& name = channel_.interface = node.text();
        if (name.size() > 15 ||
            std::ranges::any_of(name, [](unsigned char c) { return c <= ' ' || c == '/' || c > '~'; })) {
            node.error(fmt::format("'{}' cannot be an interface", name), "`ip link show type can` lists their names");
        }
        const auto other = std::ranges::find(system_.channels, name, &Channel::interface);
        if (!name.empty() && other != system_.channels.end()) {
            node.error(fmt::format("channel '{}' is on '{}' too", other->name, name),
                       "give each interface one channel");
        }
    }

    void read_dbc(const Node& node) {
        const std::string name = node.text();
        if (name.empty()) return;
        const auto path = path_beside(node, name);
        auto text = read_file(path, largest_dbc);
        if (!text) return node.error(text.error().message, "a relative path counts from the folder of this YAML file");
        system_.files.push_back(path);
        dbc_ = std::make_shared<const SourceFile>(SourceFile{path, std::move(*text)});
        auto database = std::make_shared<const can::dbc::Database>(can::dbc::parse(dbc_->text));
        if (database->messages.empty()) {
            return node.error(fmt::format("'{}' defines no message", path.string()),
                              "name a DBC file, saved as UTF-8 or ANSI text, with lines that start with BO_");
        }
        for (const auto& flaw : database->flaws) diagnostics_.warning({dbc_, flaw.line}, {flaw.message});
        channel_.database = std::move(database);
    }

    /// Null if it cannot be used, which has then been reported.
    const Message* use_message(const Node& at, const std::string& name, bool transmitted) {
        if (!channel_.database) return nullptr;
        const auto& messages = channel_.database->messages;
        const Message* message = channel_.database->find(name);
        if (message == nullptr) {
            at.error(fmt::format("'{}' has no message '{}'", dbc_->path.string(), name),
                     suggest(name, names_of(messages)));
            return nullptr;
        }
        for (const auto& flaw : message->flaws) {
            diagnostics_.error({dbc_, flaw.line}, {fmt::format("message '{}': {}", name, flaw.message),
                                                   "correct this line, or leave the message out of the system"});
        }
        if (std::ranges::count(messages, name, &Message::name) > 1) {
            at.error(fmt::format("'{}' defines '{}' more than once", dbc_->path.string(), name), "rename one of them");
        }
        const auto [user, is_new] = users_.emplace(can::arbitration_key(message->id, message->extended), message);
        if (!is_new && (transmitted || user->second != message)) {
            at.error(fmt::format("'{}' has the id 0x{:X}, which this channel already uses for '{}'", name, message->id,
                                 user->second->name),
                     "an id has one meaning and one sender on a bus");
        }
        return message->flaws.empty() ? message : nullptr;
    }

    std::size_t add_edge(const Entry& entry, Edge::Kind kind, std::vector<const Message*> messages) {
        const std::string name = channel_.name + "." + entry.name;
        if (kind == Edge::Kind::scan && index_named(system_.edges, name)) {
            entry.key.error(fmt::format("the name '{}' is taken by a message", entry.name), "rename the scan");
        }
        std::erase(messages, nullptr);
        system_.edges.push_back({{name, entry.key.location()}, kind});
        system_.edges.back().channel = system_.channels.size();
        system_.edges.back().messages = std::move(messages);
        return system_.edges.size() - 1;
    }

    void read_received(const Entry& entry) {
        const Mapping keys{entry.value, fmt::format("message '{}'", entry.name), {"timeout"}};
        channel_.inputs.push_back(
            {.edge = add_edge(entry, Edge::Kind::received, {use_message(entry.key, entry.name, false)}),
             .timeout = keys["timeout"].duration()});
    }

    std::vector<const Message*> read_scan_messages(const Node& node) {
        std::vector<const Message*> messages;
        if (node && node.items().empty()) node.error("a scan needs messages", "write \"Track{0..15}\", or list them");
        for (const Node& item : node.items()) {
            for (const std::string& name : expand(item)) {
                const Message* message = use_message(item, name, false);
                if (message == nullptr) return messages;
                if (std::ranges::count(messages, message) > 0) {
                    item.error(fmt::format("'{}' is in the scan twice", name), "list each message once");
                } else if (!messages.empty() && !same_layout(*messages[0], *message)) {
                    item.error(fmt::format("'{}' has other signals than '{}'", name, messages[0]->name),
                               "a scan is an array of like messages; make one scan for each kind");
                    return messages;
                }
                messages.push_back(message);
            }
        }
        return messages;
    }

    void read_scan(const Entry& entry) {
        const Mapping keys{entry.value,
                           fmt::format("scan '{}'", entry.identifier()),
                           {"messages", "counter", "within", "incomplete", "timeout"}};
        const auto messages = read_scan_messages(keys.require("messages", "\"Track{0..15}\""));
        Input input{.edge = add_edge(entry, Edge::Kind::scan, messages),
                    .within = keys["within"].duration(),
                    .drop_incomplete = keys["incomplete"].choice({"invalid", "drop"}) == 1U,
                    .timeout = keys["timeout"].duration()};
        if (!messages.empty()) {
            const auto& signals = messages[0]->signals;
            if (const auto index = keys["counter"].choice(names_of(signals))) input.counter = &signals[*index];
        }
        channel_.inputs.push_back(input);
    }

    void read_transmitted(const Entry& entry) {
        const Mapping keys{entry.value,
                           fmt::format("message '{}'", entry.name),
                           {"send", "period", "min_gap", "max_age", "substitute"}};
        if (channel_.listen_only) {
            entry.key.error(fmt::format("channel '{}' is listen_only, so it cannot transmit", channel_.name),
                            "remove 'listen_only' or 'transmit'");
        }
        const Message* message = use_message(entry.key, entry.name, true);
        Output& output =
            channel_.outputs.emplace_back(Output{.edge = add_edge(entry, Edge::Kind::transmitted, {message}),
                                                 .period = keys["period"].duration(),
                                                 .min_gap = keys["min_gap"].duration(),
                                                 .max_age = keys["max_age"].duration()});
        const auto send = keys["send"].choice({"cyclic", "on_write"});
        if (message == nullptr) return;
        for (const Signal& signal : message->signals) {
            if (const std::string flaw = encoding_flaw(*message, signal); !flaw.empty()) {
                diagnostics_.error({dbc_, signal.line}, {fmt::format("message '{}' cannot be sent: signal '{}' {}",
                                                                     entry.name, signal.name, flaw),
                                                         "correct or remove this line"});
            }
        }
        if (send != 1U && output.period == Duration::zero()) output.period = message->cycle_time;
        output.on_write = send ? *send == 1 : output.period == Duration::zero();
        if (!output.on_write && output.period == Duration::zero()) {
            keys["send"].error(
                fmt::format("'{}' is cyclic, but neither this file nor the DBC gives its period", entry.name),
                "add a line such as 'period: 100ms'");
        }
        if (output.period > Duration::zero() && output.min_gap > output.period) {
            keys["min_gap"].error("'min_gap' is longer than the period",
                                  "shorten it to at most " + format_duration(output.period));
        }
        if (keys["substitute"]) output.substitute = read_substitute(keys["substitute"], *message);
    }

    System& system_;
    Diagnostics& diagnostics_;
    Mapping keys_;
    Channel channel_;
    std::shared_ptr<const SourceFile> dbc_;
    std::map<std::uint32_t, const Message*> users_;  // by arbitration key
};

}  // namespace

void read_channels(const Node& node, System& system, Diagnostics& diagnostics) {
    for (const Entry& entry : node.entries())
        system.channels.push_back(ChannelReader{entry, system, diagnostics}.read());
}

}  // namespace executor::model
