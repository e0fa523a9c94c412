#include "tests/analysis/simulation.hpp"

#include <algorithm>
#include <deque>
#include <functional>

namespace executor::test {
namespace {

using namespace std::chrono_literals;
using Action = std::function<void()>;
using Origin = std::optional<Duration>;  // when a sample's input frame ended
using model::RunsOn;

struct Events {
    void after(Duration delay, Action action) { queue.emplace(now + delay, std::move(action)); }
    void every(Duration period, Duration delay, const Action& action) {  // NOLINT(misc-no-recursion)
        after(delay, [=, this] {
            action();
            every(period, period, action);
        });
    }
    void run(Duration length) {
        while (!queue.empty() && (now = queue.begin()->first) < length) queue.extract(queue.begin()).mapped()();
    }

    Duration now{};
    std::multimap<Duration, Action> queue;
};

/// Preemptive between threads, and in turns within one.
class Cores {
public:
    Cores(Events& events, std::function<Duration()> wake_up) : events_{events}, wake_up_{std::move(wake_up)} {}

    void post(const model::Thread& config, const std::string& activity, Duration cost, Action done) {
        Thread& thread = threads_.try_emplace(config.name, Thread{config.priority, config.cpu}).first->second;
        thread.jobs.push_back({activity, cost, std::move(done)});
        if (std::exchange(thread.is_awake, true)) return;
        events_.after(wake_up_(), [this, &thread] {
            thread.is_ready = true;
            choose(thread.cpu);
        });
    }

private:
    struct Job {
        std::string activity;
        Duration left;
        Action done;
    };
    struct Thread {
        int priority;
        int cpu;
        std::deque<Job> jobs{};
        bool is_awake = false;
        bool is_ready = false;
    };
    struct Core {
        Thread* running = nullptr;
        Duration since{};
        int choices = 0;
    };

    void choose(int cpu) {  // NOLINT(misc-no-recursion)
        Core& core = cores_[cpu];
        if (core.running != nullptr) core.running->jobs.front().left -= events_.now - core.since;
        for (auto& [name, thread] : threads_) {
            if (thread.cpu == cpu && thread.is_ready &&
                (core.running == nullptr || thread.priority > core.running->priority))
                core.running = &thread;
        }
        core.since = events_.now;
        if (core.running == nullptr) return;
        events_.after(core.running->jobs.front().left, [this, &core, cpu, choice = ++core.choices] {
            if (choice != core.choices) return;
            Thread& thread = *std::exchange(core.running, nullptr);
            const Job job = std::move(thread.jobs.front());
            thread.jobs.pop_front();
            job.done();
            std::ranges::stable_partition(thread.jobs,
                                          [&](const Job& other) { return other.activity != job.activity; });
            thread.is_awake = thread.is_ready = !thread.jobs.empty();
            choose(cpu);
        });
    }

    Events& events_;
    std::function<Duration()> wake_up_;
    std::map<std::string, Thread> threads_;
    std::map<int, Core> cores_;
};

class Bus {
public:
    Bus(Events& events, Duration bit, std::size_t depth) : events_{events}, bit_{bit}, depth_{depth} {}

    void queue(const can::dbc::Message& message, bool is_ours, int spared_bits, Action done) {
        const auto bits = static_cast<int>((message.extended ? 80 : 55) + 10 * message.length) - spared_bits;
        // The first 11 bits decide, and then a short id wins.
        const std::uint64_t rank =
            message.extended ? std::uint64_t{message.id} * 2 + 1 : std::uint64_t{message.id} << 19U;
        (is_ours ? ours_ : others_).emplace(rank, Frame{rank, bits * bit_, std::move(done)});
        fill_controller();
        if (!std::exchange(is_busy_, true)) events_.after(0ns, [this] { arbitrate(); });
    }

private:
    struct Frame {
        std::uint64_t rank;
        Duration time;
        Action done;
    };

    void fill_controller() {
        while (!ours_.empty() && controller_.size() < depth_)
            controller_.push_back(std::move(ours_.extract(ours_.begin()).mapped()));
    }

    void arbitrate() {  // NOLINT(misc-no-recursion)
        const bool is_ours =
            !controller_.empty() && (others_.empty() || controller_.front().rank < others_.begin()->first);
        is_busy_ = is_ours || !others_.empty();
        if (!is_busy_) return;
        const Frame frame = is_ours ? controller_.front() : others_.extract(others_.begin()).mapped();
        events_.after(frame.time, [=, this] {
            if (is_ours) controller_.pop_front();
            frame.done();
            // The next of ours reaches the controller only after the other nodes have begun.
            if (others_.empty()) fill_controller();
            arbitrate();
            fill_controller();
        });
    }

    Events& events_;
    Duration bit_;
    std::size_t depth_;
    std::multimap<std::uint64_t, Frame> others_;
    std::multimap<std::uint64_t, Frame> ours_;
    std::deque<Frame> controller_;
    bool is_busy_ = false;
};

// NOLINTBEGIN(misc-no-recursion): through the queue of events
class Simulation {
public:
    Simulation(const model::System& system, std::mt19937& random)
        : system_{system},
          random_{random},
          latest_(system.edges.size()),
          gap_ends_(system.edges.size()),
          waiting_(system.tasks.size()) {
        for (const model::Channel& channel : system.channels) {
            buses_.emplace_back(events, Duration{1'000'000'000 / channel.bitrate},
                                channel.tx_depth.value_or(system.target.can_queue));
        }
        for (std::size_t i = 0; i < system.channels.size(); ++i) start_channel(i);
        for (std::size_t i = 0; i < system.tasks.size(); ++i) {
            const model::Task& task = system.tasks[i];
            if (task.period > 0ns)
                events.every(task.period, phase(task.period), [=, this] { release(i, std::nullopt); });
        }
    }

    Events events;
    std::map<std::string, Duration> longest;

private:
    Duration up_to(Duration limit) { return Duration{random_() % static_cast<std::uint64_t>(limit.count() + 1)}; }
    Duration phase(Duration period) { return is_aligned_ ? up_to(20us) : up_to(period); }
    Duration mostly(Duration limit) { return random_() % 4 == 0 ? up_to(limit) : limit; }
    void note(const std::string& name, Duration since) { longest[name] = std::max(longest[name], events.now - since); }

    void queue(std::size_t channel, const can::dbc::Message& message, bool is_ours, const Action& done) {
        buses_[channel].queue(message, is_ours, random_() % 4 == 0 ? 8 : 0, [=, this, &message, since = events.now] {
            note(system_.channels[channel].name + "." + message.name, since);
            done();
        });
    }

    void start_channel(std::size_t index) {
        const model::Channel& channel = system_.channels[index];
        for (const can::dbc::Message& message : channel.database->messages) {
            const auto edge = std::ranges::find_if(system_.edges, [&](const model::Edge& each) {
                return !each.messages.empty() && each.messages[0] == &message;
            });
            const auto position = static_cast<std::size_t>(edge - system_.edges.begin());
            const auto output = std::ranges::find(channel.outputs, position, &model::Output::edge);
            if (output != channel.outputs.end()) {
                if (output->on_write) continue;
                // Queued on time, as the analysis says that it assumes.
                events.every(output->period, phase(output->period), [=, this, &channel] {
                    cores_.post(channel, "send", system_.target.frame, [] {});
                    send(position);
                });
                continue;
            }
            const Action on_arrival = [=, this, &channel] {
                if (position == system_.edges.size()) return;
                cores_.post(channel, "receive", system_.target.frame,
                            [=, this, origin = events.now] { write(position, origin, channel); });
            };
            events.every(message.cycle_time, phase(message.cycle_time),
                         [=, this, &message] { queue(index, message, false, on_arrival); });
        }
    }

    void send(std::size_t index) {
        const model::Edge& edge = system_.edges[index];
        queue(edge.channel, *edge.messages[0], true, [=, this, origin = std::exchange(latest_[index], std::nullopt)] {
            if (origin) note(std::ranges::find(system_.chains, index, &model::Chain::output)->name, *origin);
        });
    }

    void write(std::size_t index, Origin origin, const model::Thread& writer) {
        const model::Edge& edge = system_.edges[index];
        if (origin) latest_[index] = origin;
        for (std::size_t i = 0; i < system_.tasks.size(); ++i) {
            const model::Task& task = system_.tasks[i];
            if (task.period > 0ns || task.inputs[0] != index) continue;
            if (!task.on_gpu()) {
                release(i, origin);
                continue;
            }
            waiting_[i].emplace_back(origin, events.now);
            if (waiting_[i].size() == 1) start_stage(i, writer);
        }
        if (edge.kind != model::Edge::Kind::transmitted) return;
        const model::Channel& channel = system_.channels[edge.channel];
        const model::Output& output = *std::ranges::find(channel.outputs, index, &model::Output::edge);
        if (!output.on_write || gap_ends_[index] == Duration::max()) return;
        const Action hand_over = [=, this, &channel, &output] {
            cores_.post(channel, "send", system_.target.frame, [=, this, &output] {
                gap_ends_[index] = events.now + output.min_gap;
                send(index);
            });
        };
        const Duration wait = std::exchange(gap_ends_[index], Duration::max()) - events.now;
        wait > 0ns ? events.after(wait, hand_over) : hand_over();
    }

    void release(std::size_t index, Origin origin) {
        const model::Task& task = system_.tasks[index];
        const model::Thread& thread = task.runs_on.kind == RunsOn::Kind::channel ? system_.channels[task.runs_on.index]
                                                                                 : system_.threads[task.runs_on.index];
        if (task.period > 0ns) origin = std::exchange(latest_[task.inputs[0]], std::nullopt);
        cores_.post(thread, task.name, mostly(task.budget) + system_.target.task,
                    [=, this, &task, &thread, since = events.now] {
                        note(task.name, since);
                        write(task.outputs[0], origin, thread);
                    });
    }

    /// One sample is in flight.
    void start_stage(std::size_t index, const model::Thread& starter) {
        const model::Task& task = system_.tasks[index];
        const model::Gpu& gpu = system_.gpus[0];
        const Action publish = [=, this, &task, &starter] {
            const auto [origin, since] = waiting_[index].front();
            waiting_[index].pop_front();
            note(task.name, since);
            write(task.outputs[0], origin, starter);
            if (!waiting_[index].empty()) start_stage(index, starter);
        };
        const Duration work = mostly(task.budget);
        const bool on_host = gpu.backends[0] == gpu::GpuBackend::HOST;
        const bool is_armed = task.dispatch == gpu::detail::Dispatch::armed;
        const Duration call = on_host ? system_.target.task : system_.target.gpu_launch;
        const Action finish = [=, this, &task, &gpu] { cores_.post(gpu, task.name, is_armed ? call : 0ns, publish); };
        const Action run = [=, this, &task, &gpu] {
            if (on_host) return cores_.post({{"host-" + task.name}, gpu.priority - 1, gpu.cpu}, "", work, finish);
            device_free_ = std::max(device_free_, events.now) + work;
            events.after(device_free_ - events.now + 20us, finish);
        };
        cores_.post(starter, task.name, system_.target.task, [=, this, &task, &gpu, &starter] {
            if (!is_armed) return cores_.post(gpu, task.name, call, run);
            if (on_host || task.budget > 500us || device_free_ > events.now) return run();
            device_free_ = events.now + work;
            cores_.post(starter, task.name, work, [=, this, &task, &gpu] {
                publish();
                cores_.post(gpu, task.name, call, [] {});
            });
        });
    }

    const model::System& system_;
    std::mt19937& random_;
    bool is_aligned_ = random_() % 2 == 0;
    Cores cores_{events, [this] { return mostly(system_.target.wake_up); }};
    std::deque<Bus> buses_;
    std::vector<Origin> latest_;
    std::vector<Duration> gap_ends_;  // the maximum while a frame is on its way to the queue
    std::vector<std::deque<std::pair<Origin, Duration>>> waiting_;
    Duration device_free_{};
};
// NOLINTEND(misc-no-recursion)

}  // namespace

std::map<std::string, Duration> simulate(const model::System& system, Duration length, std::mt19937& random) {
    Simulation simulation{system, random};
    simulation.events.run(length);
    return std::move(simulation.longest);
}

}  // namespace executor::test
