#include "tools/network/cuda/jobs.hpp"

#include <algorithm>
#include <cstring>

namespace executor::network {
namespace {

/// The most numbers of an input that the leader reads alone. A doorbell carries fewer.
constexpr int small_input = 512;

int space_of(std::size_t region) { return EXECUTOR_MEMORY + static_cast<int>(region); }

ExecutorInstruction on_all_of(ExecutorOperation operation, int space) {
    return {operation, 0, {space, 0, {0, 0, 0, 0, 0, 1}}};
}

Job moving(Job::Kind kind, int count) {
    constexpr ExecutorPlace nowhere{EXECUTOR_NO_SPACE, 0, {}};
    return {kind, {{1, 1, 1, 1, 1, count, 1, 1, 1, 1}, count, executor_add, 0, nowhere, nowhere, 0, 0}};
}

bool is_read(const Flow& flow, int space) {
    return std::ranges::any_of(
               flow.steps, [&](const ExecutorStep& step) { return step.a.space == space || step.b.space == space; }) ||
           std::ranges::any_of(flow.instructions,
                               [&](const ExecutorInstruction& each) { return each.place.space == space; });
}

Job job_of(const ExecutorStep& step, const Flow& flow) {
    const auto first = flow.instructions.begin() + step.first_instruction;
    Job job{Job::Kind::step, step, {first, first + step.instructions}};
    for (auto reader = job.chain.begin(); reader != job.chain.end(); ++reader) {
        const auto store = std::find_if(job.chain.begin(), reader, [&](const ExecutorInstruction& earlier) {
            return earlier.operation == executor_store &&
                   std::memcmp(&earlier.place, &reader->place, sizeof earlier.place) == 0;
        });
        if (store != reader && reader->operation != executor_store)
            reader->place.space = Job::at_hand - static_cast<int>(store - job.chain.begin());
    }
    return job;
}

}  // namespace

std::vector<ExecutorPlace> Job::reads() const {
    std::vector places{step.a, step.b};
    for (const ExecutorInstruction& instruction : chain) {
        if (instruction.operation != executor_store) places.push_back(instruction.place);
    }
    std::erase_if(places, [](const ExecutorPlace& place) { return place.space < EXECUTOR_MEMORY; });
    return places;
}

std::vector<ExecutorPlace> Job::writes(const std::vector<Region>& regions) const {
    std::vector<ExecutorPlace> places;
    for (const ExecutorInstruction& instruction : chain) {
        if (instruction.operation == executor_store && regions[region_of(instruction.place)].is_read())
            places.push_back(instruction.place);
    }
    return places;
}

Jobs::Jobs(const Flow& flow) : state{flow.buffers.size()} {
    for (const Buffer& buffer : flow.buffers) regions.push_back({static_cast<int>(buffer.size), buffer.fill});
    regions.resize(state + 2);
    const int announced = space_of(state + 1);
    int& announced_size = regions.back().size;
    const auto announce = [&](int size) { return std::exchange(announced_size, announced_size + in_fours(size)); };

    std::vector<Job> arrival{moving(Job::Kind::announce, 0)};
    Job delivery = moving(Job::Kind::deliver, 1);
    std::map<int, ExecutorPlace> moved;
    std::vector<bool> is_late(regions.size());
    for (std::size_t i = 0; i < flow.buffers.size(); ++i) {
        const Buffer& buffer = flow.buffers[i];
        const int size = regions[i].size;
        if (size == 0) continue;
        if (buffer.kind == Buffer::Kind::output) {
            delivery.transfers.push_back({buffer.binding, size, space_of(i)});
            delivery.chain.push_back(on_all_of(executor_load, space_of(i)));
        }
        if (buffer.kind != Buffer::Kind::input) continue;
        is_late[i] = !buffer.binding.is_state;
        if (buffer.binding.is_state) {
            moved[space_of(i)] = {space_of(state), static_cast<int>(buffer.binding.offset), {}};
            regions[state].size = std::max(regions[state].size, static_cast<int>(buffer.binding.offset) + size);
            state_port = buffer.binding.port;
        } else if (!is_read(flow, space_of(i))) {
            continue;
        } else if (size <= small_input) {
            moved[space_of(i)] = {announced, announce(size), {}};
            arrival[0].transfers.push_back({buffer.binding, size, announced, moved[space_of(i)].offset});
        } else {
            Job& fetch = arrival.emplace_back(moving(Job::Kind::fetch, size));
            fetch.chain = {on_all_of(executor_load, announced), on_all_of(executor_store, space_of(i))};
            fetch.transfers = {{buffer.binding, size, announced, announce(2)}};
        }
    }
    arrival[0].step = moving(Job::Kind::announce, announced_size).step;
    arrival[0].chain = {on_all_of(executor_store, announced)};

    const auto follow = [&](ExecutorPlace& place) {
        const auto found = moved.find(place.space);
        if (found == moved.end()) return;
        place.space = found->second.space;
        place.offset += found->second.offset;
    };
    bool has_arrived = false;
    for (const ExecutorStep& step : flow.steps) {
        Job job = job_of(step, flow);
        has_arrived = has_arrived || std::ranges::any_of(job.reads(), [&](const ExecutorPlace& place) {
                          return is_late[region_of(place)];
                      });
        announcement += has_arrived ? 0 : 1;
        follow(job.step.a);
        follow(job.step.b);
        for (ExecutorInstruction& instruction : job.chain) follow(instruction.place);
        all.push_back(std::move(job));
    }
    all.insert(all.begin() + static_cast<std::ptrdiff_t>(announcement), arrival.begin(), arrival.end());
    all.push_back(std::move(delivery));
    find_uses();
}

void Jobs::find_uses() {
    for (int job = 0; job < std::ssize(all); ++job) {
        for (const ExecutorPlace& place : all[static_cast<std::size_t>(job)].reads()) {
            Region& region = regions[region_of(place)];
            region.first_read = std::min(region.first_read, region.last_read = job);
        }
    }
    for (int job = 0; job < std::ssize(all); ++job) {
        for (const ExecutorPlace& place : all[static_cast<std::size_t>(job)].writes(regions)) {
            Region& region = regions[region_of(place)];
            region.first_write = std::min(region.first_write, region.last_write = job);
        }
    }
}

}  // namespace executor::network
