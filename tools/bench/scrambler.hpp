#pragma once

#include <algorithm>
#include <map>
#include <span>
#include <string>
#include <vector>

#include <executor/executor.hpp>

#ifdef EXECUTOR_HAS_CUDA
#include "tools/bench/plain_cuda.hpp"
#endif

namespace executor::bench {

/// A job with a form for every place: it puts each word of its buffer through some rounds of a hash.
/// Threads: one. Realtime: unsafe.
class Scrambler {
public:
    explicit Scrambler(Executor& executor) {
        for (const std::string& name : executor.get_gpu_executor_names()) {
            IGpuExecutor* const gpu = executor.get_gpu_executor(name);
            if (gpu->get_status().backend == gpu::GpuBackend::OPENCL)
                programs_.emplace(gpu, gpu::OpenClProgram{*gpu, source});
        }
    }

    /// A place is "cpu", an executor or a group. `bytes` is a multiple of 1 KiB.
    [[nodiscard]] std::vector<JobForm> forms(std::span<const std::string> places, std::size_t bytes,
                                             unsigned rounds = 16) const {
        const auto form = [this, count = static_cast<unsigned>(bytes / 4), rounds](const JobContext& job) {
            run(job, count, rounds);
        };
        std::vector<JobForm> forms;
        forms.reserve(places.size());
        for (const std::string& place : places)
            forms.push_back(place == "cpu" ? JobForm::on_cpu(form) : JobForm::on_gpu(place, form));
        return forms;
    }

private:
    static constexpr unsigned block = 256;
    static constexpr const char* source = R"(
        __kernel void scramble(__global uint* words, uint rounds) {
            uint word = words[get_global_id(0)];
            for (uint round = 0; round < rounds; ++round) word = (word ^ (word >> 7)) * 5 + 1;
            words[get_global_id(0)] = word;
        })";

    void run(const JobContext& job, unsigned count, unsigned rounds) const {
        auto* const words = job.data<unsigned>(0);
        if (const auto program = programs_.find(job.executor()); program != programs_.end()) {
            return job.launch(program->second.kernel("scramble", words, rounds),
                              {.grid_size = {count / block, 1, 1}, .block_size = {block, 1, 1}});
        }
#ifdef EXECUTOR_HAS_CUDA
        if (job.executor() != nullptr) return launch_scramble(job.stream<cudaStream_t>(), words, count, rounds);
#endif
        // A block at a time, so that the compiler uses vector instructions.
        for (unsigned first = 0; first < count; first += block) {
            for (unsigned round = 0; round < rounds; ++round) {
                for (unsigned& word : std::span<unsigned, block>{words + first, block})
                    word = (word ^ (word >> 7U)) * 5U + 1U;
            }
        }
    }

    std::map<IGpuExecutor*, gpu::OpenClProgram> programs_;
};

}  // namespace executor::bench
