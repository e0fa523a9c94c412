#pragma once

#include <climits>

#include "tools/network/step.hpp"

/// What a team has to do for one sample, whatever its size. Threads: any.
namespace executor::network {

/// A network's steps as the runtime has them, except that the spaces from EXECUTOR_MEMORY on are its buffers.
struct Flow {
    std::vector<ExecutorStep> steps;
    std::vector<ExecutorInstruction> instructions;
    std::vector<Buffer> buffers;
};

/// What the spaces from EXECUTOR_MEMORY on are in a job: a buffer, the state, or the announcement.
struct Region {
    /// Whether a reader may wait for all of it.
    [[nodiscard]] bool is_written_first() const noexcept { return last_write < first_read; }
    [[nodiscard]] bool is_read() const noexcept { return last_read >= 0; }

    int size = 0;
    std::optional<float> fill{};
    int first_write = INT_MAX;  ///< these four are jobs
    int last_write = -1;
    int first_read = INT_MAX;
    int last_read = -1;
};

/// A tensor in a port, and where the team has it.
struct Transfer {
    Binding binding;
    int size = 0;
    int space = 0;
    int offset = 0;
};

struct Job {
    enum class Kind : std::uint8_t {
        step,
        announce,  ///< the leader gives all blocks the small inputs, and the addresses of the large ones
        fetch,     ///< the blocks read a large input, each a part
        deliver    ///< the leader writes the outputs
    };
    /// An instruction whose operand is what the item's instruction `n` stores has the space `at_hand - n`.
    static constexpr int at_hand = EXECUTOR_NO_SPACE - 1;

    [[nodiscard]] std::vector<ExecutorPlace> reads() const;
    /// Those that another job reads.
    [[nodiscard]] std::vector<ExecutorPlace> writes(const std::vector<Region>& regions) const;

    Kind kind = Kind::step;
    ExecutorStep step{};
    std::vector<ExecutorInstruction> chain{};
    std::vector<Transfer> transfers{};  ///< of a fetch: the input, and where its address is announced
};

[[nodiscard]] inline std::size_t region_of(const ExecutorPlace& place) {
    return static_cast<std::size_t>(place.space - EXECUTOR_MEMORY);
}

/// So that what follows is aligned.
[[nodiscard]] constexpr int in_fours(int count) { return (count + 3) / 4 * 4; }

struct Jobs {
    explicit Jobs(const Flow& flow);

    std::vector<Job> all;
    std::size_t announcement = 0;  ///< the jobs before this one need only the state
    std::vector<Region> regions;
    std::size_t state = 0;  ///< a region
    std::size_t state_port = 0;

private:
    void find_uses();
};

}  // namespace executor::network
