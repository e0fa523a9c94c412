#include "tools/network/cuda/emit.hpp"

#include <algorithm>

#include "tools/network/cuda/source.hpp"

namespace executor::network {
namespace {

class Emitter : Source {
public:
    Emitter(const Jobs& jobs, const Schedule& schedule) : jobs_{jobs}, schedule_{schedule} {
        for (std::size_t job = 0; job < jobs.all.size(); ++job)
            steps_.push_back(jobs.all[job].kind == Job::Kind::step ? step_source(jobs, schedule, job) : StepSource{});
    }

    std::string kernel() {
        line("constexpr int blocks = {}, threads = {}, exchanged_numbers = {};  // about {} cycles", schedule_.blocks,
             team_threads, schedule_.exchanged_size + 4, schedule_.cycles);
        line("#include \"tools/network/cuda/serve.h\"\nusing namespace executor::team;\n\nstruct Network {{");
        const Home& state = schedule_.homes[jobs_.state];
        line("static constexpr int state_size = {}, state_port = {}, local_state = {}, exchanged_state = {};",
             jobs_.regions[jobs_.state].size, jobs_.state_port, state.local, state.global);
        for (std::size_t job = 0; job < jobs_.all.size(); ++job) {
            if (schedule_.tilings[job].held > 0) line("float held{}[{}];", job, schedule_.tilings[job].held);
        }
        function("load(const Arguments& arguments)", &Emitter::load);
        function("make_blank()", &Emitter::make_blank);
        function("work_ahead(const Arguments& arguments)", &Emitter::work_ahead);
        function("announce(const Arguments& arguments)", &Emitter::announce);
        function("work(const Arguments& arguments)", &Emitter::work);
        function("deliver(const Arguments& arguments)", &Emitter::deliver);
        function("keep_state(float* kept)", &Emitter::keep_state);
        line(
            "}};\n\nextern \"C\" {{\n__device__ executor::gpu::detail::TeamShape executor_shape{{blocks, threads, "
            "{}}};",
            static_cast<std::size_t>(schedule_.local_size) * sizeof(float));
        line("__global__ void {}__launch_bounds__(threads, 1) executor_team(const __grid_constant__ TeamCall call) {{",
             schedule_.is_cluster ? "__cluster_dims__(blocks) " : "");
        line("serve<Network>(call);\n}}\n}}");
        return text;
    }

private:
    using Exchange = Home::Exchange;

    void function(const char* head, void (Emitter::*body)()) {
        line("\n__device__ __forceinline__ void {} {{", head);
        (this->*body)();
        line("}}");
    }

    void load() {
        for (const StepSource& step : steps_) text += step.loading;
        for (std::size_t i = 0; i < jobs_.regions.size(); ++i) {
            const Home& home = schedule_.homes[i];
            const std::string fill = float_literal(jobs_.regions[i].fill.value_or(0));
            if (home.is_lasting && i != jobs_.state)
                line("for_each<{}>(threadIdx.x, [&](int i) {{ put(local + {} + i, bits_of({})); }});",
                     home.window.length, home.local, fill);
            if (home.exchange == Exchange::global && jobs_.regions[i].fill)
                line("for_each_in_team<{}>([&](int i) {{ publish(exchanged + {} + i, bits_of({})); }});",
                     jobs_.regions[i].size, home.global, fill);
        }
    }

    void make_blank() {
        for (const Job& job : jobs_.all) {
            const Digits axes = axes_of(job.step);
            for (const ExecutorPlace& place : job.writes(jobs_.regions)) {
                const Home& home = schedule_.home_of(place.space);
                if (home.exchange == Exchange::none) continue;
                const bool is_global = home.exchange == Exchange::global;
                line("for_each{}<{}>({}[&](unsigned i) {{ {}{} + ({}), blank); }});", is_global ? "_in_team" : "",
                     job.step.items, is_global ? "" : "threadIdx.x, ", decoded("i", axes, dense(axes)),
                     is_global ? "publish(exchanged" : "put(local",
                     sum_of(place.offset + (is_global ? home.global : home.local), axes,
                            Tiling{.digits = axes}.layout_of(place).strides));
            }
        }
    }

    void fetch(const Job& job) {
        const Transfer& input = job.transfers[0];
        line("Fetched<{}, blocks * threads>{{told_address(local + {}), {}, int(blockIdx.x * threads + threadIdx.x)}}",
             input.size, schedule_.home_of(input.space).local + input.offset, input.binding.offset);
        line("    .use([&](int i, float x) {{ {} }});",
             store_in(schedule_.home_of(job.chain[1].place.space), "i", "x", true));
    }

    void gather_after(std::size_t job) {
        for (std::size_t i = 0; i < jobs_.regions.size(); ++i) {
            const auto& [exchange, window, local, global, is_lasting] = schedule_.homes[i];
            if (exchange == Exchange::none || jobs_.regions[i].last_write != static_cast<int>(job)) continue;
            if (exchange == Exchange::cluster) {
                line("await<{}>(local + {});", window.length, local);
            } else {
                line("gather<{}, {}>(local + {}, exchanged + ({} + {} * {}));", window.length,
                     window.is_aligned ? 4 : 1, local, global + window.start, window.slope,
                     window.slope == 0
                         ? "0"
                         : first_of(jobs_.all[window.job], schedule_.tilings[window.job], schedule_.blocks));
            }
        }
    }

    void run(std::size_t first, std::size_t end) {
        for (std::size_t job = first; job < end; ++job) {
            line("\n// job {}, of {}: about {} cycles", job, fmt::join(jobs_.all[job].step.size, " "),
                 schedule_.tilings[job].cycles);
            text += steps_[job].computing;
            if (jobs_.all[job].kind == Job::Kind::fetch) fetch(jobs_.all[job]);
            if (job == schedule_.last_shared) line("if (blockIdx.x != 0) return;");
            gather_after(job);
            line("__syncthreads();");
        }
    }

    void work_ahead() { run(0, jobs_.announcement); }
    void work() { run(jobs_.announcement, jobs_.all.size() - 1); }

    void announce() {
        const Job& job = jobs_.all[jobs_.announcement];
        if (job.writes(jobs_.regions).empty()) return;
        for (std::size_t i = 0; const Transfer& input : job.transfers)
            line("const Fetched<{}> input{}{{arguments.port({}), {}}};", input.size, i++, input.binding.port,
                 input.binding.offset);
        std::vector<bool> is_used(static_cast<std::size_t>(job.step.items));
        const auto at = [&](const Transfer& input, int size) {
            std::fill_n(is_used.begin() + input.offset, size, true);
            return store_in(schedule_.home_of(input.space), fmt::format("{} + i", input.offset), "x", true);
        };
        for (std::size_t i = 0; const Transfer& input : job.transfers)
            line("input{}.use([&](int i, float x) {{ {} }});", i++, at(input, input.size));
        for (const Job& fetch : jobs_.all) {
            if (fetch.kind != Job::Kind::fetch) continue;
            line("tell_address(arguments.port({}), [&](int i, float x) {{ {} }});", fetch.transfers[0].binding.port,
                 at(fetch.transfers[0], 2));
        }
        // What lies between the inputs is awaited too.
        for (std::size_t i = 0; i < is_used.size(); ++i) {
            if (!is_used[i])
                line("if (threadIdx.x == threads - 1) {}",
                     store_in(schedule_.home_of(job.chain[0].place.space), fmt::to_string(i), "0.0F", true));
        }
    }

    void deliver() {
        for (const Transfer& output : jobs_.all.back().transfers) {
            line("for_each<{}>(threadIdx.x, [&, to = arguments.port({}) + {}](int i) {{ to[i] = local[{} + i]; }});",
                 output.size, output.binding.port, output.binding.offset, schedule_.home_of(output.space).local);
        }
    }

    void keep_state() {
        for (const Transfer& output : jobs_.all.back().transfers) {
            if (!output.binding.is_state) continue;
            line("for_each<{}>(threadIdx.x, [&](int i) {{ kept[{} + i] = local[{} + i]; }});", output.size,
                 output.binding.offset, schedule_.home_of(output.space).local);
        }
    }

    const Jobs& jobs_;
    const Schedule& schedule_;
    std::vector<StepSource> steps_;
};

}  // namespace

std::string team_source(const Jobs& jobs, const Schedule& schedule) { return Emitter{jobs, schedule}.kernel(); }

}  // namespace executor::network
