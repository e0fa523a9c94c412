#include <fmt/core.h>
#include <sys/socket.h>

#include <mutex>
#include <set>

#include "src/runtime/system/parts.hpp"
#include "src/support/control_socket.hpp"
#include "src/support/line_socket.hpp"
#include "src/support/text.hpp"

namespace executor::runtime {
namespace {

/// Writes each task's live parameters into its own topic, and serves executor-ctl.
class Tuning final : public IFeature, public ITuner, public IRunnable {
public:
    explicit Tuning(Parts& parts) : parts_{parts}, dataflow_{*parts.dataflow}, values_{parts.options.parameters} {}

    void listen() {
        auto socket = listen_for_control(dataflow_.config().name);
        if (!socket) return parts_.notify("warning: executor-ctl cannot reach this system: " + socket.error().message);
        socket_ = std::move(*socket);
        Worker& worker = dataflow_.add_helper("tuning");
        worker.descriptor = socket_.get();
        worker.add(*this);
    }

    OwnedValue value_of(ParameterSet::Place place) override {
        const std::lock_guard lock{mutex_};
        return values_.value_of(place);
    }

    Result<void> check(const Change& change) override {
        const std::lock_guard lock{mutex_};
        ParameterSet trial = values_;
        EXECUTOR_TRY(set_live(trial, change));
        return {};
    }

    Result<void> apply(std::span<const Change> changes) override {
        const std::lock_guard lock{mutex_};
        ParameterSet next = values_;
        std::vector<ParameterSet::Place> places;
        std::set<std::size_t> tasks;
        for (const Change& change : changes) {
            const auto place = set_live(next, change);
            EXECUTOR_TRY(place);
            tasks.insert(places.emplace_back(*place).task);
        }
        values_ = std::move(next);
        const Time now = dataflow_.clock().now();
        for (const std::size_t task : tasks) {
            const detail::LiveConfig& live = *dataflow_.config().tasks[task].live;
            ipc::Topic& topic = *dataflow_.topics()[live.topic];
            live.fill(values_[task], topic.draft().payload);
            topic.commit({.committed = now, .valid = true});
        }
        for (std::size_t i = 0; i < changes.size(); ++i) {
            parts_.journal.note({.time = now,
                                 .kind = can::Event::Kind::tune,
                                 .name = std::string{changes[i].name},
                                 .text = values_.value_text(places[i])});
        }
        changes_.add(changes.size());
        return {};
    }

    void fill(Stats& stats) const override { stats.parameter_changes = changes_.value(); }

    Time step() noexcept override {
        UniqueFd peer{::accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK)};
        if (!peer) return never;
        const bool is_trusted = is_trusted_peer(peer.get(), dataflow_.config().group);
        LineSocket lines{std::move(peer)};
        // Short, since the stop waits for this thread.
        const Time deadline = monotonic_now() + std::chrono::milliseconds{250};
        const Result<std::string> answer = is_trusted
                                               ? serve(lines, deadline)
                                               : Error{"this user may not change or read the system's parameters",
                                                       "be root, the system's own user, or a member of its 'group'"};
        lines.write(answer ? "ok\n" + *answer + "end\n"
                           : fmt::format("error\n{}\n{}\n", answer.error().message, answer.error().hint),
                    deadline);
        return never;
    }

private:
    static Result<ParameterSet::Place> set_live(ParameterSet& values, const Change& change) {
        const auto place = values.find(change.name);
        EXECUTOR_TRY(place);
        if (values.config_of(*place).rules.is_live) return values.set(change.name, change.value);
        return Error{fmt::format("{} is not live", change.name),
                     "give it 'live: true' in the system file, or restart with --set"};
    }

    Result<std::string> serve(LineSocket& lines, Time deadline) {
        constexpr std::size_t most_lines = 1000;
        std::vector<std::string> words;
        for (auto line = lines.read(deadline); !line || !line->empty(); line = lines.read(deadline)) {
            if (!line || words.size() > most_lines)
                return Error{"the request is not whole", fmt::format("name up to {} parameters", most_lines)};
            words.emplace_back(*line);
        }
        if (words.empty() || (words[0] != "get" && words[0] != "set"))
            return Error{"this is no request", "use the executor-ctl of this system's release"};
        const std::span arguments = std::span{words}.subspan(1);
        if (words[0] == "get") {
            const std::lock_guard lock{mutex_};
            return values_.text(arguments);
        }
        std::vector<Change> changes;
        for (std::string_view assignment : arguments) {
            const std::string_view name = take_until(assignment, '=');
            changes.push_back({trim(name), trim(assignment)});
        }
        EXECUTOR_TRY(apply(changes));
        return std::string{};
    }

    Parts& parts_;
    Dataflow& dataflow_;
    std::mutex mutex_;  // which also makes one writer of the topics
    ParameterSet values_;
    monitor::Counter changes_;
    UniqueFd socket_;
};

Result<std::unique_ptr<IFeature>> create_tuning(Parts& parts) {
    auto tuning = std::make_unique<Tuning>(parts);
    if (!parts.options.virtual_time() && parts.options.rig < 0) tuning->listen();
    parts.tuner = tuning.get();
    return std::unique_ptr<IFeature>{std::move(tuning)};
}

}  // namespace

const detail::Feature detail::tuning{create_tuning};

}  // namespace executor::runtime
