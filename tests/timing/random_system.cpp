#include "tests/timing/random_system.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <optional>
#include <random>
#include <utility>

namespace executor::test {
namespace {

class RandomSystem {
public:
    explicit RandomSystem(unsigned seed) : random_{seed}, is_ecu_{seed >= first_ecu_seed} {
        std::iota(ids_.begin(), ids_.end(), 1);
        std::ranges::shuffle(ids_, random_);
    }

    std::map<std::string, std::string> files() && {
        for (Side& side : sides_) {
            side.is_fd = one_in(6);
            add_message(side, 50);
            for (unsigned i = pick(9); i-- > 0;) add_message(side, cycle());
            for (unsigned i = pick(4); i-- > 0;) {
                const std::string name = add_message(side, 0);
                side.transmit += fmt::format("{}: {{period: {}ms", name, period());
                side.transmit += in_modes() + "}, ";
            }
        }
        for (unsigned chain = 1 + pick(3); chain-- > 0;) add_chain(chain);
        for (unsigned i = pick(3); i-- > 0;) add_background(i);
        if (one_in(3)) add_route();
        std::string yaml =
            fmt::format("format: 1\nname: random\ntarget: ./\n{}channels:\n", is_ecu_ ? "modes: [a, b]\n" : "");
        for (std::size_t i = 0; i < sides_.size(); ++i) yaml += channel(i);
        for (const char* thread : {"threads:\n  t0", "  t1"}) yaml += fmt::format("{}: {{{}}}\n", thread, scheduling());
        yaml += fmt::format("gpus: {{g: {{backend: {}, ", backend_);
        yaml += scheduling() + "}}\n";
        yaml += fmt::format("routes: {{{}}}\ntypes: {{T: {{x: u8}}}}\ntopics:\n{}tasks:\n{}chains:\n{}", routes_,
                            topics_, tasks_, chains_);
        if (is_ecu_ && one_in(3)) {
            yaml += fmt::format("xcp: {{channel: c{}, command: {}, response: {}}}\n", pick(2), 8 * ids_.at(used_ids_),
                                8 * ids_.at(used_ids_ + 1));
        }
        return {{"system.yaml", yaml}, {"0.dbc", sides_[0].dbc}, {"1.dbc", sides_[1].dbc}, {"target.yaml", target()}};
    }

private:
    struct Side {
        std::string dbc;
        std::string receive;
        std::string scans;
        std::string transmit;
        bool is_fd = false;
    };

    // Each draw is a statement of its own, since compilers evaluate arguments in different orders.
    unsigned pick(std::size_t count) { return static_cast<unsigned>(random_() % count); }
    bool one_in(unsigned count) { return pick(count) == 0; }
    template <class T>
    T one_of(std::initializer_list<T> values) {
        return values.begin()[pick(values.size())];
    }
    std::string maybe(unsigned in, const char* keys) { return one_in(in) ? keys : ""; }
    std::string in_modes() { return is_ecu_ ? one_of({"", ", in_modes: a", ", in_modes: b"}) : ""; }
    int cycle() { return one_of({5, 7, 10, 10, 20, 33, 50}); }
    int period() { return one_of({5, 8, 10, 10, 20, 40}); }
    std::string budget() { return fmt::format("{}us", 20U << pick(8)); }
    std::string scheduling() {
        const std::string priority = fmt::format("priority: {}", 10 + 2 * pick(12));
        return one_in(12) ? priority : fmt::format("{}, cpu: {}", priority, pick(cores_));
    }
    std::string place() { return one_in(25) ? "pool" : one_of({"c0", "c1", "t0", "t1"}); }

    std::string target() {
        std::string text = "format: 1\narchitecture: x86_64\nthrottling: false\n";
        text += one_of({"", "", "overheads: {wake_up: 50us}\n",
                        "overheads: {wake_up: 100us, frame: 15us, task: 8us, gpu_launch: 300us}\n",
                        "overheads: {confirmation: 1ms}\n"});
        return text + one_of({"", "", "", "", "can_queue: 2\n", "can_queue: 22\n", "adapter_queue: 2\n"});
    }

    std::string channel(std::size_t index) {
        const Side& side = sides_[index];
        std::string keys = fmt::format("bitrate: {}k, ", 125U << (side.is_fd ? 2 : pick(4)));
        keys += side.is_fd ? "data_bitrate: 2M, " : "";
        keys += one_of({"", "", "", "tx_depth: 1, ", "tx_depth: 2, ", "tx_depth: 6, "});
        keys +=
            one_of({"", "", "", "", "", "", "bus_errors: {every: 20ms}, ", "bus_errors: {every: 100ms, burst: 3}, "});
        return fmt::format(
            "  c{0}: {{interface: can{0}, dbc: {0}.dbc, {1}{2},\n    receive: {{{3}}}, scans: {{{4}}},\n    transmit: "
            "{{{5}}}}}\n",
            index, keys, scheduling(), side.receive, side.scans, side.transmit);
    }

    std::string add_message(Side& side, int cycle, std::optional<unsigned> length = std::nullopt) {
        const std::uint32_t low = 8 * ids_.at(used_ids_++);
        const std::uint32_t id = !length && one_in(4) ? 0x8000'0000 | low << 18U | pick(1000) : low;
        const unsigned bytes = length ? *length : side.is_fd && one_in(2) ? one_of({16U, 64U}) : pick(9);
        side.dbc += fmt::format("BO_ {0} M{1}: {2} X\nBA_ \"GenMsgCycleTime\" BO_ {0} {3};\n", id, low, bytes, cycle);
        return fmt::format("M{}", low);
    }

    /// Returns its edge.
    std::string add_input(unsigned chain) {
        const unsigned from = pick(2);
        Side& side = sides_[from];
        // Now and then so slow that a gate times out.
        const int rate = one_in(25) ? 210 : cycle();
        const std::string spin = one_of({"", "", "", "", "", "", "spin: 300us, ", "spin: 2ms, "});
        if (one_in(8)) {
            const bool polls = !std::exchange(has_import_, true) && spin.empty() && one_in(3);
            topics_ += fmt::format("  in{}: {{{}type: T, period: {}ms, receive: {}}}\n", chain, spin, rate,
                                   polls ? "poll, cpu: 7" : "wait, " + scheduling());
            return fmt::format("in{}", chain);
        }
        if (one_in(5)) {
            std::string messages;
            for (unsigned i = 2 + pick(4); i-- > 0;) messages += add_message(side, std::max(rate, 20), 8) + ", ";
            side.scans += fmt::format("scan{}: {{{}messages: [{}]}}, ", chain, spin, messages);
            return fmt::format("c{}.scan{}", from, chain);
        }
        const bool states_period = one_in(4);
        const std::string name = add_message(side, states_period ? 0 : rate);
        side.receive +=
            fmt::format("{}: {{{}{}}}, ", name, spin, states_period ? fmt::format("period: {}ms", rate) : "");
        return fmt::format("c{}.{}", from, name);
    }

    std::string add_output() {
        const unsigned to = pick(2);
        const std::string name = add_message(sides_[to], 0);
        const char* way = one_of({"send: on_write", "send: on_write", "send: on_write", "send: on_write, min_gap: 4ms",
                                  "send: on_write, min_gap: 2ms, period: 25ms, max_age: 30ms, substitute: {}",
                                  "send: on_write, period: 12ms", "period: 10ms", "period: 5ms, min_gap: 4ms"});
        if (is_ecu_ && one_in(3))
            way = one_of({"queue: 4, burst: 2", "queue: 3", "queue: 1", "queue: 2, period: 15ms"});
        sides_[to].transmit += fmt::format("{}: {{{}}}, ", name, way);
        return fmt::format("c{}.{}", to, name);
    }

    std::string add_topic(const std::string& name) {
        topics_ += fmt::format("  {}: {{type: T{}}}\n", name, maybe(6, ", depth: 1"));
        return name;
    }

    std::string stage_keys() {
        std::string keys = one_of({"", "", "dispatch: armed, ", "dispatch: armed, ", "dispatch: resident, "});
        keys += maybe(5, "in_flight: 2, ");
        keys += maybe(5, "reserve_sms: 8, ");
        const std::string own = budget();
        if (backend_ == "host" || !one_in(4)) return keys + "budget: " + own;
        return keys +
               fmt::format("deadline: 15ms, fallback: host, budget: {{{}: {}, host: {}}}", backend_, own, budget());
    }

    /// How a task that is not a stage gets its chain's sample.
    std::string release(const std::string& name, const std::string& edge) {
        if (is_ecu_ && one_in(5)) return fmt::format("period: {}ms, trigger: {}", period(), edge);
        if (is_ecu_ && one_in(3)) {
            const std::string other = add_input(++last_input_);
            return one_in(2) ? fmt::format("trigger: [{}, {}]", edge, other)
                             : fmt::format("trigger: [{}, {}]", other, edge);
        }
        if (one_in(6)) return fmt::format("period: {}ms, reads: {}", period(), edge);
        if (!one_in(12)) return "trigger: " + edge;
        const std::string tick = add_topic(name + "_tick");
        std::string keys = fmt::format("runs_on: {}, ", place());
        keys += fmt::format("period: {}ms, ", period());
        keys += one_of({"always_writes: true", "always_writes: true", "always_writes: false"});
        tasks_ += fmt::format("  {}_pacer: {{class: X, {}, writes: {}, budget: 20us}}\n", name, keys, tick);
        return fmt::format("trigger: {}, reads: {}", tick, edge);
    }

    void add_chain(unsigned chain) {
        std::string edge = add_input(chain);
        std::string path = edge;
        const unsigned count = 1 + pick(4);
        for (unsigned hop = 0; hop < count; ++hop) {
            const std::string name = fmt::format("task{}{}", chain, hop);
            const bool is_last = hop + 1 == count;
            std::string keys;
            if (!is_last && edge.find('.') == std::string::npos && !one_in(3)) {
                keys = one_in(8) ? fmt::format("runs_on: g, period: 20ms, reads: {}, ", edge)
                                 : fmt::format("runs_on: g, trigger: {}, ", edge);
                keys += stage_keys();
            } else {
                keys = release(name, edge);
                keys += ", runs_on: " + (edge.starts_with("in") && one_in(2) ? edge : place());
                keys += ", budget: " + budget();
                keys += maybe(8, ", always_writes: false");
            }
            edge = is_last ? add_output() : add_topic(name + "_out");
            // The order of tasks on a thread matters.
            const std::string line = fmt::format("  {}: {{class: X, {}, writes: {}}}\n", name, keys, edge);
            tasks_.insert(one_in(4) ? 0 : tasks_.size(), line);
            path += ", " + name;
        }
        chains_ += fmt::format("  chain{}: {{path: [{}, {}]}}\n", chain, path, edge);
    }

    void add_background(unsigned index) {
        std::string keys = one_in(8) ? one_of({"period: 40ms, budget: 8ms", "period: 17ms, budget: 12ms"})
                                     : "period: 20ms, budget: " + budget();
        keys += in_modes();
        tasks_ += fmt::format("  other{}: {{class: X, runs_on: {}, {}}}\n", index, place(), keys);
    }

    void add_route() {
        const unsigned from = pick(2);
        std::string messages;
        for (unsigned i = 1 + pick(3); i-- > 0;) messages += add_message(sides_[from], cycle(), 8) + ", ";
        routes_ = fmt::format("forward: {{from: c{}, to: c{}, messages: [{}]{}}}", from, 1 - from, messages,
                              one_of({"", "", ", min_gap: 8ms, burst: 2", ", max_age: 3ms", ", queue: 1"}));
    }

    std::mt19937 random_;
    bool is_ecu_;
    unsigned last_input_ = 10;  // above the chains' numbers
    unsigned cores_ = 2 + pick(2);
    std::string backend_ = one_of({"cuda", "cuda", "opencl", "host"});
    std::array<std::uint32_t, 128> ids_{};
    std::size_t used_ids_ = 0;
    std::array<Side, 2> sides_;
    bool has_import_ = false;
    std::string routes_;
    std::string topics_;
    std::string tasks_;
    std::string chains_;
};

}  // namespace

std::map<std::string, std::string> random_system(unsigned seed) { return RandomSystem{seed}.files(); }

}  // namespace executor::test
