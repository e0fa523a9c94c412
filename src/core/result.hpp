#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <variant>

namespace executor {

/// A set-up failure: what failed and why, and what to do about it. Realtime paths count instead.
struct Error {
    std::string message;
    std::string hint{};

    /// The text for a terminal, ending in a newline.
    [[nodiscard]] std::string report() const {
        return "error: " + message + "\n" + (hint.empty() ? "" : "hint: " + hint + "\n");
    }
};

[[nodiscard]] inline std::string errno_text(int code) { return std::generic_category().message(code); }

/// A value or an Error. Threads: one at a time. Realtime: unsafe (errors allocate).
template <class T>
class [[nodiscard]] Result {
public:
    template <class U, std::enable_if_t<std::is_convertible_v<U&&, T>, int> = 0>
    Result(U&& value) : state_{std::in_place_index<0>, std::forward<U>(value)} {}
    Result(Error error) : state_{std::in_place_index<1>, std::move(error)} {}

    explicit operator bool() const noexcept { return state_.index() == 0; }
    T& operator*() { return std::get<0>(state_); }
    const T& operator*() const { return std::get<0>(state_); }
    T* operator->() { return &**this; }
    const T* operator->() const { return &**this; }
    [[nodiscard]] const Error& error() const { return std::get<1>(state_); }

private:
    std::variant<T, Error> state_;
};

template <>
class [[nodiscard]] Result<void> {
public:
    Result() = default;
    Result(Error error) : error_{std::move(error)} {}

    explicit operator bool() const noexcept { return !error_; }
    [[nodiscard]] const Error& error() const { return error_.value(); }

private:
    std::optional<Error> error_;
};

}  // namespace executor

/// Returns the error of a Result from the enclosing function.
#define EXECUTOR_TRY(...)                                                       \
    do {                                                                        \
        if (const auto& tried_ = (__VA_ARGS__); !tried_) return tried_.error(); \
    } while (false)
