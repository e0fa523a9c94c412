#include <fmt/format.h>

#include <cstdlib>
#include <numeric>
#include <random>

#include "src/placement/placer.hpp"
#include "src/support/text.hpp"
#include "tools/bench/comparison.hpp"
#include "tools/bench/scrambler.hpp"

namespace executor::bench {
namespace {

using namespace std::chrono_literals;
using Places = std::vector<std::string>;

template <class Action>
Duration time_of(const Action& action) {
    const Time began = monotonic_now();
    action();
    return monotonic_now() - began;
}

/// The CPU, and the first device of CUDA and of OpenCL. Jobs run on their caller.
class Contest {
public:
    Contest() {
        for (const auto& [name, backend] :
             {std::pair{"cuda", gpu::GpuBackend::CUDA}, {"opencl", gpu::GpuBackend::OPENCL}}) {
            if (!executor_.register_gpu_executor(name, {.backend = backend})) continue;
            places_.emplace_back(name);
            note_ += fmt::format("; {}: {}", name, executor_.get_gpu_executor(name)->get_device_info().name);
        }
        scrambler_.emplace(executor_);
        for (const std::string& place : places_) sides_.push_back({place});
        sides_.push_back(places_);
        for (std::size_t bytes = 1U << 10U; bytes <= largest; bytes *= 4) jobs_.push_back(job_with(bytes));
    }

    void compare_sizes(const Report& report) {
        for (const AutoTaskConfig& job : jobs_) {
            for (int i = 0; i < 100 && (i < 12 || job.size_bytes < largest / 16); ++i) round_trip(job, places_);
            std::vector<Samples> samples(sides_.size());
            for (int turn = 0; turn < 8; ++turn) {
                for (std::size_t side = 0; side < sides_.size(); ++side) {
                    // The first run after the others' turn is cold, which matters only if it is short.
                    if (const Duration first = round_trip(job, sides_[side]); first > 20ms)
                        samples[side].push_back(first);
                    else
                        for (const Time end = monotonic_now() + 10ms; monotonic_now() < end;)
                            samples[side].push_back(round_trip(job, sides_[side]));
                }
            }
            const auto [best, comparison] = against_the_best(samples);
            const Figure figure{.name = "a job of " + format_size(job.size_bytes),
                                .baseline_name = "always on " + places_[best],
                                .note = note_};
            report_latency(report, figure, comparison,
                           has_cuda() ? std::vector{at_most(&LatencySummary::p50, 1.1)} : std::vector<Goal>{});
            report({figure.name + ", mean",
                    "us",
                    figure.baseline_name,
                    "",
                    mean_of(samples.back()),
                    mean_of(samples[best]),
                    {},
                    note_});
        }
    }

    /// The same bytes at each size, but at most 2,048 jobs of it, shuffled.
    void compare_mix(const Report& report) {
        std::vector<const AutoTaskConfig*> mix;
        for (const AutoTaskConfig& job : jobs_)
            mix.insert(mix.end(), std::min<std::size_t>(largest / job.size_bytes, 2048), &job);
        std::ranges::shuffle(mix, std::mt19937{1});
        std::vector<Samples> samples(sides_.size());
        for (int turn = 0; turn < 3; ++turn) {
            for (std::size_t side = 0; side < sides_.size(); ++side) {
                samples[side].push_back(time_of([&] {
                    for (const AutoTaskConfig* job : mix) round_trip(*job, sides_[side]);
                }));
            }
        }
        const Duration ours = summarise(samples.back()).p50;
        for (std::size_t side = 0; side < places_.size(); ++side) {
            const Duration fixed = summarise(samples[side]).p50;
            report({fmt::format("a mix of {} jobs, against {}", mix.size(), places_[side]), "ms",
                    "always on " + places_[side], "under the baseline", microseconds(ours) / 1e3,
                    microseconds(fixed) / 1e3, has_cuda() ? std::optional{ours < fixed} : std::nullopt, note_});
        }
    }

    /// Both sides run a job on the CPU and one on the GPU. Ours share their state, and the baseline's have one each.
    void compare_moving(const Report& report) {
        std::optional<Comparison> comparison;
        const auto halves_of = [this](const AutoTaskConfig& on_cpu, const AutoTaskConfig& on_gpu) {
            return [=, this](Samples& samples) {
                const auto pair = [&] {
                    run(on_cpu, sides_[0]);
                    run(on_gpu, sides_[1]);
                };
                for (int i = 0; i < 500; ++i) samples.push_back(time_of(pair) / 2);
            };
        };
        const AutoTaskConfig shared = job_with(4096);
        if (has_cuda())
            comparison = alternate(10, halves_of(shared, shared), halves_of(job_with(4096), job_with(4096)));
        report_latency(report,
                       {.name = "a job that moves with 4 KiB of state",
                        .baseline_name = "one that stays",
                        .note = has_cuda() ? note_ : "there is no CUDA device"},
                       comparison, {{&LatencySummary::p50, "under 22 us more", [](Duration ours, Duration stays) {
                                         return ours - stays < 22us;
                                     }}});
    }

    /// From the job's name to its reservation, with a buffer, a running pool and every place in question.
    void time_decisions(const Report& report) {
        const auto registry = std::make_shared<detail::Registry>(false);
        for (const auto& [name, backend] :
             {std::pair{"cuda", gpu::GpuBackend::CUDA}, {"opencl", gpu::GpuBackend::OPENCL}}) {
            ExecutorResult result;
            auto gpu = registry->create_gpu({.name = name, .backend = backend}, result);
            if (gpu) registry->add_gpu(name, std::move(gpu));
        }
        static_cast<void>(registry->started_pool());
        detail::Placer placer{*registry};
        AutoTaskConfig job = job_with(4096);
        job.async = true;
        const std::vector<JobForm> forms = scrambler_->forms(places_, job.size_bytes);
        const auto decisions = [&](Samples& samples) {
            for (int i = 0; i < 10'000; ++i) {
                const Time began = monotonic_now();
                auto reservation = placer.decide(job, forms);
                samples.push_back(monotonic_now() - began);
                const Time long_ago = began - 20us * (1 + reservation->index());  // so that it is not too short to move
                reservation->succeed({long_ago, long_ago, long_ago});
            }
        };
        const auto clock_alone = [](Samples& samples) {
            for (int i = 0; i < 10'000; ++i) samples.push_back(time_of([] {}));
        };
        report_latency(report,
                       {.name = fmt::format("a decision among {} places", places_.size()),
                        .baseline_name = "reading the clock",
                        .note = note_},
                       alternate(10, decisions, clock_alone),
                       {{&LatencySummary::p50, "under 0.2 us", [](Duration ours, Duration) { return ours < 200ns; }}});
        registry->shutdown(true);
    }

    [[nodiscard]] bool has_choice() const noexcept { return places_.size() > 1; }

private:
    static constexpr std::size_t largest = 64U << 20U;

    /// Without it, one processor plays every part, and there is nothing to win.
    [[nodiscard]] bool has_cuda() const { return executor_.get_gpu_executor("cuda") != nullptr; }

    static AutoTaskConfig job_with(std::size_t bytes) {
        return {.name = "scramble", .size_bytes = bytes, .buffers = {{CoherentBuffer{bytes}}}, .async = false};
    }

    static double mean_of(const Samples& samples) {
        return microseconds(std::accumulate(samples.begin(), samples.end(), Duration{})) /
               static_cast<double>(samples.size());
    }

    static std::pair<std::size_t, Comparison> against_the_best(const std::vector<Samples>& samples) {
        const auto best = std::ranges::min_element(samples.begin(), samples.end() - 1, {},
                                                   [](const Samples& side) { return summarise(side).p50; });
        return {static_cast<std::size_t>(best - samples.begin()), {summarise(samples.back()), summarise(*best)}};
    }

    void run(const AutoTaskConfig& job, const Places& places) {
        executor_.submit_auto(job, scrambler_->forms(places, job.size_bytes)).get();
    }

    /// The host changes the buffer after each run, so a device pays for both copies.
    Duration round_trip(const AutoTaskConfig& job, const Places& places) {
        return time_of([&] {
            run(job, places);
            ++job.buffers[0].buffer.write<unsigned>()[0];
        });
    }

    Executor executor_;
    Places places_{"cpu"};
    std::string note_ = describe_cpu();
    std::optional<Scrambler> scrambler_;
    std::vector<Places> sides_;  // each fixed choice, and last the automatic one
    std::vector<AutoTaskConfig> jobs_;
};

/// Batches that are submitted at once to a group of two PoCL devices, against taking turns.
void compare_sharing(const Report& report) {
    Figure share{"the larger share of a batch, at worst", "%", "an even share", "at most 55 %"};
    Executor executor;
    const Places members{"first", "second"};
    for (int device = 0; device < 2; ++device) {
        const auto added = executor.register_gpu_executor_ex(
            members[static_cast<std::size_t>(device)],
            {.backend = gpu::GpuBackend::OPENCL, .device_id = device, .device_filter = {gpu::DeviceType::Cpu}});
        share.note = added ? "two of " + executor.get_gpu_executor("first")->get_device_info().name : added.message;
        if (!added) return report(share);
    }
    executor.register_gpu_group("both", members);
    const Scrambler scrambler{executor};
    constexpr std::size_t batch = 400;
    std::vector<AutoTaskConfig> jobs;
    while (jobs.size() < batch) jobs.push_back({.name = "scramble", .buffers = {{CoherentBuffer{1024}}}});
    std::vector<std::size_t> largest_shares;
    const auto batches_on = [&](const Places& places) {
        return [&, places](Samples& samples) {
            const std::size_t before = executor.get_gpu_executor_status("first").completed_kernels;
            samples.push_back(time_of([&] {
                for (std::size_t i = 0; i < batch; ++i)
                    executor.submit_auto(jobs[i], scrambler.forms({&places[i % places.size()], 1}, 1024, 1000));
                executor.wait_for_completion();
            }));
            const std::size_t on_first = executor.get_gpu_executor_status("first").completed_kernels - before;
            if (places.size() == 1) largest_shares.push_back(std::max(on_first, batch - on_first));
        };
    };
    const Comparison comparison = alternate(7, batches_on({"both"}), batches_on(members));
    share.value = 100.0 * static_cast<double>(std::ranges::max(largest_shares)) / batch;
    share.baseline = 50;
    share.met = share.value <= 55;
    report(share);
    report_latency(
        report, {.name = fmt::format("a batch of {} jobs", batch), .baseline_name = "taking turns", .note = share.note},
        comparison, {});
}

}  // namespace

void ask_pocl_for_two_devices() { ::setenv("POCL_DEVICES", "pthread pthread", 0); }  // NOLINT(*-mt-unsafe)

Result<void> run_placement_suite(const Settings& /*settings*/, const Report& report) {
    if (Contest contest; contest.has_choice()) {
        contest.compare_sizes(report);
        contest.compare_mix(report);
        contest.compare_moving(report);
        contest.time_decisions(report);
    } else {
        report({.name = "automatic placement", .note = "there is neither a CUDA nor an OpenCL device"});
    }
    compare_sharing(report);
    return {};
}

}  // namespace executor::bench
