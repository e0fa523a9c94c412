#pragma once

#include <exception>
#include <string>
#include <utility>

#include <executor/core/errors.hpp>

#include "src/core/result.hpp"

/// From the library's own errors to those of the run-time API. Threads: any. Realtime: unsafe.
namespace executor {

[[nodiscard]] inline ExecutorResult refusal(ExecutorErrorCode code, const Error& error) {
    return {false, code, error.hint.empty() ? error.message : error.message + "; " + error.hint};
}

[[nodiscard]] inline std::exception_ptr exception_of(const ExecutorResult& result) {
    return std::make_exception_ptr(ExecutorError{result.error_code, result.message});
}

[[nodiscard]] inline std::exception_ptr exception_of(ExecutorErrorCode code, const Error& error) {
    return exception_of(refusal(code, error));
}

[[noreturn]] inline void fail(ExecutorErrorCode code, const Error& error) {
    throw ExecutorError{code, refusal(code, error).message};
}

[[nodiscard]] inline std::string message_of(const std::exception_ptr& failure) {
    try {
        std::rethrow_exception(failure);
    } catch (const std::exception& error) {
        return error.what();
    } catch (...) {
        return "an unknown exception";
    }
}

}  // namespace executor
