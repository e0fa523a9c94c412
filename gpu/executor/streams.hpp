#pragma once

#include <cstdint>
#include <exception>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "gpu/executor/stream.hpp"
#include "gpu/memory/allocator.hpp"

namespace executor::gpu {

/// The streams of one executor, by their ids: what is admitted to them, and waiting for them.
/// Threads: any, but destroy it on no stream's. Realtime: unsafe.
class Streams final : public IProgress {
public:
    static constexpr int most = 256;

    Streams(IDevice& device, Ledger& ledger) noexcept : device_{device}, ledger_{ledger} {}
    /// Waits for the jobs that are left.
    ~Streams() override;

    /// Without `id`, it gets one that no other stream of the process has.
    [[nodiscard]] Result<int> create(int priority, std::optional<int> id = std::nullopt);
    Result<void> destroy(int id);

    /// Runs or queues a job. Returns why it was refused or has failed, or null. The future is set either way.
    std::exception_ptr submit(const StreamRequest& request);
    /// Of the job that the calling thread is running.
    [[nodiscard]] IStream& current() const noexcept { return Stream::of_this_thread(ledger_)->native(); }

    /// Waits for the jobs so far, of one stream or of all.
    Result<void> wait(std::optional<int> id);
    /// Admits no more, and discards the jobs that have not begun unless `finish_queued`. It does not wait.
    void close(bool finish_queued);

    /// Under the ledger's lock.
    [[nodiscard]] std::size_t active_kernels() const noexcept;

    [[nodiscard]] std::optional<std::uint64_t> fence() const noexcept override;
    [[nodiscard]] std::uint64_t horizon() const override;

private:
    [[nodiscard]] std::shared_ptr<Stream> find(int id) const;
    [[nodiscard]] ExecutorErrorCode check(const StreamRequest& request, const Stream* stream,
                                          bool nested) const noexcept;
    [[nodiscard]] Error explain(ExecutorErrorCode code, const StreamRequest& request) const;
    void remove_spent(std::vector<std::shared_ptr<Stream>>& gone);
    [[nodiscard]] Error unknown(int id) const;

    IDevice& device_;
    Ledger& ledger_;
    std::map<int, std::shared_ptr<Stream>> streams_;  // under the ledger's lock; closed ones stay until they are idle
};

}  // namespace executor::gpu
