#include "can/channel/transmitter.hpp"

#include <poll.h>

#include <algorithm>
#include <thread>

#include "can/codec/frame_rules.hpp"
#include "src/core/hot_path.hpp"

namespace executor::can {

using namespace std::chrono_literals;

namespace {

constexpr std::uint32_t below_all = UINT32_MAX;

std::uint32_t key_of(const auto& frame) noexcept { return arbitration_key(frame.id, frame.extended); }

}  // namespace

IWaker& Transmitter::waker_for(detail::Sender sender) noexcept {
    using enum detail::Sender;
    IWaker& self = *this;
    return sender == writer || (sender == writer_unless_live && !is_live_) ? self : channel_;
}

void Transmitter::add(const detail::OutputConfig& config, ipc::Topic& topic, std::span<monitor::Chain> chains) {
    ipc::Subscription& writes = topic.subscribe(std::max(config.queue, 1U), &waker_for(config.sender));
    outputs_.push_back(std::make_unique<Output>(config, writes, chains));
}

void Transmitter::add(Route& route) {
    route.deliver_to(waker_for(route.config().sender));
    routes_.push_back(&route);
}

void Transmitter::start(Time now) noexcept {
    std::ranges::sort(outputs_, {}, [](const auto& output) { return key_of(output->config().id); });
    for (const auto& output : outputs_) output->start(now);
}

EXECUTOR_HOT Time Transmitter::step() noexcept {
    if (!turn_.take()) return never;  // whoever has it wakes the channel
    const Time due = channel_due_ = drain();
    return turn_.end() ? clock_.now() : due;
}

EXECUTOR_HOT void Transmitter::wake() noexcept {
    if (!turn_.take()) return;
    const bool sooner = drain() < channel_due_;
    if (turn_.end() || sooner) channel_.wake();
}

EXECUTOR_HOT void Transmitter::warm_up() const noexcept {
    prefetch(this, sizeof *this);
    prefetch(&bus_, cache_line);
    for (const auto& output : std::span{outputs_}.first(std::min<std::size_t>(outputs_.size(), 8))) {
        prefetch(output.get(), sizeof *output);
        prefetch(&output->config(), sizeof output->config());
    }
}

EXECUTOR_HOT Time Transmitter::drain() noexcept {
    if ((outputs_.empty() && routes_.empty()) || is_halted_.load(std::memory_order_relaxed)) return never;
    if (is_stopping_.load(std::memory_order_relaxed) && !std::exchange(has_stopped_outputs_, true)) {
        for (const auto& output : outputs_) output->stop();
    }
    const Time now = clock_.now();
    Time due = never;
    bool blocked = false;
    for (const auto& output : outputs_) {
        const Frame* frame = output->poll(now);
        // Once the bus is full, nothing of lower priority may slip past.
        if (frame != nullptr && !blocked) blocked = !forward_below(key_of(*frame), now) || !send(*output, *frame);
        if (output->config().queue != 0 && frame != nullptr && !blocked) [[unlikely]]
            blocked = !send_queued(*output);
        if (frame == nullptr || !blocked) due = std::min(due, output->due());
    }
    if (carrier_ != nullptr) [[unlikely]]
        answer_requests();
    blocked = blocked || !forward_below(below_all, now);
    blocked_since_ = blocked ? std::min(blocked_since_, now) : never;
    return blocked ? std::min(due, now + detail::retry_pause(now - blocked_since_)) : due;
}

void Transmitter::answer_requests() noexcept {
    for (const auto& output : outputs_) {
        if (const auto requester = output->take_request()) carrier_->carry(*output, output->answer(), requester);
    }
}

/// Returns false if the bus is full. A writer that never rests cannot keep this thread here.
bool Transmitter::send_queued(Output& output) noexcept {
    constexpr unsigned most_at_once = 128;
    for (unsigned i = 0; i < most_at_once && output.due() <= clock_.now(); ++i) {
        const Frame* frame = output.poll(clock_.now());
        if (frame != nullptr && !send(output, *frame)) return false;
    }
    return true;
}

/// Sends the routes' frames that beat `key`. Returns false if the bus is full.
EXECUTOR_HOT bool Transmitter::forward_below(std::uint32_t key, Time now) noexcept {
    while (true) {
        Route* first = nullptr;
        const Frame* winner = nullptr;
        for (Route* route : routes_) {
            const Frame* frame = route->poll(now);
            if (frame == nullptr || key_of(*frame) >= (winner != nullptr ? key_of(*winner) : key)) continue;
            first = route;
            winner = frame;
        }
        if (winner == nullptr) return true;
        // What came since `now` brings a wake-up of its own, so a flood cannot keep this thread here.
        if (winner->time > now) return true;
        if (!send(*first, *winner)) return false;
    }
}

EXECUTOR_HOT void Transmitter::note_sent(const Frame& frame, Time now) noexcept {
    wire_.add(frame);
    if (tap_ == nullptr) return;
    Frame stamped = frame;
    stamped.time = now;
    tap_->copy(stamped);
}

template <class Source>
bool Transmitter::send(Source& source, const Frame& frame) noexcept {
    if (is_halted_.load(std::memory_order_relaxed)) return false;
    if constexpr (std::is_same_v<Source, Output>) {
        if (source.config().is_long) [[unlikely]] {
            source.settle(clock_.now(), carrier_ != nullptr && carrier_->carry(source, &frame, std::nullopt));
            return true;
        }
    }
    // Off the bus, a frame would only wait in the kernel and grow stale.
    const SendResult result = health_.state() == BusState::off ? SendResult::failed : bus_.send(frame);
    if (result == SendResult::busy) return false;
    const Time now = clock_.now();
    if (result == SendResult::sent) note_sent(frame, now);
    source.settle(now, result == SendResult::sent);
    blocked_since_ = never;
    return true;
}

void Transmitter::stop_all(std::span<Transmitter* const> all) noexcept {
    for (Transmitter* each : all) {
        each->bus_.set_unread(true);
        each->is_stopping_.store(true, std::memory_order_relaxed);
    }
    // In rounds, so that a dead bus, or a turn that is stuck in a user's checksum function, holds up no other.
    const Time give_up = monotonic_now() + 100ms;
    for (bool is_last = false, is_done = false; !is_done && !is_last;) {
        is_last = monotonic_now() >= give_up;
        is_done = true;
        for (Transmitter* each : all) is_done = each->try_to_finish(is_last) && is_done;
        if (!is_done) std::this_thread::sleep_for(100us);
    }
    halt_all(all);  // for those whose turn never came
}

bool Transmitter::try_to_finish(bool gives_up) noexcept {
    if (has_finished_.load(std::memory_order_acquire)) return true;
    if (!turn_.take()) return false;
    if (drain() != never && !gives_up) {
        static_cast<void>(turn_.end());
        return false;
    }
    for (const auto& output : outputs_) {
        if (output->has_unsent_change()) output->settle(clock_.now(), false);
    }
    has_finished_.store(true, std::memory_order_release);  // the turn is never given back
    return true;
}

void Transmitter::halt_all(std::span<Transmitter* const> all) noexcept {
    const Time began = monotonic_now();
    for (Transmitter* each : all) {
        each->bus_.set_unread(true);
        each->is_halted_ = true;
        const void* none = nullptr;
        each->halter_.compare_exchange_strong(none, &began);
    }
    const auto round = [&](bool calls_users_code) {
        // A thread that is sending gives its turn up within microseconds, unless it is the one that has crashed.
        const bool waits_for_turn = monotonic_now() < began + 1ms;
        bool is_done = true;
        for (Transmitter* each : all) {
            if (each->halter_ == &began) is_done = each->try_to_halt(waits_for_turn, calls_users_code) && is_done;
        }
        return is_done;
    };
    while (monotonic_now() < began + 100ms) {
        // A checksum function may crash too, so it is called when all else is out, or waits for a dead bus.
        if ((round(false) || monotonic_now() > began + 5ms) && round(true)) break;
        const timespec pause = to_timespec(Time{100us});
        ::ppoll(nullptr, 0, &pause, nullptr);  // a sleep that --strict allows
    }
    for (Transmitter* each : all) {
        if (each->halter_ == &began) each->halter_ = nullptr;
    }
}

bool Transmitter::try_to_halt(bool waits_for_turn, bool calls_users_code) noexcept {
    if (has_finished_.load(std::memory_order_acquire)) return true;
    if (!halter_has_turn_ && turn_.take()) {
        halter_has_turn_ = true;
        halted_outputs_ = 0;  // a holder that was preempted may have sent a value behind the substitutes
    }
    if (!halter_has_turn_ && waits_for_turn && halted_outputs_ == 0) return false;
    for (; halted_outputs_ < outputs_.size() * (calls_users_code ? 2 : 1); ++halted_outputs_) {
        Output& output = *outputs_[halted_outputs_ % outputs_.size()];
        if (output.calls_users_code() != (halted_outputs_ >= outputs_.size())) continue;
        const std::optional<Frame> frame = output.last_frame();
        if (!frame) continue;
        const SendResult result = bus_.send(*frame);
        if (result == SendResult::busy) return false;
        if (result == SendResult::sent) note_sent(*frame, clock_.now());
        output.count_last_frame(result == SendResult::sent);
    }
    if (calls_users_code && halter_has_turn_) has_finished_.store(true, std::memory_order_release);
    return true;
}

bool Transmitter::busy() const noexcept {
    return std::ranges::any_of(outputs_, &Output::has_unsent_change) ||
           std::ranges::any_of(routes_, [](const Route* route) { return route->waiting() > 0; });
}

}  // namespace executor::can
