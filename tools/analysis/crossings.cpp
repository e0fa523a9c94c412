#include "tools/analysis/crossings.hpp"

#include <fmt/core.h>

#include <set>

#include "src/support/text.hpp"
#include "tools/analysis/board.hpp"

namespace executor::analysis {
namespace {

using namespace std::chrono_literals;

/// A chain, with the board that it is on.
struct Placed {
    const Verdict* board = nullptr;
    const model::Chain* chain = nullptr;

    [[nodiscard]] const model::Edge& edge(std::size_t index) const { return board->whole.edges[index]; }
    [[nodiscard]] const Bound& bound() const {
        const auto position = chain - board->whole.chains.data();
        return *(board->timing.bounds.end() - std::ssize(board->whole.chains) + position);
    }
};

Placed find_chain(std::span<const Verdict> boards, std::string_view id) {
    for (const Verdict& board : boards) {
        const auto found = std::ranges::find(board.whole.chains, id, &model::Chain::id);
        if (found != board.whole.chains.end()) return {&board, &*found};
    }
    return {};
}

bool is_one_bus(const Verdict& board, const model::Channel& channel, const Verdict& other,
                const model::Channel& theirs) {
    if (&board == &other) return channel.interface == theirs.interface;
    // The systems of a board may each have a name of their own for it.
    for (const model::Channel& here : board.whole.channels) {
        for (const model::Channel& there : other.whole.channels) {
            if (here.interface == channel.interface && there.interface == theirs.interface && here.bus == there.bus)
                return true;
        }
    }
    return false;
}

/// Whether the sample of `before` goes on to the input of `after`.
bool leads_to(const Placed& before, const Placed& after) {
    const model::System& source = before.board->whole;
    const model::System& sink = after.board->whole;
    if (!after.chain->input) return false;
    const model::Edge& input = after.edge(*after.chain->input);
    if (const auto output = before.chain->output) {
        const model::Edge& sent = before.edge(*output);
        return input.kind == model::Edge::Kind::received && !input.is_raw() &&
               is_one_bus(*before.board, source.channels[sent.channel], *after.board, sink.channels[input.channel]) &&
               can::detail::MessageId{input.messages[0]->id, input.messages[0]->extended, input.messages[0]->id_mask}
                   .matches(model::start_frame(*sent.messages[0]));
    }
    const auto import = std::ranges::find(sink.imports, *after.chain->input, &model::Import::edge);
    return std::ranges::any_of(source.tasks[before.chain->hops.back().task].outputs, [&](std::size_t index) {
        const auto& publication = before.edge(index).publication;
        return input.subscription
                   ? publication && publication->name == input.subscription->name
                   : import != sink.imports.end() && before.board == after.board && import->source == index;
    });
}

/// What each of the checked systems publishes to it.
std::vector<Arrivals> publications_for(std::span<const Verdict> boards, const model::DdsEndpoint& subscription) {
    std::vector<Arrivals> found;
    for (const Verdict& board : boards) {
        for (const auto& [edge, arrivals] : board.timing.published) {
            const model::DdsEndpoint& publication = *board.whole.edges[edge].publication;
            if (publication.name == subscription.name && publication.domain == subscription.domain)
                found.push_back(arrivals);
        }
    }
    return found;
}

/// How many samples can be ahead of one, as a subscription takes them in one at a time.
std::int64_t backlog_of(std::span<const Verdict> boards, const model::DdsEndpoint& subscription) {
    Arrivals arrivals;
    for (const Arrivals& published : publications_for(boards, subscription)) {
        if (!published.is_known()) return subscription.qos.depth;
        arrivals.add(published.delayed(subscription.network_delay));
    }
    if (!arrivals.is_known() || Demand{&arrivals, subscription.min_gap}.share() >= 1) return subscription.qos.depth;
    const Duration response = worst_response({&arrivals, subscription.min_gap}, {[](Duration) { return 0ns; }});
    return std::min<std::int64_t>((response - 1ns) / subscription.min_gap, subscription.qos.depth);
}

model::Lead lead_of(std::span<const Verdict> boards, const Placed& before, const Placed& after) {
    const Bound& bound = before.bound();
    model::Lead lead{.gap = bound.gap, .guess = bound.guess, .loss = bound.loss};
    if (bound.time) lead.parts.emplace_back("the chain " + before.chain->id, *bound.time);
    if (bound.time && bound.on_fallbacks > bound.time)
        lead.more_on_fallbacks = *bound.on_fallbacks < unbounded ? *bound.on_fallbacks - *bound.time : unbounded;
    const auto& subscription = after.edge(*after.chain->input).subscription;
    if (!subscription) return lead;
    if (subscription->network_delay == 0ns)
        lead.gap = {fmt::format("nothing says how long {} takes over DDS", subscription->name),
                    "give 'dds' a 'network_delay'"};
    lead.parts.emplace_back("the network, as stated", subscription->network_delay);
    const std::int64_t backlog = backlog_of(boards, *subscription);
    if (backlog > 0)
        lead.parts.emplace_back("earlier samples of " + subscription->name, backlog * subscription->min_gap);
    const Duration timeout =
        std::ranges::find(after.board->whole.imports, *after.chain->input, &model::Import::edge)->timeout;
    if (timeout > 0ns && subscription->network_delay + backlog * subscription->min_gap > timeout)
        lead.loss = {fmt::format("{} can be older than its timeout when it is taken in", subscription->name),
                     "give its subscription a longer 'timeout'"};
    if (std::cmp_greater_equal(backlog, subscription->qos.depth))
        lead.loss = {fmt::format("{} can come faster than it is taken in", subscription->name),
                     "give its subscription the publisher's 'period'"};
    return lead;
}

std::vector<model::RemoteFlow> frames_of_others(std::span<const Verdict> boards, const Verdict& board,
                                                const model::Channel& channel) {
    std::vector<model::RemoteFlow> flows;
    for (const Verdict& other : boards) {
        for (const Flow& flow : &other != &board ? std::span{other.timing.sent} : std::span<const Flow>{}) {
            if (!is_one_bus(board, channel, other, other.whole.channels[flow.channel])) continue;
            model::RemoteFlow& remote =
                flows.emplace_back(model::RemoteFlow{flow.first_key, flow.time, {}, flow.can_pause});
            // Its node's queue is not by priority alone, so its whole wait counts as jitter.
            for (const auto& [period, jitter, count] : flow.arrivals.delayed(flow.wait()).without_gap())
                remote.streams.emplace_back(period, jitter, count);
        }
    }
    return flows;
}

void check_follows(std::span<const Verdict> boards, const Placed& after, model::Diagnostics& diagnostics) {
    const std::string& id = after.chain->follows;
    const Placed before = find_chain(boards, id);
    std::vector<std::string> known;
    bool has_its_system = false;
    for (const Verdict& board : boards) {
        for (const model::Chain& chain : board.whole.chains) known.push_back(chain.id);
        has_its_system =
            has_its_system || std::ranges::count(board.systems, id.substr(0, id.find('.')), &model::System::name) > 0;
    }
    const auto refuse = [&](std::string text, std::string hint) {
        diagnostics.error(after.chain->location, {std::move(text), std::move(hint)});
    };
    if (before.chain == nullptr) {
        if (has_its_system) return refuse(fmt::format("there is no chain '{}'", id), suggest(id, known));
        // A build sees only its own file.
        if (boards.size() == 1 && boards[0].systems.size() == 1) return;
        return diagnostics.warning(
            after.chain->location,
            {fmt::format("none of these files has the chain '{}', so this one counts from its own input", id),
             suggest(id, known)});
    }
    if (std::ranges::count(known, id) > 1)
        return refuse(fmt::format("several systems have the chain '{}'", id), "give each system a 'name' of its own");
    if (!leads_to(before, after)) {
        return refuse(fmt::format("the chain '{}' does not end where this one begins", id),
                      "it must send the message that this one receives, on a channel with the same 'bus', or its last "
                      "task write the topic "
                      "that this one gets");
    }
    Placed earlier = before;
    for (std::size_t i = 0; i < known.size() && earlier.chain != nullptr; ++i)
        earlier = find_chain(boards, earlier.chain->follows);
    if (earlier.chain != nullptr) refuse("chains follow each other in a circle", "let the first follow none");
}

/// What one board's file says of a bus holds for the others on it.
void learn_from(const model::System& other, const model::Channel& theirs, model::Channel& channel) {
    if (channel.bitrate == 0) channel.bitrate = theirs.bitrate;
    if (channel.data_bitrate == 0) channel.data_bitrate = theirs.data_bitrate;
    if (theirs.bus_errors.every > 0ns) {
        auto& [every, burst] = channel.bus_errors;
        every = every > 0ns ? std::min(every, theirs.bus_errors.every) : theirs.bus_errors.every;
        burst = std::max(burst, theirs.bus_errors.burst);
    }
    const auto add = [&](const can::dbc::Message& message) {
        channel.known_elsewhere.emplace_back(message).signals.clear();
    };
    for (const model::Input& input : theirs.inputs) {
        for (const can::dbc::Message* message : other.edges[input.edge].messages) add(*message);
    }
    if (theirs.database) std::ranges::for_each(theirs.database->messages, add);
    if (theirs.unlisted) std::ranges::for_each(*theirs.unlisted, add);
}

}  // namespace

void share_buses(std::span<Verdict> boards) {
    for (Verdict& board : boards) {
        for (const Verdict& other : boards) {
            for (model::Channel& channel : board.whole.channels) {
                for (const model::Channel& theirs : other.whole.channels) {
                    if (&board != &other && is_one_bus(board, channel, other, theirs))
                        learn_from(other.whole, theirs, channel);
                }
            }
        }
    }
}

void check_crossings(std::span<const Verdict> boards, model::Diagnostics& diagnostics) {
    for (const Verdict& board : boards) {
        for (const model::Chain& chain : board.whole.chains) {
            if (!chain.follows.empty()) check_follows(boards, {&board, &chain}, diagnostics);
        }
        for (const Verdict& other : std::span{boards.data(), &board}) {
            for (const model::Channel& channel : board.whole.channels) {
                for (const model::Channel& theirs : other.whole.channels) {
                    if (is_one_bus(board, channel, other, theirs))
                        check_shared_bus(board.whole, channel, other.whole, theirs, diagnostics);
                }
            }
        }
    }
}

bool exchange(std::span<Verdict> boards) {
    bool has_changed = false;
    for (Verdict& board : boards) {
        std::set<std::string> interfaces;
        for (model::Channel& channel : board.whole.channels) {
            if (!interfaces.insert(channel.interface).second) continue;
            const auto before = std::exchange(channel.remote, frames_of_others(boards, board, channel));
            has_changed = has_changed || before != channel.remote;
        }
        for (model::Edge& edge : board.whole.edges) {
            if (!edge.subscription) continue;
            Duration pause{};
            for (const Arrivals& published : publications_for(boards, *edge.subscription))
                pause = std::max(pause, published.longest_pause());
            has_changed = std::exchange(edge.subscription->longest_pause, pause) != pause || has_changed;
        }
        for (model::Chain& chain : board.whole.chains) {
            const Placed before = find_chain(boards, chain.follows);
            if (before.chain == nullptr || !leads_to(before, {&board, &chain})) continue;
            const auto earlier = std::exchange(chain.lead, lead_of(boards, before, {&board, &chain}));
            const auto sum_up = [](const model::Lead& lead) {
                return std::tie(lead.parts, lead.gap.message, lead.guess.message, lead.loss.message,
                                lead.more_on_fallbacks);
            };
            has_changed = has_changed || !earlier || sum_up(*earlier) != sum_up(*chain.lead);
        }
    }
    return has_changed;
}

}  // namespace executor::analysis
