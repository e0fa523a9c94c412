#pragma once

#include <exception>
#include <functional>
#include <stdexcept>
#include <string>

/// How the run-time API says that something failed. Realtime: unsafe, since messages allocate.
namespace executor {

enum class ExecutorErrorCode {
    Ok,
    InvalidArgument,
    EmptyName,
    DuplicateName,
    NotFound,
    InvalidDevice,
    InvalidQueueSize,
    InvalidStreamCount,
    InvalidStream,
    BackendUnavailable,
    AlreadyRunning,
    PriorityRefused,
    AffinityRefused,
    StartFailed,  ///< the system had no thread or memory to give
    QueueFull,
    Stopped,
    TimedOut,
    DeviceError,
};

struct ExecutorResult {
    bool ok = true;
    ExecutorErrorCode error_code = ExecutorErrorCode::Ok;
    std::string message{};  ///< the cause, and the remedy where there is one

    explicit operator bool() const noexcept { return ok; }
};

/// What the library itself throws, or puts into a future.
class ExecutorError : public std::runtime_error {
public:
    ExecutorError(ExecutorErrorCode code, const std::string& message) : std::runtime_error{message}, code_{code} {}
    [[nodiscard]] ExecutorErrorCode code() const noexcept { return code_; }

private:
    ExecutorErrorCode code_;
};

enum class FailureKind {
    TaskException,   ///< from a pool task, a realtime cycle or a pushed task
    SubmitRejected,  ///< a full queue, a stopped executor or a bad argument
    TaskTimeout,     ///< a task expired in the queue, or is running for too long
    GpuFailure,      ///< a failed job, copy or allocation, or a bad free
};

struct ExecutorFailureEvent {
    FailureKind kind = FailureKind::TaskException;
    std::string executor_name{};
    std::string message{};
    std::exception_ptr exception{};
};

/// Called on the ordinary thread that met the failure, before the future is ready, and perhaps on several at once.
/// What it throws is ignored, and failures that it causes itself are not reported to it.
using FailureCallback = std::function<void(const ExecutorFailureEvent&)>;

}  // namespace executor
