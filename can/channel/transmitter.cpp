#include "can/channel/transmitter.hpp"

#include <algorithm>
#include <thread>

#include "can/codec/frame_rules.hpp"
#include "src/core/hot_path.hpp"

namespace executor::can {

using namespace std::chrono_literals;

void Transmitter::add(const detail::OutputConfig& config, ipc::Topic& topic, std::span<monitor::Chain> chains,
                      bool realtime_writer) {
    IWaker& self = *this;
    outputs_.push_back(
        std::make_unique<Output>(config, topic.subscribe(1, realtime_writer ? &self : &channel_), chains));
}

void Transmitter::start(Time now) noexcept {
    std::ranges::sort(outputs_, {}, [](const auto& output) {
        return arbitration_key(output->config().id.id, output->config().id.extended);
    });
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
    if (outputs_.empty()) return never;
    const Time now = clock_.now();
    Time due = never;
    bool blocked = false;
    for (const auto& output : outputs_) {
        const Frame* frame = output->poll(now);
        // Once the bus is full, nothing of lower priority may slip past.
        if (frame != nullptr && !blocked) blocked = !send(*output, *frame);
        if (frame == nullptr || !blocked) due = std::min(due, output->due());
    }
    // The kernel gives no event for room in a device queue, and a bus that no one acknowledges never drains.
    retry_ = blocked ? std::clamp<Duration>(retry_ * 2, 100us, 5ms) : Duration::zero();
    return blocked ? std::min(due, now + retry_) : due;
}

EXECUTOR_HOT bool Transmitter::send(Output& output, const Frame& frame) noexcept {
    const SendResult result = bus_.send(frame);
    if (result == SendResult::busy) return false;
    const Time now = clock_.now();
    if (result == SendResult::sent && tap_ != nullptr) {
        Frame stamped = frame;
        stamped.time = now;
        tap_->copy(stamped);
    }
    output.settle(now, result == SendResult::sent);
    retry_ = Duration::zero();
    return true;
}

void Transmitter::stop() noexcept {
    const Time give_up = monotonic_now() + 100ms;
    // The turn is never given back.
    while (!turn_.take()) std::this_thread::sleep_for(50us);
    for (const auto& output : outputs_) output->stop();
    while (drain() != never && monotonic_now() < give_up) std::this_thread::sleep_for(200us);
    for (const auto& output : outputs_) {
        if (output->has_unsent_change()) output->settle(clock_.now(), false);
    }
}

bool Transmitter::busy() const noexcept { return std::ranges::any_of(outputs_, &Output::has_unsent_change); }

}  // namespace executor::can
