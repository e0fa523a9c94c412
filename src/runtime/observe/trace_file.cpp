#include "src/runtime/observe/trace_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "src/support/file.hpp"
#include "src/support/text.hpp"

namespace executor::runtime {
namespace {

/// What has no length of its own is drawn this long, so that an arrow has something to hold on to.
constexpr std::chrono::microseconds mark_length{1};

std::string trace_time(Duration duration) {
    const auto nanoseconds = std::max(duration, Duration::zero()).count();
    return fmt::format("{}.{:03}", nanoseconds / 1000, nanoseconds % 1000);
}

}  // namespace

Result<std::string> TraceFile::open(OldFile old) {
    auto file = OutputFile::create(path_, old);
    EXECUTOR_TRY(file);
    file_.emplace(std::move(*file));
    text_ = fmt::format(R"({{"displayTimeUnit":"ns","traceEvents":[{}{{"ph":"M","pid":1,"name":"process_name",)"
                        R"("args":{{"name":{}}}}})",
                        '\n', json_quoted(dataflow_.config().name));
    lay_out_tracks();
    EXECUTOR_TRY(flush());
    return file_->note();
}

int TraceFile::add_track(std::string_view name) {
    add_event("M", ++tracks_, start_, "thread_name", fmt::format(R"(,"args":{{"name":{}}})", json_quoted(name)));
    return tracks_;
}

void TraceFile::lay_out_tracks() {
    const detail::SystemConfig& config = dataflow_.config();
    topics_.resize(config.topics.size());
    last_ends_.resize(config.tasks.size());
    std::map<std::string, int> named;
    for (const detail::TaskConfig& task : config.tasks) {
        const Worker& worker = dataflow_.workers()[task.worker];
        std::string name{worker.config.name};
        if (task.on_gpu) name = fmt::format("gpu {}: {}", name, task.name);
        if (worker.is_pooled()) name = fmt::format("pool: {}", task.name);
        if (!task.leader && !named.contains(name)) named[name] = add_track(name);
        task_tracks_.push_back(named[name]);
        for (const std::size_t topic : task.outputs) topics_[topic] = {task_tracks_.back(), true};
    }
    chain_ends_.resize(config.chains.size());
    for (const auto& channel : config.channels) {
        for (const auto& output : channel.outputs) {
            const int track = output.chains.empty() ? 0 : add_track(config.topics[output.topic].name);
            for (const std::size_t chain : output.chains) chain_ends_[chain] = {output.topic, track};
        }
    }
}

void TraceFile::add_event(std::string_view phase, int track, Time time, std::string_view name, std::string_view more) {
    text_ += fmt::format(R"(,{}{{"ph":"{}","pid":1,"tid":{},"ts":{},"name":{}{}}})", '\n', phase, track,
                         trace_time(time - start_), json_quoted(name), more);
}

void TraceFile::add_slice(int track, Time begin, Time end, std::string_view name, std::string_view arguments) {
    add_event("X", track, begin, name, fmt::format(R"(,"dur":{},"args":{{{}}})", trace_time(end - begin), arguments));
}

void TraceFile::add_arrow(int from, Time written, int to, Time began, std::string_view name) {
    const std::string id = fmt::format(R"(,"cat":"flow","id":{})", ++arrows_);
    add_event("s", from, written - Duration{1}, name, id);  // within the slice that ends there
    add_event("f", to, began, name, id + R"(,"bp":"e")");
}

void TraceFile::add(std::size_t task, const RunRecord& run) {
    const detail::TaskConfig& config = dataflow_.config().tasks[task];
    // A device serves the samples in flight one after another.
    const Time began = std::max(run.began, std::exchange(last_ends_[task], run.ended));
    std::string arguments = R"("delay_us":)" + trace_time(run.began - run.released);
    for (const auto& [flag, name] : {std::pair{run.failed, "failed"},
                                     {run.abandoned, "abandoned"},
                                     {run.is_late, "late"},
                                     {run.is_over_budget, "over_budget"}}) {
        if (flag) arguments += fmt::format(R"(,"{}":true)", name);
    }
    add_slice(task_tracks_[task], began, run.ended, config.name, arguments);
    if (run.is_late) add_note(task, run.ended, "deadline missed");
    if (run.fed == never) return;

    const std::string_view name = dataflow_.config().topics[config.inputs[run.input]].name;
    TopicTrack& topic = topics_[config.inputs[run.input]];
    if (topic.track == 0) topic.track = add_track(name);
    if (!topic.is_tasks && std::ranges::count(topic.shown, run.fed) == 0) {
        add_slice(topic.track, run.fed - mark_length, run.fed, name);
        topic.shown.push_back(run.fed);
        if (topic.shown.size() > 256) topic.shown.pop_front();
    }
    add_arrow(topic.track, run.fed, task_tracks_[task], began, name);
}

void TraceFile::add(std::size_t chain, const monitor::Passage& passage) {
    const detail::SystemConfig& config = dataflow_.config();
    const std::string id = fmt::format(R"(,"cat":"chain","id":{})", ++arrows_);
    add_event("b", 0, passage.origin, config.chains[chain].name, id);
    add_event("e", 0, passage.arrived, config.chains[chain].name, id);
    const auto [topic, track] = chain_ends_[chain];
    if (track == 0) return;
    add_slice(track, passage.arrived, passage.arrived + mark_length, config.topics[topic].name);
    add_arrow(topics_[topic].track, passage.written, track, passage.arrived, config.topics[topic].name);
}

void TraceFile::add_note(std::size_t task, Time time, std::string_view text) {
    add_event("i", task_tracks_[task], time, text, R"(,"s":"t")");
}

Result<void> TraceFile::flush() {
    const int code = file_ ? write_all(file_->descriptor(), text_) : 0;
    text_.clear();
    if (code == 0) return {};
    file_.reset();
    return write_error(path_, code);
}

Result<void> TraceFile::close() {
    text_ += "\n]}\n";
    EXECUTOR_TRY(flush());
    return file_ ? file_->commit() : Result<void>{};
}

}  // namespace executor::runtime
