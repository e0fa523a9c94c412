#pragma once

#include <mutex>

#include "can/service/ecu.hpp"
#include "src/runtime/store/stored_value.hpp"
#include "src/runtime/system/parts.hpp"

namespace executor::runtime {

/// Writes the fault memory from a thread of its own, so that a slow disk delays no response.
/// Threads: any ordinary one, unless noted. Realtime: unsafe.
class FaultFile final : public IRunnable {
public:
    /// `stored` is woken after each write. Threads: set-up.
    FaultFile(Parts& parts, IWaker& stored);

    /// Nothing if there is none, or the user has been told why it cannot be read. Threads: set-up.
    [[nodiscard]] std::optional<std::string> load();
    /// It is written at once, or unless it is urgent a second after the last time.
    void offer(std::string value, bool is_urgent);
    [[nodiscard]] can::IEcu::Storage state() const;

    Time step() noexcept override;
    /// Once its thread has stopped.
    Result<void> finish();
    void fill(Stats& stats) const;

private:
    Result<void> write();

    Parts& parts_;
    std::optional<StoredValue> file_;
    IWaker& stored_;
    IWaker* writer_ = nullptr;  // none in a replay
    bool was_loaded_ = false;
    Time rests_until_{};
    std::atomic<bool> is_urgent_{false};
    mutable std::mutex mutex_;
    std::string value_;
    can::IEcu::Storage state_ = can::IEcu::Storage::done;
    monitor::Counter writes_;
    monitor::Counter failures_;
};

}  // namespace executor::runtime
