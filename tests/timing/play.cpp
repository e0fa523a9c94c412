#include "tests/timing/play.hpp"

#include <random>
#include <set>

#include "src/runtime/dataflow/audit.hpp"
#include "src/runtime/dataflow/dataflow.hpp"
#include "tests/timing/device.hpp"
#include "tests/timing/wire.hpp"

namespace executor::test {
namespace {

using namespace std::chrono_literals;
using runtime::detail::Cells;

// Cores beyond those of any system.
constexpr int first_pool_core = 2000;
constexpr int first_device_core = 3000;

can::Frame frame_of(const can::dbc::Message& message) {
    return {.id = message.id,
            .length = static_cast<std::uint8_t>(message.length),
            .extended = message.extended,
            .fd = message.fd,
            .bit_rate_switch = message.bit_rate_switch};
}

thread_local std::function<void(std::size_t, const Cells&)> run_task;  // the tables hold plain functions

struct TaskCode final : runtime::detail::ITaskCode {
    explicit TaskCode(std::size_t index) : task{index} {}
    void run(const Cells& cells) override { run_task(task, cells); }
    void warm_up() const noexcept override {}
    std::size_t task;
};

/// As in real time, with the overhead of a task for each ring and each result.
class Overheads final : public runtime::IWorkTiming {
public:
    Overheads(Machine& machine, Duration task) : machine_{machine}, task_{task} {}

    bool hold(runtime::Worker& /*worker*/, const Clock& /*clock*/, Time /*budget_end*/,
              Time /*injected_end*/) const noexcept override {
        return false;
    }
    [[nodiscard]] Time earliest_result(Time /*budget_end*/) const noexcept override {
        machine_.spend(task_ - 1us);  // a spin ends up to that late
        return {};
    }
    [[nodiscard]] bool has_result(runtime::StageDevice& device, std::uint32_t sequence) const noexcept override {
        if (!device.stage.done(sequence)) machine_.look_in_vain();
        return device.stage.done(sequence);
    }
    [[nodiscard]] bool are_devices_asynchronous() const noexcept override { return true; }

private:
    Machine& machine_;
    Duration task_;
};

/// Stands in for an iceoryx subscriber.
struct Subscriber final : IRunnable {
    Subscriber(Machine& on, ipc::Topic& into, Duration each) : machine{on}, topic{into}, cost{each} {}
    Time step() noexcept override {
        if (published.empty()) return never;
        machine.spend(cost);
        std::ranges::fill(topic.draft().origins, monitor::Origin{published.front()});
        topic.commit({published.front(), published.front(), machine.now(), true});
        published.pop_front();
        return Time{};
    }
    Machine& machine;
    ipc::Topic& topic;
    Duration cost;
    std::deque<Time> published;
};

}  // namespace

class Player::Run {
public:
    Run(const Player& player, const Phasing& phasing) : player_{player}, phasing_{phasing} {
        for (runtime::Worker& worker : dataflow_.workers()) host(worker);
        for (std::size_t i = 0; i < system_.channels.size(); ++i) add_bus(i);
        for (const Source& source : player.sources_) add_source(source);
        for (const model::Import& import : system_.imports) add_import(import);
        for (const model::Endpoint& endpoint : system_.endpoints) add_service(endpoint);
        add_watchdog();
        add_tasks();
        for (monitor::Chain& chain : dataflow_.chains()) chain.passages = &passages_.emplace_back(records);
    }

    Observations play() && {
        dataflow_.judge_deadlines();
        dataflow_.start(Machine::start);
        machine_.run_until(Machine::start + warm_up);
        const Observations at_start = count_losses();
        machine_.run_until(Machine::start + player_.length_);
        for (std::size_t i = 0; i < runs_.size(); ++i) {
            dataflow_.tasks()[i].ports.counters().flush();
            runs_[i].read([&](const runtime::RunRecord& run) { note(system_.tasks[i].name, run.released, run.ended); });
        }
        for (std::size_t i = 0; i < passages_.size(); ++i) note_chain(i);
        for (const auto& [name, now] : count_losses()) seen_[name].lost = now.lost - at_start.at(name).lost;
        return std::move(seen_);
    }

private:
    static constexpr std::size_t records = 1024;

    struct Output {
        Time written{};  // the value of the last frame
        Time handed_over{};
        std::map<Time, Time> last_bits;  // by when each was handed over
    };

    Time next_phase(Duration period) {
        return Machine::start + (phasing_.phases.at(phases_used_++) % period + period) % period;
    }

    /// Returns how long something of that longest time takes, each time that it is asked.
    std::function<Duration(Duration)> next_effort() {
        return [this, effort = phasing_.efforts.at(efforts_used_++)](Duration longest) {
            const double share = chance() >= phasing_.noise ? effort : std::clamp(chance() * 3 - 1, 0.0, 1.0);
            return std::chrono::floor<Duration>(longest * share);
        };
    }
    double chance() { return std::uniform_real_distribution<>{}(random_); }

    Machine::Placement place(const model::Thread& thread, bool polls = false) {
        const Duration longest = thread.priority == 0 ? 30ms : polls ? 0ns : system_.target.wake_up;
        const int own_core = first_pool_core + static_cast<int>(efforts_used_);
        const auto core = [this, own_core, cpu = thread.cpu, is_ordinary = thread.priority == 0] {
            return is_ordinary ? own_core : cpu >= 0 ? cpu : shared_cores_[random_() % shared_cores_.size()];
        };
        return {thread.priority, core, [vary = next_effort(), longest] { return vary(longest); }};
    }

    void every(Duration period, Time first, const std::function<void()>& event) {
        for (Time time = first; time < Machine::start + player_.length_; time += period) machine_.at(time, event);
    }

    void host(runtime::Worker& worker) {
        const std::size_t index = threads_.size();
        const plan::Worker& planned = plan_.workers[index];
        const auto polls_here = [&](const model::Import& import) {
            return import.polls && plan_.edges[import.edge].writer == index;
        };
        const bool polls = std::ranges::any_of(system_.imports, polls_here);
        if (planned.cpu >= 0 && !polls) shared_cores_.push_back(planned.cpu);
        Machine::Placement placement = place(planned, polls);
        const auto spins_here = [&](const auto& spin) { return plan_.edges[spin.topic].writer == index; };
        if (!polls && std::ranges::any_of(plan_.spins, spins_here)) placement.round = system_.target.wake_up / 2;
        threads_.push_back(&machine_.add_thread([&worker] { return worker.step(); }, std::move(placement)));
        worker.waker.bind(*threads_.back());
    }

    void add_bus(std::size_t index) {
        Machine::Thread& thread = *threads_[index];
        Wire::Hooks hooks{next_effort(), [this, index](const Wire::Sent& sent) { note_frame(index, sent); },
                          [&thread] { thread.notice_input(); }};
        auto wire = std::make_unique<Wire>(machine_, system_.channels[index], system_.target,
                                           *runtime::socket_options(options_, index).filters,
                                           next_phase(player_.length_), std::move(hooks));
        thread.is_readable = [&bus = *wire] { return bus.is_readable(); };
        wires_.push_back(wire.get());
        dataflow_.add_channel({}, std::move(wire), nullptr);
    }

    void add_source(const Source& source) {
        const Duration period = source.messages[0]->cycle_time;
        every(period, next_phase(period), [this, &source] {
            for (const can::dbc::Message* message : source.messages) wires_[source.channel]->offer(frame_of(*message));
        });
    }

    void add_import(const model::Import& import) {
        Subscriber& subscriber =
            subscribers_.emplace_back(machine_, *dataflow_.topics()[import.edge], system_.target.frame);
        runtime::Worker& worker = dataflow_.workers()[*plan_.edges[import.edge].writer];
        worker.add(subscriber);
        every(import.period, next_phase(import.period), [this, &subscriber, &worker] {
            subscriber.published.push_back(machine_.now());
            worker.waker.wake();
        });
    }

    /// A peer, and a service, that each send as much as they may.
    void add_service(const model::Endpoint& endpoint) {
        const auto frame_for = [](const can::detail::MessageId& id) { return can::Frame{.id = id.id, .length = 8}; };
        const auto any_phase = [&] { return Machine::start + Duration{random_()} % endpoint.min_gap; };
        every(endpoint.min_gap, any_phase(),
              [=, this, &endpoint] { wires_[endpoint.channel]->offer(frame_for(endpoint.ids[0])); });
        can::Route& route = service_routes_.emplace_back(service_configs_.emplace_back(
            can::detail::RouteConfig{.name = endpoint.name, .ids = endpoint.sent_ids, .max_age = endpoint.max_age}));
        dataflow_.channels()[endpoint.channel].transmitter.add(route);
        every(endpoint.min_gap / 8, any_phase(), [=, this, &endpoint, &route] {
            can::Frame frame = frame_for(endpoint.sent_ids[0]);
            frame.time = machine_.now();
            if (route.waiting() == 0 && frame.time >= route.settled_at() + endpoint.min_gap) route.offer(frame);
        });
    }

    void add_watchdog() {
        const Duration period = runtime::detail::watch_period(system_.watchdog);
        const auto step = [this, period, due = next_phase(period)]() mutable {
            if (machine_.now() < due) return due;
            due = machine_.now() + period;
            machine_.spend(plan::watchdog_cost(system_, plan_));
            return due;
        };
        machine_.add_thread(step, place(plan_.watchdog));
    }

    gpu::Stage& add_stage(std::size_t task, gpu::GpuBackend backend, gpu::StagePlan stage, StageTiming timing) {
        const model::Pass& pass = plan_.tasks[task].pass;
        return load_stage(*gpus_.emplace_back(make_gpu(machine_, backend, std::move(timing))), std::move(stage),
                          pass.inputs.size(), pass.outputs.size());
    }

    runtime::LoadedStage load(std::size_t index, const std::function<Duration(Duration)>& vary) {
        const model::Task& task = system_.tasks[index];
        const plan::Task& planned = plan_.tasks[index];
        const model::Gpu& gpu = system_.gpus[task.runs_on.index];
        const model::Target& target = system_.target;
        const gpu::GpuBackend backend = gpu.backends[0];
        const Duration budget = budget_on(planned.pass, backend);
        StageTiming timing{
            place(planned.stage->host_thread), [=] { return target.task + vary(budget); }, {}, target.task};
        if (backend != gpu::GpuBackend::HOST) {
            const bool is_alone =
                backend == gpu::GpuBackend::CUDA && (task.reserve_sms > 0 || task.dispatch == gpu::Dispatch::resident);
            const int core = first_device_core +
                             (is_alone ? 1000 + static_cast<int>(index) : 10 * gpu.device + static_cast<int>(backend));
            timing = {{static_cast<int>(random_() % 2), [core] { return core; }, [] { return 0ns; }},
                      [=] { return vary(budget); },
                      budget,
                      target.gpu_launch};
        }
        runtime::LoadedStage loaded;
        loaded.stage = &add_stage(index, backend,
                                  {.dispatch = plan::is_gated(task, backend) ? task.dispatch : gpu::Dispatch::launch,
                                   .in_flight = task.in_flight,
                                   .on_completion = &dataflow_.workers()[planned.worker].waker},
                                  std::move(timing));
        loaded.gpu = gpus_.back().get();
        static_cast<void>(loaded.stage->top_up());
        if (!planned.stage->fallback_thread) return loaded;
        loaded.fallback = &add_stage(
            index, gpu::GpuBackend::HOST, {.on_completion = &dataflow_.tasks()[index].trigger},
            {place(*planned.stage->fallback_thread), [=] { return target.task + vary(task.fallback_budget); }});
        faults_.emplace_back().loses_device = phasing_.loses_devices;
        dataflow_.tasks()[index].ports.obey(faults_.back());
        return loaded;
    }

    void add_tasks() {
        std::vector<runtime::LoadedStage> stages(system_.tasks.size());
        for (std::size_t i = 0; i < stages.size(); ++i) {
            efforts_.push_back(next_effort());
            if (plan_.tasks[i].stage) stages[i] = load(i, efforts_.back());
            dataflow_.tasks()[i].ports.counters().report_to(runs_.emplace_back(records));
        }
        run_task = [this](std::size_t task, const Cells& cells) { run(task, cells); };
        static_cast<void>(dataflow_.add_tasks(options_, stages, overheads_));
        dataflow_.add_spinners();
    }

    void run(std::size_t index, const Cells& cells) {
        const model::Task& task = system_.tasks[index];
        machine_.spend(system_.target.task + efforts_[index](task.budget));
        if (!system_.modes.empty() && chance() < 0.2) cells.mode->wanted = cells.mode->mode == 0 ? 1 : 0;
        // Until every trigger has come, the start is not over, and an output that is left alone would be invalid.
        const bool has_started =
            std::ranges::all_of(cells.inputs.first(task.triggers().size()), &runtime::detail::InputCell::valid);
        if (task.always_writes == false && chance() < 0.6 && has_started) return;
        for (std::size_t i = 0; i < cells.outputs.size(); ++i) {
            const model::Edge& edge = system_.edges[task.outputs[i]];
            cells.outputs[i].written = runtime::detail::Written::value;
            cells.outputs[i].frames = edge.burst;
            for (std::uint32_t frame = 0; frame < std::max(edge.burst, 1U) && !edge.messages.empty(); ++frame) {
                can::Frame* const place = static_cast<can::Frame*>(cells.outputs[i].payload) + frame;
                (new (place) can::Frame{frame_of(*edge.messages[0])})->time = machine_.now() + Duration{frame};
            }
        }
    }

    void note(const std::string& name, Time from, Time to, std::optional<std::size_t> channel = {}, Time queued = {}) {
        if (from < Machine::start + warm_up) return;
        Seen& seen = seen_[name];
        if (to - from <= seen.longest) return;
        seen = {to - from, from - Machine::start, 0, channel, {queued - Machine::start}};
        if (!channel) return;
        const std::vector<Time>& all = handovers_[*channel];
        for (auto time = std::ranges::lower_bound(all, queued); time != all.begin() && seen.queued.size() < 4;)
            seen.queued.push_back(*--time - Machine::start);
    }

    void note_frame(std::size_t index, const Wire::Sent& sent) {
        const model::Channel& channel = system_.channels[index];
        const auto is_it = [&](const can::dbc::Message& message) {
            return message.id == sent.frame.id && message.extended == sent.frame.extended;
        };
        if (!sent.is_ours && std::ranges::none_of(channel.database->messages, is_it)) return;  // a service's peer
        if (!sent.is_ours)
            return note(channel.name + "." + std::ranges::find_if(channel.database->messages, is_it)->name, sent.queued,
                        machine_.now(), index, sent.queued);
        handovers_[index].push_back(sent.queued);
        for (const model::Output& output : channel.outputs) {
            if (is_it(*system_.edges[output.edge].messages[0])) return note_output(output, sent);
        }
        for (const model::Route& route : system_.routes) {
            const auto matches = [&](const can::detail::MessageId& id) { return id.matches(sent.frame); };
            if (route.to == index && std::ranges::any_of(route.sent_ids, matches))
                note(route.name, sent.frame.time, machine_.now(), index, sent.queued);
        }
    }

    void note_output(const model::Output& config, const Wire::Sent& sent) {
        Output& output = outputs_[config.edge];
        output.last_bits[sent.queued] = machine_.now();
        const Time gap_ends = std::exchange(output.handed_over, sent.queued) + config.min_gap;
        const bool is_repeat = std::exchange(output.written, sent.frame.time) == sent.frame.time;
        if (config.on_write && (is_repeat || sent.frame.time == Time{})) return;
        const Time due = config.on_write
                             ? sent.frame.time
                             : sent.queued - (sent.queued - Machine::start - *config.offset) % config.period;
        const model::Edge& edge = system_.edges[config.edge];
        note(edge.name, std::max(due, gap_ends), machine_.now(), edge.channel, sent.queued);
    }

    void note_chain(std::size_t index) {
        const model::Chain& chain = system_.chains[index];
        passages_[index].read([&](const monitor::Passage& passage) {
            if (!chain.output) return note(chain.name, passage.origin, passage.arrived);
            const auto& last_bits = outputs_[*chain.output].last_bits;
            if (const auto frame = last_bits.find(passage.arrived); frame != last_bits.end())
                note(chain.name, passage.origin, frame->second, system_.edges[*chain.output].channel, frame->first);
        });
    }

    Observations count_losses() {
        Observations losses;
        for (std::size_t i = 0; i < system_.chains.size(); ++i) {
            const monitor::Chain& chain = dataflow_.chains()[i];
            losses[system_.chains[i].name].lost =
                chain.superseded.value() + chain.dropped.value() + chain.abandoned.value();
        }
        for (const can::Route& route : dataflow_.routes())
            losses[std::string{route.config().name}].lost =
                route.counters().expired.value() + route.counters().overflows.value();
        return losses;
    }

    const Player& player_;
    const model::System& system_ = player_.system_;
    const plan::Plan& plan_ = player_.plan_;
    const Phasing& phasing_;
    std::size_t phases_used_ = 0;
    std::size_t efforts_used_ = 0;
    std::minstd_rand random_{phasing_.seed + 1};
    Machine machine_;
    Overheads overheads_{machine_, system_.target.task};
    const runtime::Options options_{player_.tables_.config()};
    runtime::Dataflow dataflow_{player_.tables_.config(), machine_.clock(), true};
    std::vector<int> shared_cores_{0};
    std::vector<Machine::Thread*> threads_;
    std::vector<Wire*> wires_;
    std::deque<Subscriber> subscribers_;
    std::deque<can::detail::RouteConfig> service_configs_;
    std::deque<can::Route> service_routes_;
    std::vector<std::unique_ptr<gpu::Gpu>> gpus_;
    std::deque<runtime::InjectedFaults> faults_;
    std::vector<std::function<Duration(Duration)>> efforts_;  // of the tasks
    std::deque<monitor::Feed<runtime::RunRecord>> runs_;
    std::deque<monitor::Feed<monitor::Passage>> passages_;
    std::map<std::size_t, Output> outputs_;               // by edge
    std::map<std::size_t, std::vector<Time>> handovers_;  // by channel
    Observations seen_;
};

Player::Player(const model::System& system)
    : system_{system},
      tables_{system, plan_, [](runtime::detail::Values index) -> std::unique_ptr<runtime::detail::ITaskCode> {
                  return std::make_unique<TaskCode>(std::get<std::uint64_t>(index[0]));
              }} {
    Duration longest = 20ms;
    for (std::size_t i = 0; i < system.channels.size(); ++i) {
        const model::Channel& channel = system.channels[i];
        std::set<const can::dbc::Message*> taken;
        for (const model::Edge& edge : system.edges) {
            if (edge.channel != i || !edge.is_from_dbc() || edge.kind == model::Edge::Kind::received) continue;
            taken.insert(edge.messages.begin(), edge.messages.end());
            if (edge.kind == model::Edge::Kind::scan) sources_.push_back({i, edge.messages});
        }
        if (!channel.database) continue;
        for (const can::dbc::Message& message : channel.database->messages) {
            if (message.cycle_time > 0ns && !taken.contains(&message)) sources_.push_back({i, {&message}});
        }
    }
    for (const Source& source : sources_) longest = std::max(longest, source.messages[0]->cycle_time);
    for (const model::Task& task : system.tasks) longest = std::max(longest, task.period);
    length_ = warm_up + 2 * longest;
}

Phasing Player::plain_phasing() const {
    return {std::vector<Duration>(system_.channels.size() + sources_.size() + system_.imports.size() + 1),
            std::vector(plan_.workers.size() + system_.channels.size() + 1 + 3 * system_.tasks.size(), 1.0)};
}

std::vector<std::size_t> Player::bystanders_on(std::size_t channel) const {
    const runtime::Options options{tables_.config()};
    const auto filters = *runtime::socket_options(options, channel).filters;
    std::vector<std::size_t> phases{channel};
    for (std::size_t i = 0; i < sources_.size(); ++i) {
        const auto lets_in = [&](const auto& id) { return id.matches(frame_of(*sources_[i].messages[0])); };
        if (sources_[i].channel == channel && std::ranges::none_of(filters, lets_in))
            phases.push_back(system_.channels.size() + i);
    }
    return phases;
}

Observations Player::play(const Phasing& phasing) const { return Run{*this, phasing}.play(); }

}  // namespace executor::test
