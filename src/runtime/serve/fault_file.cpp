#include "src/runtime/serve/fault_file.hpp"

#include "src/runtime/store/state_folder.hpp"

namespace executor::runtime {

using Storage = can::IEcu::Storage;

FaultFile::FaultFile(Parts& parts, IWaker& stored) : parts_{parts}, stored_{stored} {
    constexpr std::uint64_t layout = 1;  // the version of the records' format
    const auto folder = state_folder_of(parts.options);
    if (folder) file_.emplace(folder->path / "diagnostics.faults", layout);
    if (!folder || !folder->is_written) return;
    Worker& worker = parts.dataflow->add_helper("faults");
    worker.add(*this);
    writer_ = &worker.waker;
}

std::optional<std::string> FaultFile::load() {
    auto loaded = file_ ? file_->load() : std::optional<std::string>{};
    if (!loaded)
        parts_.notify("warning: the fault memory starts empty: " + loaded.error().message + "; the file is kept");
    was_loaded_ = loaded && *loaded;
    return loaded ? std::move(*loaded) : std::nullopt;
}

void FaultFile::offer(std::string value, bool is_urgent) {
    const std::lock_guard lock{mutex_};
    if (writer_ == nullptr || value == value_) return;
    value_ = std::move(value);
    state_ = Storage::pending;
    if (is_urgent) is_urgent_.store(true, std::memory_order_release);
    writer_->wake();
}

Storage FaultFile::state() const {
    const std::lock_guard lock{mutex_};
    return state_;
}

Result<void> FaultFile::write() {
    std::unique_lock lock{mutex_};
    const std::string value = value_;
    lock.unlock();
    const Result<bool> stored = file_->store(value);
    stored ? writes_.add(*stored ? 1 : 0) : failures_.add();
    lock.lock();
    if (value == value_) state_ = stored ? Storage::done : Storage::failed;
    EXECUTOR_TRY(stored);
    return {};
}

Time FaultFile::step() noexcept {
    if (is_urgent_.exchange(false, std::memory_order_acquire)) rests_until_ = {};
    if (state() != Storage::done && parts_.clock.now() >= rests_until_) {
        if (const Result<void> written = write(); !written && failures_.value() == 1)
            parts_.notify("warning: the fault memory is not stored: " + written.error().message);
        rests_until_ = parts_.clock.now() + std::chrono::seconds{1};
        stored_.wake();
    }
    return state() != Storage::done ? rests_until_ : never;
}

Result<void> FaultFile::finish() {
    const Result<void> written = state() != Storage::done ? write() : Result<void>{};
    return written ? written : Error{written.error().message, state_folder_hint};
}

void FaultFile::fill(Stats& stats) const {
    if (file_) stats.stores.push_back({"diagnostics.faults", was_loaded_, writes_.value(), failures_.value()});
}

}  // namespace executor::runtime
