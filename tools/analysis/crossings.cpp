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
    return &board == &other ? channel.interface == theirs.interface : channel.bus == theirs.bus;
}

/// The edge of `before` in which its sample goes on to the input of `after`.
std::optional<std::size_t> find_carrier(const Placed& before, const Placed& after) {
    const model::System& source = before.board->whole;
    const model::System& sink = after.board->whole;
    if (!after.chain->input) return std::nullopt;
    const model::Edge& input = after.edge(*after.chain->input);
    if (const auto output = before.chain->output) {
        const model::Edge& sent = before.edge(*output);
        const bool is_it =
            input.kind == model::Edge::Kind::received && !input.is_raw() &&
            is_one_bus(*before.board, source.channels[sent.channel], *after.board, sink.channels[input.channel]) &&
            can::detail::MessageId{input.messages[0]->id, input.messages[0]->extended, input.messages[0]->id_mask}
                .matches(model::start_frame(*sent.messages[0]));
        return is_it ? output : std::nullopt;
    }
    const auto import = std::ranges::find(sink.imports, *after.chain->input, &model::Import::edge);
    for (const std::size_t index : source.tasks[before.chain->hops.back().task].outputs) {
        const auto& publication = before.edge(index).publication;
        if (input.subscription ? publication && publication->name == input.subscription->name
                               : import != sink.imports.end() && before.board == after.board && import->source == index)
            return index;
    }
    return std::nullopt;
}

/// How many samples can be ahead of one, as a subscription takes them in one at a time.
std::int64_t backlog_of(const Arrivals& arrivals, const model::DdsEndpoint& subscription) {
    if (!arrivals.is_known() || Demand{&arrivals, subscription.min_gap}.share() >= 1) return subscription.qos.depth;
    const Duration response = worst_response({&arrivals, subscription.min_gap}, {[](Duration) { return 0ns; }});
    return std::min<std::int64_t>((response - 1ns) / subscription.min_gap, subscription.qos.depth);
}

model::Lead lead_of(const Placed& before, const Placed& after, std::size_t carrier) {
    const Bound& bound = before.bound();
    model::Lead lead{.gap = bound.gap, .guess = bound.guess, .loss = bound.loss};
    if (bound.time) lead.parts.emplace_back("the chain " + before.chain->id, *bound.time);
    const auto& subscription = after.edge(*after.chain->input).subscription;
    if (!subscription) return lead;
    if (subscription->network_delay == 0ns)
        lead.gap = {fmt::format("nothing says how long {} takes over DDS", subscription->name),
                    "give 'dds' a 'network_delay'"};
    lead.parts.emplace_back("the network, as stated", subscription->network_delay);
    const std::int64_t backlog =
        backlog_of(before.board->timing.published.at(carrier).delayed(subscription->network_delay), *subscription);
    if (backlog > 0)
        lead.parts.emplace_back("earlier samples of " + subscription->name, backlog * subscription->min_gap);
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
            model::RemoteFlow& remote = flows.emplace_back(model::RemoteFlow{flow.first_key, flow.time});
            // Its node's queue is not by priority alone, so its whole wait counts as jitter.
            for (const auto& [period, jitter, count] : flow.arrivals.delayed(flow.wait()).streams)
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
    if (before.chain == nullptr)
        return has_its_system ? refuse(fmt::format("there is no chain '{}'", id), suggest(id, known)) : void();
    if (!find_carrier(before, after)) {
        return refuse(fmt::format("the chain '{}' does not end where this one begins", id),
                      "it must send the message that this one receives on that bus, or its last task write the topic "
                      "that this one gets");
    }
    Placed earlier = before;
    for (std::size_t i = 0; i < known.size() && earlier.chain != nullptr; ++i)
        earlier = find_chain(boards, earlier.chain->follows);
    if (earlier.chain != nullptr) refuse("chains follow each other in a circle", "let the first follow none");
}

}  // namespace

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
        for (model::Chain& chain : board.whole.chains) {
            const Placed before = find_chain(boards, chain.follows);
            const auto carrier = before.chain != nullptr ? find_carrier(before, {&board, &chain}) : std::nullopt;
            if (!carrier) continue;
            const auto earlier = std::exchange(chain.lead, lead_of(before, {&board, &chain}, *carrier));
            const auto sum_up = [](const model::Lead& lead) {
                return std::tie(lead.parts, lead.gap.message, lead.guess.message, lead.loss.message);
            };
            has_changed = has_changed || !earlier || sum_up(*earlier) != sum_up(*chain.lead);
        }
    }
    return has_changed;
}

}  // namespace executor::analysis
