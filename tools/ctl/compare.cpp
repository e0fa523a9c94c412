#include "tools/ctl/compare.hpp"

#include <cmath>

#include "tools/ctl/log_stream.hpp"
#include "tools/ctl/signal_choice.hpp"
#include "tools/ctl/value_text.hpp"

namespace executor::ctl {
namespace {

/// Of one message and log, that are near enough in time to be kept.
constexpr std::size_t most_near_frames = 4096;

/// How far two values are apart, and whether that is allowed.
struct Deviation {
    Deviation(const can::dbc::Value& ours, const can::dbc::Value& theirs, const Tolerance& tolerance) {
        // A long double holds every integer of 64 bits.
        const auto left = number_of<long double>(ours);
        const auto right = number_of<long double>(theirs);
        if (left == right || (std::isnan(left) && std::isnan(right))) return;
        const bool is_finite = std::isfinite(left) && std::isfinite(right);
        size = is_finite ? static_cast<double>(std::abs(left - right)) : HUGE_VAL;
        const auto larger = static_cast<double>(std::max(std::abs(left), std::abs(right)));
        // Steps of 0.1 are not exact, and one step must be within a tolerance of 0.1.
        is_allowed = is_finite && size <= tolerance.amount * (tolerance.is_relative ? larger : 1) * (1 + 1e-7);
    }

    double size = 0;
    bool is_allowed = true;
};

class Comparer {
public:
    Comparer(const CompareOptions& options, SignalChoice& choice) : options_{options}, choice_{choice} {}

    /// In the order of `time`, which counts from the start that the logs share.
    Result<void> add(std::size_t side, const can::LogEntry& entry, Duration time) {
        const SignalChoice::Stream* stream = choice_.find(entry);
        if (stream == nullptr || stream->message->signals.empty()) ++result_.unknown_frames[side];
        if (stream == nullptr || stream->members.empty()) return {};
        if (stream->index >= windows_.size()) grow();
        Window& window = windows_[stream->index];
        judge_before(time - options_.within, *stream, window);
        window.frames[side].emplace_back(entry.frame).time = Time{time};
        ++window.unmatched.frames[side];
        ++result_.compared_frames[side];
        if (window.frames[side].size() <= most_near_frames) return {};
        return Error{fmt::format("'{}' has more than {} frames of {} within {}", options_.logs[side], most_near_frames,
                                 excerpt(stream->message->name), format_duration(2 * options_.within)),
                     "give a shorter --within, and logs that have times"};
    }

    Comparison conclude() {
        grow();
        for (const SignalChoice::Stream& stream : choice_.streams())
            judge_before(Duration::max() / 2, stream, windows_[stream.index]);
        for (const std::size_t position : choice_.order()) {
            const SignalChoice::Series& series = choice_.series()[position];
            Comparison::Unmatched& unmatched = windows_[series.stream->index].unmatched;
            if (unmatched.first != Duration::max() && unmatched.message.empty()) {
                unmatched.message = choice_.name_of(*series.stream);
                result_.messages.push_back(unmatched);
            }
            if (differences_[position].first == Duration::max()) continue;
            result_.signals.emplace_back(differences_[position]).signal = choice_.name_of(series);
        }
        result_.compared_signals = differences_.size();
        return std::move(result_);
    }

private:
    using Frames = std::deque<can::Frame>;

    /// A message's recent frames in both logs.
    struct Window {
        std::array<Frames, 2> frames;
        std::array<std::size_t, 2> judged{};
        Comparison::Unmatched unmatched;
    };

    void grow() {
        windows_.resize(choice_.streams().size());
        while (differences_.size() < choice_.series().size()) {
            const SignalChoice::Series& series = choice_.series()[differences_.size()];
            differences_.emplace_back();
            Tolerance& own = tolerances_.emplace_back();
            for (const Tolerance& tolerance : options_.tolerances) {
                if (SignalChoice::matches(tolerance.signals, *series.stream, *series.signal)) own = tolerance;
            }
        }
    }

    /// All that is near the frames before `limit` has come.
    void judge_before(Duration limit, const SignalChoice::Stream& stream, Window& window) {
        for (const std::size_t side : {0U, 1U}) {
            const Frames& frames = window.frames[side];
            for (std::size_t& next = window.judged[side]; next < frames.size() && frames[next].time < Time{limit};
                 ++next)
                judge(side, frames[next], stream, window);
        }
        for (const std::size_t side : {0U, 1U}) {
            Frames& frames = window.frames[side];
            for (; !frames.empty() && frames.front().time < Time{limit - options_.within}; --window.judged[side])
                frames.pop_front();
        }
    }

    void judge(std::size_t side, const can::Frame& frame, const SignalChoice::Stream& stream, Window& window) {
        near_.clear();
        for (const can::Frame& other : window.frames[1 - side]) {
            if (std::chrono::abs(other.time - frame.time) > options_.within) continue;
            if (other.length == frame.length && other.data == frame.data) return;
            near_.push_back(&other);
        }
        if (near_.empty()) {
            ++window.unmatched.alone[side];
            window.unmatched.first = std::min(window.unmatched.first, frame.time.time_since_epoch());
            return;
        }
        stream.for_each_present(frame, [&](const auto& member) { judge_value(side, frame, stream, member); });
    }

    void judge_value(std::size_t side, const can::Frame& frame, const SignalChoice::Stream& stream,
                     const SignalChoice::Stream::Member& member) {
        const can::dbc::Value value = can::dbc::value_of(*member.signal, frame);
        std::optional<can::dbc::Value> closest;
        double least = 0;
        for (const can::Frame* other : near_) {
            // Under other values of its multiplexor, a signal of the same name is another quantity.
            if (!can::dbc::is_present(*stream.message, *member.signal, *other)) continue;
            const can::dbc::Value theirs = can::dbc::value_of(*member.signal, *other);
            const Deviation deviation{value, theirs, tolerances_[member.series]};
            if (deviation.is_allowed) return;
            if (closest && least <= deviation.size) continue;
            closest = theirs;
            least = deviation.size;
        }
        Comparison::Difference& difference = differences_[member.series];
        ++difference.count[side];
        difference.largest = std::max(difference.largest, least);
        if (difference.first <= frame.time.time_since_epoch()) return;
        difference.first = frame.time.time_since_epoch();
        difference.first_values[side] = value;
        difference.first_values[1 - side] = closest;
    }

    const CompareOptions& options_;
    SignalChoice& choice_;
    std::deque<Window> windows_;                       // by stream
    std::vector<Comparison::Difference> differences_;  // by series, as is the next
    std::vector<Tolerance> tolerances_;
    std::vector<const can::Frame*> near_;
    Comparison result_;
};

}  // namespace

Result<Tolerance> Tolerance::parse(std::string_view text) {
    Tolerance tolerance;
    std::string_view amount = text;
    if (text.find('=') != std::string_view::npos) tolerance.signals = take_until(amount, '=');
    tolerance.is_relative = amount.ends_with('%');
    if (tolerance.is_relative) amount.remove_suffix(1);
    tolerance.amount = parse_number<double>(trim(amount)).value_or(-1) / (tolerance.is_relative ? 100 : 1);
    if (tolerance.amount >= 0 && std::isfinite(tolerance.amount)) return tolerance;
    return Error{fmt::format("'{}' is not a tolerance", excerpt(text)),
                 "write 0.5 in the signal's unit, 2%, or SIGNAL=0.5"};
}

Result<Comparison> compare(const CompareOptions& options, Console& console) {
    auto choice = SignalChoice::make(options.dbc_files, options.signals, options.ignored, console);
    EXECUTOR_TRY(choice);
    for (const Tolerance& tolerance : options.tolerances) EXECUTOR_TRY(choice->check_pattern(tolerance.signals));
    const auto open = [&](std::size_t side) {
        return LogStream::open({options.logs[side]}, options.selection, LogStream::Times::steady, console);
    };
    std::array streams{open(0), open(1)};
    for (auto& stream : streams) {
        EXECUTOR_TRY(stream);
        if (!stream->has_frames()) EXECUTOR_TRY(stream->finish());
        stream->join_transfers(choice->buses());
    }
    std::array starts{streams[0]->start(), streams[1]->start()};
    if (options.same_clock) starts.fill(std::min(starts[0], starts[1]));

    Comparer comparer{options, *choice};
    std::array entries{streams[0]->next(), streams[1]->next()};
    const auto time_in = [&](std::size_t side) {
        return entries[side] == nullptr ? Duration::max() : entries[side]->frame.time - starts[side];
    };
    while ((entries[0] != nullptr || entries[1] != nullptr) && !choice->is_full()) {
        const std::size_t side = time_in(1) < time_in(0) ? 1 : 0;
        EXECUTOR_TRY(comparer.add(side, *entries[side], time_in(side)));
        entries[side] = streams[side]->next();
    }
    for (auto& stream : streams) {
        if (!choice->is_full()) EXECUTOR_TRY(stream->finish());
    }
    EXECUTOR_TRY(choice->finish());
    Comparison comparison = comparer.conclude();
    const Duration shift = std::chrono::abs(starts[1] - starts[0]);
    if (!comparison.is_equal() && shift > Duration::zero() && shift < std::chrono::seconds{1}) {
        console.warn(fmt::format("the logs start {} apart, and each counts from its first frame; see --same-clock",
                                 format_duration(shift)));
    }
    return comparison;
}

}  // namespace executor::ctl
