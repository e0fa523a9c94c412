#include "tools/ctl/record.hpp"

#include <fmt/core.h>
#include <poll.h>

#include <array>

#include "src/recording/log_recorder.hpp"
#include "src/rt/loop.hpp"
#include "src/support/stop_signals.hpp"
#include "tools/ctl/buses.hpp"

namespace executor::ctl {
namespace {

struct Input {
    std::string interface;
    std::unique_ptr<can::IBus> bus;
    can::Tap* tap;
};

/// Takes what has arrived, but not so much that one flooded bus keeps the others waiting. Returns how many.
std::size_t copy_frames(const Input& input) {
    std::array<can::Frame, 16> frames;
    std::size_t copied = 0;
    for (std::size_t count = 1; count > 0 && copied < 4096; copied += count) {
        count = input.bus->receive(frames);
        for (const can::Frame& frame : std::span{frames}.first(count)) input.tap->copy(frame);
    }
    return copied;
}

std::uint64_t copy_until(Time end, const std::vector<Input>& inputs, Console& console) {
    constexpr int longest_wait_ms = 20;
    std::uint64_t frames = 0;
    std::vector<pollfd> waits;
    for (bool is_last = false; !is_last;) {
        waits.clear();
        for (const Input& input : inputs) waits.push_back({input.bus->descriptor(), POLLIN, 0});
        ::poll(waits.data(), waits.size(), longest_wait_ms);
        is_last = stopping || monotonic_now() >= end;
        for (const Input& input : inputs) frames += copy_frames(input);
        console.show_progress(frames, std::nullopt);
    }
    return frames;
}

Result<void> check_nothing_lost(const Input& input) {
    if (const std::uint64_t lost = input.bus->overflows(); lost > 0) {
        return Error{
            fmt::format("{} frames of '{}' are missing, since they were not read in time", lost, input.interface),
            "raise the recorder's priority with `chrt --fifo 10`, or raise net.core.rmem_max"};
    }
    if (input.bus->errors() == 0) return {};
    return Error{fmt::format("'{}' went down or away during the recording, which may have a gap", input.interface),
                 "`dmesg` may say why"};
}

}  // namespace

Result<void> record(const RecordOptions& options, Console& console) {
    const Clock clock;
    const auto created =
        can::LogRecorder::create(clock, options.log, {}, OldFile::is_set_aside, [](const Error&) { stopping = true; });
    EXECUTOR_TRY(created);
    can::LogRecorder& recorder = **created;
    std::vector<Input> inputs;
    for (const std::string& interface : options.interfaces) {
        auto bus = open_bus(interface, "--interface NAME");
        EXECUTOR_TRY(bus);
        inputs.push_back({interface, std::move(*bus), recorder.tap(interface, can::LogRecorder::Direction::received)});
    }
    // On a thread of its own, so that a slow disk does not keep the buses waiting.
    const auto writing = rt::Loop::create("record");
    EXECUTOR_TRY(writing);
    stop_at_signals();
    const auto notes = recorder.open_files();
    EXECUTOR_TRY(notes);
    for (const std::string& note : *notes) console.say(note);
    const Time start = clock.now();
    recorder.start({start, Time{std::chrono::system_clock::now().time_since_epoch()}});
    (*writing)->start(recorder);

    console.say(fmt::format("recording to '{}'; Ctrl-C stops it", options.log));
    const std::uint64_t frames = copy_until(options.duration ? start + *options.duration : never, inputs, console);
    (*writing)->stop();
    EXECUTOR_TRY(recorder.finish());
    for (const std::string& warning : recorder.warnings()) console.warn(warning);
    console.say(fmt::format("recorded {} frames", frames));
    for (const Input& input : inputs) EXECUTOR_TRY(check_nothing_lost(input));
    return {};
}

}  // namespace executor::ctl
