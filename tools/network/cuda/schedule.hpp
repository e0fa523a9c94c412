#pragma once

#include "tools/network/cuda/jobs.hpp"
#include "tools/network/cuda/tiling.hpp"

/// Which jobs the blocks of a team share, and where everything is. A shared job is quicker, but its result then has to
/// reach the other blocks, so each block does the small ones for itself. Threads: any.
namespace executor::network {

/// What a kind of GPU offers.
struct Room {
    int blocks = 1;
    int numbers = 0;  ///< in a block's local memory, which is CUDA's shared memory
    bool has_clusters = false;
};

/// The numbers of a region that a block has: `length` from `start` + `slope` * the first index of its share of a job.
struct Window {
    int start = 0;
    int length = 0;
    int slope = 0;
    std::size_t job = 0;
    bool is_aligned = true;
};

struct Home {
    enum class Exchange : std::uint8_t {
        none,     ///< each block writes all that it reads
        cluster,  ///< writers put it into the local memory of all
        global    ///< readers gather it from the device's memory
    };

    Exchange exchange = Exchange::none;
    Window window{};
    int local = 0;
    int global = 0;
    bool is_lasting = false;  ///< no other region has its local memory
};

struct Schedule {
    [[nodiscard]] const Home& home_of(int space) const { return homes[region_of({space, 0, {}})]; }

    int blocks = 1;
    bool is_cluster = false;
    std::vector<Tiling> tilings{};  ///< for each job
    std::vector<Home> homes{};      ///< for each region
    /// Where the packed weights are, by the job and its operand: a, b, and then those of the chain.
    std::map<std::pair<std::size_t, std::size_t>, int> packed{};
    std::size_t last_shared = 0;  ///< after this job, only the leader goes on
    int staging = 0;              ///< where a shared job collects many results, to publish them in order
    int local_size = 0;
    int exchanged_size = 0;
    std::int64_t cycles = 0;
};

[[nodiscard]] std::vector<ExecutorPlace> operands_of(const Job& job);
/// How many numbers each of its stores collects before they are published; or zero.
[[nodiscard]] int staged_by(const Job& job, const Tiling& tiling);

/// The smallest team that is about as fast as any; or nothing, if none has the memory.
[[nodiscard]] std::optional<Schedule> schedule(const Jobs& jobs, const Room& room);

}  // namespace executor::network
