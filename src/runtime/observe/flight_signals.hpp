#pragma once

/// The signals that ask for a flight recording: SIGUSR1, and those of a crash. Realtime: unsafe.
namespace executor::runtime {

/// With `crashes`, a thread that crashes waits a short while for the recording. Threads: the main one.
void catch_flight_signals(bool crashes);
/// The signal that has come since the last call, or 0. Threads: the recorder's.
[[nodiscard]] int take_flight_signal() noexcept;
/// Lets a crash go on. Threads: the recorder's.
void answer_flight_signal(int signal) noexcept;

}  // namespace executor::runtime
