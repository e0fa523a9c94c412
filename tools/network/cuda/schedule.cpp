#include "tools/network/cuda/schedule.hpp"

#include <algorithm>

namespace executor::network {
namespace {

using Exchange = Home::Exchange;

// Estimates for an H100, in cycles.
constexpr int barrier_cycles = 40;
constexpr int cluster_cycles = 300;
constexpr int global_cycles = 600;
constexpr int round_trip_cycles = 7000;

/// A larger cluster needs SMs that few GPUs have side by side.
constexpr int largest_cluster = 8;
constexpr int largest_region_in_cluster = 1024;

constexpr int most_staged = 4096;
/// A thread has what it fetches of an input in registers.
constexpr int most_fetched = 64;

/// Whether other blocks await what it writes.
bool is_shared(const Job& job, const Tiling& tiling, int blocks) {
    return job.kind == Job::Kind::step ? tiling.split_axis >= 0 : blocks > 1;
}

/// What a block needs of a region that only one shared job reads.
Window window_of(const Job& job, const Tiling& tiling, std::size_t region) {
    Window window{.start = INT_MAX};
    int end = 0;
    std::optional<int> slope;
    for (const ExecutorPlace& place : job.reads()) {
        if (region_of(place) != region) continue;
        if (slope.value_or(place.stride[tiling.split_axis]) != place.stride[tiling.split_axis]) return {};
        slope = place.stride[tiling.split_axis];
        int lowest = place.offset;
        int highest = place.offset;
        for (int axis = 0; axis < EXECUTOR_AXES; ++axis) {
            const int size = axis == tiling.split_axis ? tiling.share : job.step.size[axis];
            (place.stride[axis] < 0 ? lowest : highest) += (size - 1) * place.stride[axis];
        }
        window.start = std::min(window.start, lowest);
        end = std::max(end, highest + 1);
    }
    window.slope = slope.value_or(0);
    window.is_aligned =
        window.slope * tiling.share % 4 == 0 && window.slope * job.step.size[tiling.split_axis] % 4 == 0;
    if (window.is_aligned) window.start -= window.start % 4;
    window.length = window.is_aligned ? in_fours(end - window.start) : end - window.start;
    return window;
}

/// Fills in all that follows from a schedule's tilings.
class Placer {
public:
    Placer(const Jobs& jobs, const Room& room, Schedule& schedule) : jobs_{jobs}, room_{room}, schedule_{schedule} {
        schedule = {schedule.blocks, schedule.is_cluster, std::move(schedule.tilings),
                    std::vector<Home>(jobs.regions.size())};
        choose_exchanges();
        place_regions();
        place_staging();
        // Far more than any gain, so that a search first makes it fit.
        schedule.cycles += std::int64_t{std::max(schedule.local_size - room.numbers, 0)} * 1000;
        pack_weights();
        int held = 0;
        for (const Tiling& tiling : schedule.tilings) held += tiling.held;
        if (held > most_held) schedule.cycles += std::int64_t{1} << 40U;
    }

private:
    /// What is done ahead counts little.
    void spend(std::size_t job, std::int64_t cycles) {
        schedule_.cycles += job < jobs_.announcement ? cycles / 64 : cycles;
    }

    void choose_exchanges() {
        for (std::size_t job = 0; job < jobs_.all.size(); ++job) {
            spend(job, std::int64_t{schedule_.tilings[job].cycles} + barrier_cycles);
            if (!is_shared(jobs_.all[job], schedule_.tilings[job], schedule_.blocks)) continue;
            if (jobs_.all[job].kind != Job::Kind::deliver) schedule_.last_shared = job;
            for (const ExecutorPlace& place : jobs_.all[job].writes(jobs_.regions)) {
                const bool is_small = jobs_.regions[region_of(place)].size <= largest_region_in_cluster;
                schedule_.homes[region_of(place)].exchange =
                    schedule_.is_cluster && is_small ? Exchange::cluster : Exchange::global;
            }
        }
        for (std::size_t i = 0; i < jobs_.regions.size(); ++i) {
            if (jobs_.regions[i].is_read() || i == jobs_.state) furnish_home(i);
        }
    }

    void furnish_home(std::size_t i) {
        const Region& region = jobs_.regions[i];
        Home& home = schedule_.homes[i];
        const auto reader = static_cast<std::size_t>(region.last_read);
        if (home.exchange == Exchange::global && region.first_read == region.last_read &&
            schedule_.tilings[reader].split_axis >= 0) {
            home.window = window_of(jobs_.all[reader], schedule_.tilings[reader], i);
            home.window.job = reader;
        }
        if (home.window.length == 0) home.window = {.length = in_fours(region.size)};
        home.is_lasting = home.exchange == Exchange::cluster || i == jobs_.state ||
                          (home.exchange == Exchange::none && (region.fill || region.last_write < 0));
        const auto writer = static_cast<std::size_t>(region.last_write);
        if (home.exchange == Exchange::cluster) spend(writer, cluster_cycles + region.size / 4);
        // Blocks that gather the same numbers slow each other.
        const int readers = home.window.slope == 0 && writer < schedule_.last_shared ? schedule_.blocks : 1;
        if (home.exchange == Exchange::global) spend(writer, global_cycles + home.window.length * (16 + readers) / 96);
        if (home.exchange == Exchange::global || i == jobs_.state)
            home.global = std::exchange(schedule_.exchanged_size, schedule_.exchanged_size + in_fours(region.size));
    }

    void place_regions() {
        std::vector<std::pair<int, std::size_t>> births;
        for (std::size_t i = 0; i < jobs_.regions.size(); ++i) {
            const Home& home = schedule_.homes[i];
            const Region& region = jobs_.regions[i];
            if (home.window.length == 0) continue;
            births.emplace_back(home.is_lasting                     ? -1
                                : home.exchange == Exchange::global ? region.last_write
                                                                    : region.first_write,
                                i);
        }
        std::ranges::sort(births);
        std::map<int, std::size_t> living;
        for (const auto& [job, i] : births) {
            std::erase_if(living, [&, now = job](const auto& entry) {
                const Region& region = jobs_.regions[entry.second];
                return !schedule_.homes[entry.second].is_lasting && std::max(region.last_read, region.last_write) < now;
            });
            Home& home = schedule_.homes[i];
            for (auto next = living.begin(); next != living.end() && next->first < home.local + home.window.length;
                 ++next)
                home.local = next->first + in_fours(schedule_.homes[next->second].window.length);
            living[home.local] = i;
            schedule_.local_size = std::max(schedule_.local_size, home.local + in_fours(home.window.length));
        }
    }

    void place_staging() {
        schedule_.staging = schedule_.local_size;
        for (std::size_t i = 0; i < jobs_.all.size(); ++i) {
            const int size = in_fours(staged_by(jobs_.all[i], schedule_.tilings[i]));
            const auto stores = size > 0 ? static_cast<int>(jobs_.all[i].writes(jobs_.regions).size()) : 0;
            schedule_.local_size = std::max(schedule_.local_size, schedule_.staging + stores * size);
        }
    }

    /// Small ones first, and those that are needed ahead last. The others are read where they are.
    void pack_weights() {
        std::vector<std::tuple<bool, int, std::size_t, std::size_t>> wanted;
        for (std::size_t job = 0; job < jobs_.all.size(); ++job) {
            for (std::size_t operand = 0; const ExecutorPlace& place : operands_of(jobs_.all[job])) {
                if (is_weight(place) && (operand != 1 || schedule_.tilings[job].held == 0))
                    wanted.emplace_back(job < jobs_.announcement, in_fours(schedule_.tilings[job].packed(place).size),
                                        job, operand);
                ++operand;
            }
        }
        std::ranges::sort(wanted);
        for (const auto& [is_ahead, size, job, operand] : wanted) {
            if (schedule_.local_size + size > room_.numbers) {
                spend(job, global_cycles + size / 2);
            } else {
                schedule_.packed[{job, operand}] = std::exchange(schedule_.local_size, schedule_.local_size + size);
            }
        }
    }

    const Jobs& jobs_;
    const Room& room_;
    Schedule& schedule_;
};

/// Registers suit such weights. For others, the unrolled code would cost more than it saves.
bool uses_each_weight_once(const ExecutorStep& step) {
    bool is_once = is_weight(step.b);
    for (int axis = 0; axis < EXECUTOR_AXES; ++axis)
        is_once = is_once && (step.size[axis] == 1 || step.b.stride[axis] != 0);
    return is_once;
}

/// The first is where a search starts: shared, if it can be.
std::vector<Tiling> choices_for(const Jobs& jobs, std::size_t index, int blocks, const Tiling& alone) {
    const Job& job = jobs.all[index];
    const bool may_be_shared = job.kind == Job::Kind::step && blocks > 1 &&
                               std::ranges::all_of(job.writes(jobs.regions), [&](const ExecutorPlace& place) {
                                   return jobs.regions[region_of(place)].is_written_first();
                               });
    std::vector choices{alone};
    for (int axis = 0; axis < EXECUTOR_ITEM_AXES && may_be_shared; ++axis) {
        if (job.step.size[axis] > 1) choices.push_back(tile(job.step, job.chain, axis, blocks));
    }
    if (choices.size() > 1) std::swap(choices[0], choices[1]);
    if (!uses_each_weight_once(job.step) || index < jobs.announcement) return choices;
    for (const Tiling& plain : std::vector{choices}) {
        Tiling holding = tile(job.step, job.chain, plain.split_axis, blocks, true);
        if (holding.cycles < plain.cycles) choices.push_back(std::move(holding));
    }
    return choices;
}

/// It changes one job at a time, for as long as that helps.
Schedule search(const Jobs& jobs, const Room& room, int blocks, const std::vector<Tiling>& alone) {
    std::vector<std::vector<Tiling>> choices;
    Schedule best{blocks, room.has_clusters && blocks > 1 && blocks <= largest_cluster};
    for (std::size_t i = 0; i < jobs.all.size(); ++i)
        best.tilings.push_back(choices.emplace_back(choices_for(jobs, i, blocks, alone[i]))[0]);
    const Placer first{jobs, room, best};
    for (std::int64_t before = INT64_MAX; std::exchange(before, best.cycles) > best.cycles;) {
        for (std::size_t i = 0; i < choices.size(); ++i) {
            for (const Tiling& choice : choices[i]) {
                if (choice.split_axis == best.tilings[i].split_axis && choice.held == best.tilings[i].held) continue;
                Schedule tried{best.blocks, best.is_cluster, best.tilings};
                tried.tilings[i] = choice;
                const Placer placer{jobs, room, tried};
                if (tried.cycles < best.cycles) best = std::move(tried);
            }
        }
    }
    return best;
}

}  // namespace

std::vector<ExecutorPlace> operands_of(const Job& job) {
    std::vector places{job.step.a, job.step.b};
    for (const ExecutorInstruction& instruction : job.chain) places.push_back(instruction.place);
    return places;
}

int staged_by(const Job& job, const Tiling& tiling) {
    const int items = tiling.split_axis < 0 ? 0 : job.step.items / job.step.size[tiling.split_axis] * tiling.share;
    return items > team_threads / 2 && items <= most_staged ? items : 0;
}

std::optional<Schedule> schedule(const Jobs& jobs, const Room& room) {
    std::vector<Tiling> alone;
    for (const Job& job : jobs.all)
        alone.push_back(job.kind == Job::Kind::step ? tile(job.step, job.chain, -1, 1) : Tiling{});
    std::optional<Schedule> best;
    for (int blocks = 1; blocks <= room.blocks; blocks *= 2) {
        if (blocks == 2 && room.blocks > 2) continue;
        const auto is_too_large = [&](const Job& job) {
            return job.kind == Job::Kind::fetch && job.step.items > blocks * team_threads * most_fetched;
        };
        if (std::ranges::any_of(jobs.all, is_too_large)) continue;
        Schedule tried = search(jobs, room, blocks, alone);
        const auto gains = [&] {
            return (tried.cycles + round_trip_cycles) * 100 < (best->cycles + round_trip_cycles) * 97;
        };
        if (tried.local_size <= room.numbers && (!best || gains())) best = std::move(tried);
    }
    return best;
}

}  // namespace executor::network
