#include "tools/bench/chain_run.hpp"

#include <fmt/core.h>

#include <fstream>
#include <map>
#include <set>
#include <thread>
#include <unordered_map>

#include "can/bus/simulated_bus.hpp"
#include "can/codec/log/log_file.hpp"
#include "src/runtime/dataflow/dataflow.hpp"
#include "src/runtime/system/system.hpp"

namespace executor::bench {
namespace {

using namespace std::chrono_literals;
namespace tables = runtime::detail;

template <class T>
T value_of(Result<T> result) {
    if (!result) throw std::runtime_error{result.error().message};
    return std::move(*result);
}

void add_sample(ChainRun& run, Duration from_arrival, Duration from_read) {
    if (run.completed++ == 0) return void(run.first = from_arrival);
    run.from_arrival.push_back(from_arrival);
    run.from_read.push_back(from_read);
}

/// What a competent engineer would write for one chain: no topics, no counters and no second thread.
class HandWritten {
public:
    HandWritten(const tables::SystemConfig& config, const Between& between) : config_{config}, between_{between} {
        for (const auto& channel : config.channels) {
            for (const auto& input : channel.inputs) add_input(input, channel.interface);
            if (!channel.outputs.empty() && channel.outputs[0].protection != nullptr)
                sender_.emplace(*channel.outputs[0].protection);
        }
        for (const tables::TaskConfig& task : config.tasks) {
            if (!task.links.empty()) add_task(task);
        }
    }

    [[nodiscard]] bool wants(const can::LogEntry& entry) const {
        return messages_.contains({std::string{entry.interface}, entry.frame.id});
    }
    [[nodiscard]] bool is_in_scan() const { return missing_ < scan_size_; }

    /// Returns the frame to send, if this one has completed a sample.
    std::optional<can::Frame> take(const can::Frame& frame) {
        const auto found = by_id_.find(frame.id);
        if (found == by_id_.end()) return std::nullopt;
        Message& message = found->second;
        if (message.checker && !message.checker->check(frame).usable()) return std::nullopt;
        message.input->decode(frame, payload_of(message.input->topic), message.index);
        if (message.input->topic != trigger_ || --missing_ > 0) return std::nullopt;
        missing_ = scan_size_;
        for (Task& task : tasks_) {
            for (tables::InputCell& cell : task.inputs) cell.last_frame = frame.time;
            for (tables::OutputCell& cell : task.outputs) cell.written = tables::Written::nothing;
            task.code ? task.code->run({frame.time, task.inputs, task.outputs, &log_})
                      : between_(task.inputs[0].payload, task.outputs[0].payload);
        }
        can::Frame answer = *static_cast<const can::Frame*>(tasks_.back().outputs[0].payload);
        if (sender_) {
            sender_->fill(answer);
            sender_->sent();
        }
        return answer;
    }

private:
    struct Message {
        const can::detail::InputConfig* input = nullptr;
        std::size_t index = 0;
        std::optional<can::ProtectionChecker> checker{};
    };
    struct Task {
        std::unique_ptr<tables::ITaskCode> code;
        std::vector<tables::InputCell> inputs{};
        std::vector<tables::OutputCell> outputs{};
    };
    struct alignas(cache_line) Payload {
        std::array<std::byte, 2048> bytes{};
    };

    void* payload_of(std::size_t topic) { return payloads_[topic].bytes.data(); }

    void add_input(const can::detail::InputConfig& input, std::string_view interface) {
        for (std::size_t i = 0; i < input.messages.size(); ++i) {
            messages_.emplace(interface, input.messages[i].id);
            Message& message = by_id_[input.messages[i].id] = {&input, i};
            if (!input.protections.empty()) message.checker.emplace(input.protections[i].protection);
        }
        if (input.topic != trigger_) return;
        missing_ = scan_size_ = input.messages.size();
    }

    void add_task(const tables::TaskConfig& config) {
        std::vector<tables::Value> values;
        for (const auto& parameter : config.parameters) values.push_back(parameter.value);
        Task& task = tasks_.emplace_back(Task{config.on_gpu ? nullptr : config.make_task(values)});
        for (const std::size_t topic : config.inputs) task.inputs.push_back({payload_of(topic), {}, {}, true, true});
        for (const std::size_t topic : config.outputs) task.outputs.push_back({payload_of(topic)});
    }

    const tables::SystemConfig& config_;
    const Between& between_;
    std::size_t trigger_ = config_.tasks[0].inputs[0];
    std::vector<Payload> payloads_ = std::vector<Payload>(config_.topics.size());
    std::set<std::pair<std::string, std::uint32_t>> messages_;
    std::unordered_map<std::uint32_t, Message> by_id_;
    std::size_t scan_size_ = 0;
    std::size_t missing_ = 0;
    std::vector<Task> tasks_;
    std::optional<can::ProtectionSender> sender_;
    runtime::TaskLog log_;
};

/// Their times count from zero.
std::vector<can::Frame> read_frames(const Recording& drive, const HandWritten& chain) {
    can::LogReader reader = value_of(can::LogReader::open(drive.log));
    std::vector<can::Frame> frames;
    can::LogEntry entry;
    for (std::optional<Time> start; value_of(reader.next(entry));) {
        if (!start) start = entry.frame.time;
        if (entry.frame.time - *start > drive.length) break;
        if (!chain.wants(entry)) continue;
        entry.frame.time = Time{entry.frame.time - *start};
        frames.push_back(entry.frame);
    }
    return frames;
}

}  // namespace

Recording write_questions(const std::filesystem::path& path, Duration length) {
    std::ofstream log{path};
    for (Duration time{}; time < length; time += 20ms)
        log << fmt::format("({:.6f}) can0 100#{:016X}\n", 1 + time / 1.0s, time.count());
    return {path, length, 3};
}

ChainRun run_system(const tables::SystemConfig& config, const Recording& drive) {
    runtime::Options options{config};
    options.replay = drive.log;
    options.speed = 1;
    options.duration = drive.length;
    if (!config.gpus.empty()) options.backend = gpu::GpuBackend::CUDA;
    options.best_effort = true;
    const auto capacity = static_cast<std::size_t>(drive.length / 1ms) + 1024;
    std::deque<monitor::Feed<runtime::RunRecord>> runs;
    monitor::Feed<monitor::Passage> passages{capacity};
    const auto system = value_of(runtime::System::create(options, [](const std::string&) {}));
    for (runtime::Task& task : system->dataflow().tasks()) {
        if (!task.ports.config().links.empty()) task.ports.counters().report_to(runs.emplace_back(capacity));
    }
    system->dataflow().chains()[0].passages = &passages;

    runtime::System::Outcome outcome;
    ChainRun run{.cpu = cpu_during([&] { outcome = system->run([] { return false; }); })};
    if (!outcome.errors.empty()) throw std::runtime_error{outcome.errors[0].message};
    // A frame's task is released when it has been read.
    std::map<Time, Time> reads;
    for (std::size_t task = 0; task < runs.size(); ++task) {
        Samples begins;
        Samples ends;
        runs[task].read([&](const runtime::RunRecord& record) {
            reads.emplace(record.cause, record.released);
            begins.push_back(record.began - record.cause);
            ends.push_back(record.ended - record.cause);
        });
        run.profile += fmt::format("{}{} {:.1f} to {:.1f}", task > 0 ? ", " : "", config.tasks[task].name,
                                   microseconds(summarise(begins).p50), microseconds(summarise(ends).p50));
    }
    passages.read([&](const monitor::Passage& passage) {
        add_sample(run, passage.arrived - passage.origin, passage.arrived - reads.at(passage.origin));
    });
    const runtime::Stats& stats = outcome.stats;
    run.offered = run.completed + stats.chains[0].lost();
    run.conditions = stats.realtime ? "SCHED_FIFO" : "without realtime rights";
    if (!stats.gpus.empty()) run.conditions.insert(0, stats.gpus[0].device + "; ");
    return run;
}

ChainRun run_by_hand(const tables::SystemConfig& config, const Recording& drive, bool spins, const Between& between,
                     const std::function<void()>& afterwards) {
    HandWritten chain{config, between};
    std::vector<can::Frame> frames = read_frames(drive, chain);
    const Clock clock;
    WakerRelay no_one;
    can::SimulatedBus bus{clock, no_one};
    ChainRun run;
    run.from_arrival.reserve(frames.size());
    run.from_read.reserve(frames.size());
    const auto loop = [&] {
        const Duration start = monotonic_now().time_since_epoch() + 50ms;
        for (can::Frame& frame : frames) frame.time += start;
        std::array<can::Frame, can::detail::read_batch> batch{};
        for (auto next = frames.begin(); next != frames.end() || !bus.empty();) {
            while (next != frames.end() && bus.inject(*next)) ++next;
            if (!spins || !chain.is_in_scan()) std::this_thread::sleep_until(bus.next_arrival());
            const std::size_t count = bus.receive(batch);
            const Time read = monotonic_now();
            for (const can::Frame& frame : std::span{batch}.first(count)) {
                const std::optional<can::Frame> answer = chain.take(frame);
                if (!answer || bus.send(*answer) != can::SendResult::sent) continue;
                const Time sent = monotonic_now();
                add_sample(run, sent - frame.time, sent - read);
                if (afterwards) afterwards();
            }
        }
    };
    const std::size_t worker = *config.topics[config.tasks[0].inputs[0]].writer;
    run.cpu = cpu_during([&] { run_on_thread(config.workers[worker].thread, loop); });
    run.offered = run.completed;
    return run;
}

}  // namespace executor::bench
