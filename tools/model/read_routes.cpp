#include <fmt/format.h>

#include <bit>

#include "can/codec/dbc_lexer.hpp"
#include "src/support/text.hpp"
#include "tools/model/sections.hpp"

namespace executor::model {
namespace {

using can::detail::MessageId;

std::uint32_t highest_id(bool extended) { return extended ? can::max_extended_id : can::max_standard_id; }

/// As in candump, eight hexadecimal digits make even a low id one of 29 bits.
std::optional<MessageId> parse_id(std::string_view text) {
    text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
    text = text.substr(0, text.find_last_not_of(' ') + 1);
    const auto value = text.empty() ? std::nullopt : can::dbc::parse_bits(text);
    if (!value || *value > can::max_extended_id) return std::nullopt;
    const bool is_long = text.size() == 10 && (text[1] == 'x' || text[1] == 'X');
    return MessageId{static_cast<std::uint32_t>(*value), is_long || *value > can::max_standard_id};
}

/// The fewest aligned blocks, in ascending order.
void add_range(std::vector<MessageId>& ids, std::uint32_t first, std::uint32_t last, bool extended) {
    while (first <= last) {
        const std::uint32_t size =
            std::min(std::bit_floor(last - first + 1), 1U << std::countr_zero(first | 1U << 29U));
        ids.push_back({first, extended, can::max_extended_id & ~(size - 1)});
        first += size;
    }
}

std::uint32_t last_of(const MessageId& id) { return (id.id | ~id.mask) & highest_id(id.extended); }

class RouteReader {
public:
    RouteReader(const Entry& entry, System& system, Diagnostics& diagnostics)
        : system_{system},
          diagnostics_{diagnostics},
          keys_{entry.value, fmt::format("route '{}'", entry.name), all_keys().route},
          route_{{entry.identifier(), entry.key.location()}} {}

    void read() {
        const std::size_t earlier_errors = diagnostics_.errors();
        const auto from = keys_["from"].index_in(names_of(system_.channels));
        const auto to = keys_["to"].index_in(names_of(system_.channels));
        read_limits();
        route_.modes = read_mode_set(keys_["in_modes"], system_);
        if (!from || !to) return;
        route_.from = *from;
        route_.to = *to;
        if (from == to) keys_["to"].error("a route cannot lead back to its own channel", "name another channel");
        if (system_.channels[*to].listen_only) {
            keys_["to"].error(
                fmt::format("channel '{}' is listen_only, so no route can lead to it", system_.channels[*to].name),
                "remove 'listen_only', or the route");
        }
        for (const Node& item : keys_["messages"].items()) read_message(item);
        for (const Node& item : keys_["ids"].items()) read_id_range(item, route_.ids);
        if (diagnostics_.errors() != earlier_errors) return;
        const bool takes_all = !keys_["messages"] && !keys_["ids"];
        if (takes_all) route_.ids = {{0, false, 0}, {0, true, 0}};
        if (route_.ids.empty())
            return diagnostics_.error(route_.location, {"this route forwards nothing", "list some 'ids'"});
        route_.sent_ids = route_.ids;
        if (keys_["new_id"]) read_new_id(keys_["new_id"]);
        check_senders(takes_all);
        system_.routes.push_back(std::move(route_));
    }

private:
    void read_limits() {
        route_.min_gap = keys_["min_gap"].duration();
        route_.burst = static_cast<std::uint32_t>(keys_["burst"].integer(route_.burst));
        route_.queue = static_cast<std::size_t>(keys_["queue"].integer(static_cast<std::int64_t>(route_.queue)));
        route_.max_age = keys_["max_age"].duration(route_.max_age);
        if (keys_["burst"] && !keys_["min_gap"]) {
            keys_["burst"].error("'burst' loosens a rate limit, and there is none",
                                 "add a line such as 'min_gap: 10ms'");
        }
        if (route_.min_gap > std::chrono::hours{1})
            keys_["min_gap"].error("'min_gap' is too long", "give at most an hour");
    }

    void read_message(const Node& node) {
        const Channel& source = system_.channels[route_.from];
        if (!source.database) {
            return node.error(fmt::format("channel '{}' has no DBC to look '{}' up in", source.name, node.text()),
                              "give it a 'dbc', or list 'ids'");
        }
        const can::dbc::Message* message = source.database->find(node.text());
        if (message == nullptr || message->id > highest_id(message->extended)) {
            return node.error(fmt::format("the DBC of '{}' gives no id for '{}'", source.name, node.text()),
                              suggest(node.text(), names_of(source.database->messages)));
        }
        route_.ids.push_back({message->id & message->id_mask, message->extended, message->id_mask});
        route_.sends_fd = route_.sends_fd || message->fd;
    }

    void read_new_id(const Node& node) {
        const std::uint32_t span = last_of(route_.ids.back()) - route_.ids[0].id;
        const bool is_block =
            std::has_single_bit((~route_.ids[0].mask & can::max_extended_id) + 1) && route_.ids[0].mask != 0;
        if (keys_["messages"].items().size() + keys_["ids"].items().size() != 1 || !is_block) {
            return node.error("'new_id' needs exactly one id, or one range of ids",
                              "write a route for each, with 'ids'");
        }
        route_.new_id = parse_id(node.text());
        if (!route_.new_id || route_.new_id->id + span > highest_id(route_.new_id->extended)) {
            return node.error(fmt::format("'{}' cannot be the first of {} ids", node.text(), span + 1),
                              "they must end by 0x7FF, or by 0x1FFFFFFF if this has eight digits");
        }
        route_.sent_ids.clear();
        add_range(route_.sent_ids, route_.new_id->id, route_.new_id->id + span, route_.new_id->extended);
    }

    /// A route that takes everything clashes only if the id does appear on its source.
    void check_senders(bool takes_all) {
        const Named* doubtful = nullptr;
        const Named* certain = nullptr;
        const auto compare = [&](const MessageId& other, const Named& sender) {
            if (std::ranges::none_of(route_.sent_ids, [&](const MessageId& own) { return overlap(own, other); }))
                return;
            (takes_all || other.mask == 0 ? doubtful : certain) = &sender;
        };
        for (const Output& output : system_.channels[route_.to].outputs) {
            const Edge& edge = system_.edges[output.edge];
            if (!edge.messages.empty()) compare(edge.sent_id(), edge);
        }
        for (const Route& other : system_.routes) {
            for (const MessageId& id : other.to == route_.to ? std::span{other.sent_ids} : std::span<const MessageId>{})
                compare(id, other);
        }
        const Named* sender = certain != nullptr ? certain : doubtful;
        if (sender == nullptr) return;
        const Error error{fmt::format("route '{}' can send an id on '{}' that '{}' (line {}) sends too", route_.name,
                                      system_.channels[route_.to].name, sender->name, sender->location.line),
                          "an id has one sender on a bus: narrow the route's 'ids', or give it a 'new_id'"};
        certain != nullptr ? diagnostics_.error(route_.location, error) : diagnostics_.warning(route_.location, error);
    }

    System& system_;
    Diagnostics& diagnostics_;
    Mapping keys_;
    Route route_;
};

}  // namespace

bool overlap(const MessageId& left, const MessageId& right) {
    return left.extended == right.extended && ((left.id ^ right.id) & left.mask & right.mask) == 0;
}

void read_id_range(const Node& node, std::vector<MessageId>& ids) {
    const std::string text = node.text();
    const std::size_t dots = text.find("..");
    const auto first = parse_id(std::string_view{text}.substr(0, dots));
    const auto last = dots == std::string::npos ? first : parse_id(std::string_view{text}.substr(dots + 2));
    if (!first || !last || last->id < first->id) {
        return node.error(fmt::format("'{}' is neither an id nor a range of ids", text),
                          "write 0x1A5 or 0x700..0x7FF, up to 0x1FFFFFFF");
    }
    add_range(ids, first->id, last->id, first->extended || last->extended);
}

void read_routes(const Node& node, System& system, Diagnostics& diagnostics) {
    for (const Entry& entry : node.entries()) RouteReader{entry, system, diagnostics}.read();
}

}  // namespace executor::model
