#include <fmt/format.h>

#include <map>
#include <set>

#include "can/codec/frame_rules.hpp"
#include "src/support/file.hpp"
#include "src/support/text.hpp"
#include "src/support/text_file.hpp"
#include "tools/model/board_setup.hpp"
#include "tools/model/read_endpoints.hpp"
#include "tools/model/read_unsigned.hpp"
#include "tools/model/recorded_cycles.hpp"

namespace executor::model {
namespace {

using can::dbc::Database;
using can::dbc::Flaw;
using can::dbc::Message;
using can::dbc::Signal;

constexpr unsigned longest_scan = 1024;
constexpr unsigned most_warnings = 20;  // for each channel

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
        return ours.layout == theirs.layout && ours.selected_by == theirs.selected_by;
    };
    return left.length == right.length && left.signals.size() == right.signals.size() &&
           std::ranges::all_of(left.signals, [&](const Signal& ours) {
               return std::ranges::any_of(right.signals, [&](const Signal& theirs) { return alike(ours, theirs); });
           });
}

class ChannelReader {
public:
    ChannelReader(const Entry& entry, System& system, Diagnostics& diagnostics)
        : system_{system},
          diagnostics_{diagnostics},
          keys_{entry.value, fmt::format("channel '{}'", entry.name), all_keys().channel},
          channel_{read_thread(entry, keys_, 45, system)} {}

    Channel read() {
        read_interface(keys_["interface"]);
        channel_.bus = keys_["bus"].text(channel_.name);
        read_bit_timing(keys_, channel_);
        if (keys_["tx_depth"]) channel_.tx_depth = static_cast<unsigned>(keys_["tx_depth"].integer(1));
        channel_.listen_only = keys_["listen_only"].boolean(false);
        channel_.hardware_timestamps = keys_["timestamps"].choice() == "hardware";
        read_restart(keys_["restart"]);
        const Mapping j1939{keys_["j1939"], "'j1939'", all_keys().j1939};
        if (keys_["j1939"]) read_j1939_address(j1939, channel_);
        const bool has_messages = keys_["receive"] || keys_["scans"] || keys_["transmit"];
        read_dbc_files(has_messages ? keys_.require("dbc", "vehicle.dbc") : keys_["dbc"]);
        for (const Entry& entry : keys_["receive"].entries()) read_received(entry);
        for (const Entry& entry : keys_["scans"].entries()) read_scan(entry);
        for (const Entry& entry : keys_["transmit"].entries()) read_transmitted(entry);
        read_raw_ports(keys_["raw"], channel_, system_);
        read_transports(keys_["isotp"], keys_["j1939"], j1939, channel_, system_);
        read_cycles(keys_["cycles_from"]);
        if (keys_["bus_errors"]) read_bus_errors(keys_["bus_errors"]);
        choose_offsets(channel_);
        channel_.index = make_index();
        return std::move(channel_);
    }

private:
    [[nodiscard]] std::shared_ptr<const ChannelIndex> make_index() const {
        auto index = std::make_shared<ChannelIndex>();
        for (const auto& [name, message] : by_name_) index->messages.emplace(name, message);
        for (std::size_t i = 0; i < channel_.inputs.size(); ++i) {
            const Edge& edge = system_.edges[channel_.inputs[i].edge];
            index->inputs.emplace(edge.local_name(), i);
            for (const Message* message : edge.messages) index->input_of.emplace(message, i);
            for (std::size_t j = 0; j < channel_.inputs[i].protections.size(); ++j)
                index->protection_of.emplace(edge.messages[j], std::pair{i, j});
        }
        for (std::size_t i = 0; i < channel_.outputs.size(); ++i) {
            for (const Message* message : system_.edges[channel_.outputs[i].edge].messages)
                index->output_of.emplace(message, i);
        }
        return index;
    }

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

    void read_restart(const Node& node) {
        const Mapping keys{node, "the restart", all_keys().restart};
        auto& [after, at_most] = channel_.restart;
        after = keys["after"].duration(after);
        at_most = keys["at_most"].duration(std::max(after, at_most));
        if (at_most < after)
            keys["at_most"].error("'at_most' is shorter than 'after'", "give at least " + format_duration(after));
    }

    void read_bus_errors(const Node& node) {
        const Mapping keys{node, "'bus_errors'", all_keys().bus_errors};
        channel_.bus_errors = {keys["every"].duration(), static_cast<unsigned>(keys["burst"].integer(1))};
    }

    /// After what is transmitted, which a recording must not make cyclic.
    void read_cycles(const Node& node) {
        if (node.text().empty() || channel_.interface.empty()) return;
        const auto path = path_beside(node, node.text());
        auto recorded = read_recorded_cycles(path, channel_.interface);
        if (!recorded) return node.error(recorded.error().message, recorded.error().hint);
        system_.files.push_back(path);
        std::vector<const Message*> transmitted;
        for (const Output& output : channel_.outputs)
            std::ranges::copy(system_.edges[output.edge].messages, std::back_inserter(transmitted));
        if (database_) take_cycles(*database_, *recorded, transmitted);
        channel_.unlisted = std::make_shared<const std::vector<Message>>(std::move(*recorded));
    }

    static std::vector<Protection> read_protections(const Node& node, const std::vector<const Message*>& messages) {
        std::vector<Protection> protections;
        for (const Message* message : messages) {
            auto protection = read_protection(node, *message, {protections.size(), messages.size()});
            if (!protection) return {};
            protections.push_back(std::move(*protection));
        }
        return protections;
    }

    std::optional<Database> read_dbc(const Node& node) {
        const std::string name = node.text();
        if (name.empty()) return std::nullopt;
        const auto path = path_beside(node, name);
        const auto bytes = read_file(path, can::dbc::largest_file);
        if (!bytes) {
            node.error(bytes.error().message, "a relative path counts from the folder of this YAML file");
            return std::nullopt;
        }
        system_.files.push_back(path);
        files_.push_back(std::make_shared<const SourceFile>(SourceFile{path, decode_text(*bytes)}));
        Database database = can::dbc::parse(*bytes);
        if (database.messages.empty()) {
            node.error(fmt::format("'{}' defines no message", path.string()),
                       "name a DBC file, saved as UTF-8 or ANSI text, with lines that start with BO_");
            return std::nullopt;
        }
        for (const Flaw& flaw : database.flaws) warn({files_.back(), flaw.line}, flaw.message);
        return database;
    }

    void read_dbc_files(const Node& node) {
        const std::vector<Node> items = node.items();
        if (node && items.empty()) node.error("'dbc' names no file", "write 'dbc: vehicle.dbc', or list several");
        std::vector<Database> databases;
        for (const Node& item : items) {
            if (auto database = read_dbc(item)) databases.push_back(std::move(*database));
        }
        if (items.empty() || databases.size() != items.size()) return;
        channel_.database = database_ = std::make_shared<Database>(can::dbc::merge(std::move(databases)));
        for (Message& message : database_->messages) by_name_.emplace(message.name, &message);
    }

    /// Diagnostics shows only so many messages, and a battered file's warnings must leave room for the errors.
    void warn(const Location& location, const std::string& text) {
        if (++warnings_ > most_warnings) return;
        diagnostics_.warning(location, {text, warnings_ == most_warnings ? "further warnings are left out" : ""});
    }

    void report(const Message& message, const Flaw& flaw, bool is_error) {
        const Location location{files_[message.file], flaw.line};
        const std::string text = fmt::format("message '{}': {}", message.name, flaw.message);
        if (!is_error) return warn(location, text);
        diagnostics_.error(location, {text, "correct this line, or leave the message out of the system"});
    }

    Message* find_message(const Node& at, const std::string& name) {
        const auto [begin, end] = by_name_.equal_range(name);
        if (begin == end) {
            std::string paths;
            for (const auto& file : files_)
                paths += fmt::format("{}'{}'", paths.empty() ? "" : ", ", file->path.string());
            at.error(fmt::format("{} {} no message '{}'", paths, files_.size() == 1 ? "has" : "have", name),
                     suggest(name, names_of(database_->messages)));
            return nullptr;
        }
        Message* const first = begin->second;
        const auto rival = std::find_if(std::next(begin), end,
                                        [&](const auto& entry) { return !same_definition(*first, *entry.second); });
        if (rival != end) {
            const Message* const other = rival->second;
            at.error(fmt::format("'{}' is defined more than once: at {}:{} and at {}:{}", name,
                                 files_[first->file]->path.string(), first->line, files_[other->file]->path.string(),
                                 other->line),
                     "rename one of them");
        }
        return first;
    }

    /// Null if it cannot be used, which has then been reported. `keys` are those of its entry.
    const Message* use_message(const Node& at, const std::string& name, const Mapping& keys, bool transmitted) {
        Message* message = database_ ? find_message(at, name) : nullptr;
        if (message == nullptr) return nullptr;
        for (const Flaw& flaw : message->flaws) report(*message, flaw, true);
        for (const Flaw& flaw : message->minor_flaws) {
            const bool needed =
                flaw.spoils == Flaw::Spoils::start_value ||
                (flaw.spoils == Flaw::Spoils::cycle_time && !keys["period"] && !keys["send"].text().starts_with("on_"));
            report(*message, flaw, transmitted && needed);
        }
        if (!message->flaws.empty()) return nullptr;
        if (!transmitted && keys["period"]) message->cycle_time = keys["period"].period();
        const bool was_used = !used_.insert(message).second;
        const std::pair before{message->id, message->id_mask};
        read_addresses(keys, channel_, transmitted, *message);
        if (was_used && before != std::pair{message->id, message->id_mask}) {
            at.error(fmt::format("'{}' is already used with another address", name),
                     "give each source a message of its own in the DBC");
        }
        const auto [user, is_new] = users_.emplace(can::arbitration_key(message->id, message->extended), message);
        if (!is_new && (transmitted || user->second != message)) {
            at.error(fmt::format("'{}' has the id 0x{:X}, which this channel already uses for '{}'", name, message->id,
                                 user->second->name),
                     "an id has one meaning and one sender on a bus");
        }
        return message;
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
        const Mapping keys{entry.value, fmt::format("message '{}'", entry.name), all_keys().received};
        const std::size_t edge =
            add_edge(entry, Edge::Kind::received, {use_message(entry.key, entry.name, keys, false)});
        Input& input = add_input(edge, keys);
        for (const Message* message : system_.edges[edge].messages)
            input.switches = read_switches(keys["switches"], *message, system_);
    }

    /// With the keys that messages and scans share.
    Input& add_input(std::size_t index, const Mapping& keys) {
        Edge& edge = system_.edges[index];
        edge.spin = keys["spin"].duration();
        Input& input =
            channel_.inputs.emplace_back(Input{.edge = index,
                                               .timeout = keys["timeout"].duration(),
                                               .protections = read_protections(keys["protection"], edge.messages),
                                               .timeout_modes = read_mode_set(keys["in_modes"], system_)});
        read_destination(keys, channel_, edge, input, diagnostics_);
        if (keys["in_modes"] && !keys["timeout"])
            keys["in_modes"].error("this is about a timeout, and there is none", "add 'timeout', or remove 'in_modes'");
        if (!keys["min_length"] || edge.messages.empty()) return input;
        input.min_length = static_cast<unsigned>(keys["min_length"].integer(0));
        if (*input.min_length > edge.messages[0]->length)
            keys["min_length"].error("that is more than the DBC's length", "shorten it, or remove it");
        if (keys["protection"])
            keys["min_length"].error("a short frame cannot pass a 'protection'", "correct the length in the DBC");
        return input;
    }

    std::vector<const Message*> read_scan_messages(const Mapping& keys) {
        const Node node = keys["messages"];
        std::vector<const Message*> messages;
        if (node && node.items().empty()) node.error("a scan needs messages", "write \"Track{0..15}\", or list them");
        for (const Node& item : node.items()) {
            for (const std::string& name : expand(item)) {
                const Message* message = use_message(item, name, keys, false);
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
        const Mapping keys{entry.value, fmt::format("scan '{}'", entry.identifier()), all_keys().scan};
        const auto messages = read_scan_messages(keys);
        Input& input = add_input(add_edge(entry, Edge::Kind::scan, messages), keys);
        input.within = keys["within"].duration();
        input.drop_incomplete = keys["incomplete"].choice() == "drop";
        read_pages(keys["pages"], system_.edges[input.edge]);
        if (!messages.empty()) {
            const auto& signals = messages[0]->signals;
            if (const auto index = keys["counter"].index_in(names_of(signals))) input.counter = &signals[*index];
        }
    }

    void read_transmitted(const Entry& entry) {
        const Mapping keys{entry.value, fmt::format("message '{}'", entry.name), all_keys().transmitted};
        if (channel_.listen_only) {
            entry.key.error(fmt::format("channel '{}' is listen_only, so it cannot transmit", channel_.name),
                            "remove 'listen_only' or 'transmit'");
        }
        const Message* message = use_message(entry.key, entry.name, keys, true);
        Output& output =
            channel_.outputs.emplace_back(Output{.edge = add_edge(entry, Edge::Kind::transmitted, {message}),
                                                 .period = keys["period"].period(),
                                                 .min_gap = keys["min_gap"].duration(),
                                                 .max_age = keys["max_age"].duration()});
        output.modes = read_mode_set(keys["in_modes"], system_);
        read_queue(keys, system_.edges[output.edge], 0);
        std::string send = keys["send"].choice();
        if (keys["queue"] && ((!send.empty() && send != "on_write") || keys["min_gap"]))
            keys["queue"].error("a queued message leaves as fast as it is sent", "remove 'send' and 'min_gap'");
        if (keys["queue"]) send = "on_write";
        if (message == nullptr) return;
        for (const Flaw& flaw : can::dbc::sending_flaws(*message)) {
            diagnostics_.error({files_[message->file], flaw.line},
                               {fmt::format("message '{}' cannot be sent: {}", entry.name, flaw.message),
                                "correct or remove this line"});
        }
        output.follows_address = message->j1939 && channel_.node.name && !keys["source_address"];
        read_contents(keys, *message, output);
        if (send == "on_request") return read_on_request(keys, *message, channel_, output);
        if (send != "on_write" && output.period == Duration::zero()) output.period = message->cycle_time;
        output.on_write = send.empty() ? output.period == Duration::zero() : send == "on_write";
        if (!output.on_write && output.period == Duration::zero()) {
            keys["send"].error(
                fmt::format("'{}' is cyclic, but neither this file nor the DBC gives its period", entry.name),
                "add a line such as 'period: 100ms'");
        }
        if (output.period > Duration::zero() && output.min_gap > output.period) {
            keys["min_gap"].error("'min_gap' is longer than the period",
                                  "shorten it to at most " + format_duration(output.period));
        }
        output.deadline = keys["deadline"].duration(message->is_long() ? Duration{} : output.period);
        output.states_deadline = static_cast<bool>(keys["deadline"]);
        if (keys["offset"]) read_offset(keys["offset"], output);
    }

    static void read_contents(const Mapping& keys, const Message& message, Output& output) {
        if (keys["substitute"]) output.substitute = read_substitute(keys["substitute"], message);
        if (keys["initial"]) output.initial = read_substitute(keys["initial"], message);
        output.protection = read_protection(keys["protection"], message);
    }

    static void read_offset(const Node& node, Output& output) {
        output.offset = node.duration_or_zero();
        if (output.on_write) {
            node.error("only a cyclic message has an 'offset'", "remove it, or write 'send: cyclic'");
        } else if (output.period > Duration::zero() && *output.offset >= output.period) {
            node.error("'offset' is not within the period", "give less than " + format_duration(output.period));
        }
    }

    System& system_;
    Diagnostics& diagnostics_;
    Mapping keys_;
    Channel channel_;
    std::vector<std::shared_ptr<const SourceFile>> files_;
    std::shared_ptr<Database> database_;
    unsigned warnings_ = 0;
    std::map<std::uint32_t, const Message*> users_;  // by arbitration key
    std::set<const Message*> used_;
    std::multimap<std::string_view, Message*> by_name_;
};

}  // namespace

void read_channels(const Node& node, System& system, Diagnostics& diagnostics) {
    for (const Entry& entry : node.entries())
        system.channels.push_back(ChannelReader{entry, system, diagnostics}.read());
}

}  // namespace executor::model
