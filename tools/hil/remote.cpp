#include "tools/hil/remote.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sys/socket.h>

#include <set>
#include <thread>

#include "src/support/file.hpp"
#include "src/support/line_socket.hpp"
#include "src/support/stop_signals.hpp"
#include "src/support/text.hpp"
#include "tools/hil/named_values.hpp"
#include "tools/hil/names.hpp"
#include "tools/hil/read_scenario.hpp"
#include "tools/hil/read_steps.hpp"
#include "tools/hil/values.hpp"

namespace executor::hil {
namespace {

constexpr std::size_t most_listed_steps = 1'000'000;
constexpr std::size_t most_waiting_frames = 100'000;

/// The members of an answer, each with a comma before it. An error ends the session.
using Members = Result<std::string>;

std::string member(std::string_view key, std::string_view text) {
    return fmt::format(R"(,"{}":{})", key, json_quoted(text));
}

std::string mistake(const Error& error) { return member("mistake", trim(error.report())); }

model::Node parse_order(const char* source, std::string_view text, model::Diagnostics& diagnostics) {
    return model::Node::from_text({source, std::string{text}}, diagnostics).in({.takes_seconds = true});
}

/// A session that takes its steps as they are ordered.
class RemoteSession {
public:
    RemoteSession(Scenario scenario, const RunOptions& options) : scenario_{std::move(scenario)}, options_{options} {}

    Members start() {
        EXECUTOR_TRY(session_.start());
        is_running_ = true;
        session_.sequencer().probes().keep_latest_samples();
        return std::string{};
    }

    [[nodiscard]] bool must_keep_going() const noexcept { return is_running_ && options_.socketcan; }

    void idle() {
        Result<void> went = publish();
        if (went) went = session_.sequencer().idle();
        if (!went) end(went);
    }

    /// Returns the members of its answer. Only `put` has none.
    std::optional<std::string> obey(std::string_view order) {
        const std::string_view verb = take_until(order, ' ');
        if (verb == "put") {
            if (const Result<void> done = is_running_ ? put(order) : Result<void>{}; !done) end(done);
            return std::nullopt;
        }
        if (verb == "finish" || verb == "abort") {
            if (is_running_) end(verb == "finish" ? publish() : Error{std::string{order}});
            return with_news("");
        }
        if (verb == "keep") return keep(std::string{order});
        const Members members = is_running_
                                    ? dispatch(verb, order)
                                    : Members{mistake({"the rig is closed",
                                                       "it takes no step after its test, its finish() or a RigError"})};
        return conclude(members);
    }

    std::string conclude(const Members& members) {
        if (!members) end(members.error());
        return with_news(members ? *members : "");
    }

private:
    Members dispatch(std::string_view verb, std::string_view rest) {
        if (verb == "set") return set(rest);
        if (verb == "get") return get(std::string{rest});
        EXECUTOR_TRY(publish());
        if (verb == "wait" || verb == "until" || verb == "receive") return wait(verb, rest);
        if (verb == "step" || verb == "do") return take(rest, verb == "step");
        if (verb != "listen" && verb != "ignore")
            return mistake({"this is no order", "use the executor_hil of this release"});
        const auto channel = find_channel(*scenario_.system, rest);
        if (!channel) return mistake(channel.error());
        verb == "listen" ? void(heard_.insert(*channel)) : void(heard_.extract(*channel));
        return std::string{};
    }

    void end(const Result<void>& so_far) {
        is_running_ = false;
        session_.finish(so_far);
    }

    /// One that the page does not list.
    Members take_unlisted(const Step& step) {
        StepOutcome outcome = row_for(step);
        outcome.is_fault = false;  // its caller learns of a skip, and need not go on
        EXECUTOR_TRY(session_.sequencer().take(step, outcome));
        return members_of(outcome);
    }

    Result<void> publish() {
        for (const Step& step : values_.take_samples()) EXECUTOR_TRY(take_unlisted(step));
        return {};
    }

    /// It says which numbers a signal takes, so that the other end need not wait for the verdict on those.
    Members set(std::string_view rest) {
        const std::string name{take_until(rest, '\t')};
        const auto step = values_.set(name, std::string{rest});
        if (!step) return mistake(step.error());
        if (options_.ecu && values_.needs_program(name))
            return member("skipped", "the rig cannot reach into another ECU");
        if (*step == nullptr) return std::string{};
        auto members = take_unlisted(**step);
        const auto* play = std::get_if<Play>(&(*step)->action);
        if (!members || !members->empty() || play == nullptr || options_.socketcan) return members;
        const auto [lowest, highest] = range_of(*play->curves[0].signal.signal);
        return fmt::format(R"(,"range":[{},{}])", lowest, highest);
    }

    Result<void> put(std::string_view rest) {
        const std::string name{take_until(rest, '\t')};
        const auto step = values_.set(name, std::string{rest});
        EXECUTOR_TRY(step);
        if (*step != nullptr) EXECUTOR_TRY(take_unlisted(**step));
        return {};
    }

    Members get(const std::string& name) {
        if (options_.ecu && values_.needs_program(name))
            return member("skipped", fmt::format("another ECU shows only signals, and '{}' is none", excerpt(name)));
        const auto answer = values_.get(name);
        EXECUTOR_TRY(answer);
        const NamedValues::Reading& reading = *answer;
        if (reading.mistake) return mistake(*reading.mistake);
        std::string members = reading.json ? R"(,"value":)" + *reading.json : member("absent", reading.absence);
        if (reading.is_steady && !options_.socketcan) members += R"(,"steady":true)";
        if (name == "mode" && labelled_.insert(name).second) {
            std::vector<std::string> modes;
            for (const auto& mode : scenario_.system->modes)
                modes.push_back(fmt::format("[{0},{0}]", json_quoted(mode.name)));
            return fmt::format(R"({},"labels":[{}])", members, fmt::join(modes, ","));
        }
        if (reading.signal == nullptr || reading.signal->choices.empty() || !labelled_.insert(name).second)
            return members;
        std::vector<std::string> labels;
        for (const auto& [raw, label] : reading.signal->choices) {
            const auto bits = static_cast<std::uint64_t>(raw) & can::detail::low_bits(reading.signal->layout.bits);
            if (std::isfinite(physical_of(*reading.signal, bits)))
                labels.push_back(fmt::format("[{},{}]", show_number(*reading.signal, bits), json_quoted(label)));
        }
        return fmt::format(R"({},"labels":[{}])", members, fmt::join(labels, ","));
    }

    /// Each name follows a tab.
    Members get_all(std::string_view names) {
        std::string values;
        while (!names.empty()) {
            const std::string name{take_until(names, '\t')};
            const auto members = get(name);
            EXECUTOR_TRY(members);
            values += fmt::format("{}{}:{{{}}}", values.empty() ? "" : ",", json_quoted(name),
                                  std::string_view{*members}.substr(1));
        }
        return fmt::format(R"(,"values":{{{}}})", values);
    }

    /// `receive` ends once a frame has been heard. Names after the time are read afterwards.
    Members wait(std::string_view verb, std::string_view names) {
        using namespace std::chrono_literals;
        Sequencer& sequencer = session_.sequencer();
        const std::string_view rest = take_until(names, '\t');
        const auto seconds = parse_number<double>(rest);
        if (!seconds || !(*seconds >= 0 && *seconds <= in_seconds(to_the_end) / 10))
            return mistake(
                {fmt::format("the rig cannot wait for '{}'", excerpt(rest)), "give from 0 seconds to a year"});
        const Duration until =
            (verb == "until" ? 0ns : sequencer.now()) + std::chrono::microseconds{std::llround(*seconds * 1e6)};
        const bool ends_at_frame = verb == "receive";
        while (sequencer.now() < until && !(ends_at_frame && frame_count_ > 0))
            EXECUTOR_TRY(sequencer.pass(ends_at_frame ? std::min<Duration>(until, sequencer.now() + 1ms) : until));
        return get_all(names);
    }

    Members take(std::string_view rest, bool is_listed) {
        const std::string_view file = take_until(rest, '\t');
        const int line = parse_number<int>(take_until(rest, '\t')).value_or(0);
        model::Diagnostics diagnostics;
        const model::Node node = parse_order("the step", rest, diagnostics);
        std::vector<StepReader::Read> read;
        if (node) read = StepReader{scenario_, diagnostics}.read(node, std::nullopt);
        if (diagnostics.errors() > 0 || read.size() != 1) return member("mistake", trim(diagnostics.text()));
        Step& step = read[0].step;
        step.line = line;
        if (!is_listed && step.is_any_of<Send, Request>()) return take_unlisted(step);
        if (steps_.size() == most_listed_steps)
            return mistake({fmt::format("this test has taken {} steps", most_listed_steps),
                            "in a loop, set values by their names"});
        if (const auto* play = std::get_if<Play>(&step.action)) {
            for (const Curve& curve : play->curves) session_.plots().follow_stimulus(curve.signal);
        }
        EXECUTOR_TRY(session_.take(steps_.emplace_back(std::move(step))));
        StepOutcome& outcome = session_.outcome().steps.back();
        outcome.file = file;
        if (outcome.is_expectation || outcome.verdict != Verdict::passed) unreported_.push_back(&outcome);
        return outcome.is_open ? "" : members_of(outcome);
    }

    static std::string members_of(const StepOutcome& outcome) {
        if (outcome.verdict == Verdict::skipped) return member("skipped", outcome.seen);
        if (outcome.seen.empty()) return {};
        return member("seen", outcome.seen) + member("response", format_hex_bytes(outcome.response));
    }

    void hear(const BusFrame& seen) {
        if (seen.is_joined || !heard_.contains(seen.channel)) return;
        if (++frame_count_ > most_waiting_frames) return;
        const can::Frame& frame = seen.frame;
        frames_ +=
            fmt::format(R"({}[{},{},{},"{}",{},{},{},{},{},{},{}])", frames_.empty() ? "" : ",",
                        json_quoted(scenario_.system->channels[seen.channel].name), in_seconds(seen.time()), frame.id,
                        format_hex_bytes({frame.data.data(), frame.length}), seen.is_from_rig, +frame.extended,
                        +frame.remote, +frame.error, +frame.fd, +frame.bit_rate_switch, +frame.error_state);
    }

    /// Adds what has happened since the last answer.
    std::string with_news(std::string members) {
        const Outcome& outcome = session_.outcome();
        std::vector<std::string> verdicts;
        std::erase_if(unreported_, [&](const StepOutcome* step) {
            if (step->is_open && is_running_) return false;
            std::vector<std::string> ids;
            for (const std::string& id : step->requirements) ids.push_back(json_quoted(id));
            verdicts.push_back(fmt::format(R"(["{}",{},[{}]])", name_of(step->verdict),
                                           json_quoted(trim(to_text(outcome, *step))), fmt::join(ids, ",")));
            return true;
        });
        if (!verdicts.empty()) members += fmt::format(R"(,"verdicts":[{}])", fmt::join(verdicts, ","));
        if (frame_count_ > most_waiting_frames)
            members += fmt::format(R"(,"lost":{})", frame_count_ - most_waiting_frames);
        if (std::exchange(frame_count_, 0) > 0) members += fmt::format(R"(,"frames":[{}])", std::exchange(frames_, {}));
        if (outcome.error && !std::exchange(has_told_error_, true))
            members += member("error", trim(outcome.error->report() + outcome.output));
        return fmt::format(R"("now":{}{})", in_seconds(is_running_ ? session_.sequencer().now() : outcome.length),
                           members);
    }

    /// `name` is that of the files, with no extension.
    std::string keep(const std::string& name) {
        if (is_running_) end({});
        Outcome& outcome = session_.outcome();
        session_.keep_log(name);
        if (outcome.log.empty())
            return with_news(member("note", outcome.notes.empty() ? "it did not start" : outcome.notes.back()));
        session_.plot_afterwards();
        outcome.charts = session_.plots().take();
        const std::filesystem::path page = std::filesystem::path{outcome.log}.replace_extension(".html");
        Result<void> written = check_output(page, html_page);
        if (written) written = write_file(page, to_html({outcome}));
        return with_news(member("log", outcome.log) +
                         (written ? member("page", page.string()) : member("note", written.error().message)));
    }

    const Scenario scenario_;
    const RunOptions& options_;
    std::deque<Step> steps_;
    Session session_{scenario_, options_, std::bind_front(&RemoteSession::hear, this)};
    NamedValues values_{scenario_, options_, session_};
    bool is_running_ = false;
    bool has_told_error_ = false;
    std::vector<const StepOutcome*> unreported_;
    std::set<std::string> labelled_;    // signals whose labels the other end has
    std::multiset<std::size_t> heard_;  // a channel for each listener
    std::string frames_;
    std::size_t frame_count_ = 0;
};

}  // namespace

void serve_remote(UniqueFd socket, const RunOptions& options) {
    const int descriptor = socket.get();
    LineSocket lines{std::move(socket)};
    // A step may last for hours, and must not outlive a test that was killed.
    const std::jthread watcher{[descriptor](const std::stop_token& is_done) {
        const std::stop_callback wake{is_done, [descriptor] { ::shutdown(descriptor, SHUT_RD); }};
        for (pollfd end{descriptor, POLLRDHUP, 0}; ::poll(&end, 1, -1) < 0 && errno == EINTR;) continue;
        stopping = true;
    }};
    const auto answer = [&](std::string_view members) { lines.write(fmt::format("{{{}}}\n", members), never); };
    std::string_view order = lines.read(never).value_or("");
    if (take_until(order, ' ') != "open" || take_until(order, ' ') != "1")
        return answer(R"("now":0)" +
                      mistake({"executor_hil and executor-hil are of different releases", "install both from one"}));
    model::Diagnostics diagnostics;
    const model::Node root = parse_order("the rig", order, diagnostics);
    Scenario scenario = root ? ScenarioReader{diagnostics, {}}.read_opening(root) : Scenario{};
    if (diagnostics.errors() > 0 || !scenario.system)
        return answer(R"("now":0)" + member("mistake", trim(diagnostics.text())));

    RemoteSession session{std::move(scenario), options};
    answer(session.conclude(session.start()));
    while (!lines.is_closed()) {
        const bool must_keep_going = session.must_keep_going();
        if (const auto line = lines.read(must_keep_going ? Time{} : never)) {
            if (const auto members = session.obey(std::string{*line})) answer(*members);
        } else if (must_keep_going) {
            session.idle();
        }
    }
}

}  // namespace executor::hil
