#pragma once

#include <exception>
#include <functional>
#include <future>
#include <memory>
#include <tuple>
#include <type_traits>
#include <utility>

#include <executor/core/detail/box.hpp>

/// A user's callable on its way to another thread.
namespace executor::detail {

class IJobObserver {
public:
    virtual ~IJobObserver() = default;
    /// Notes a run, with its exception or null. It comes before the future is ready, so that whoever waited for that
    /// finds the counters up to date.
    virtual void settle(const std::exception_ptr& failure) noexcept = 0;
};

class IJob {
public:
    virtual ~IJob() = default;
    virtual void run(IJobObserver& observer) noexcept = 0;
    /// In place of run().
    virtual void abandon(const std::exception_ptr& /*reason*/) noexcept {}
};

using Job = Box<IJob>;

/// A job with no future. It may run more than once.
template <class Function>
class PlainJob final : public IJob {
public:
    explicit PlainJob(Function function) : function_(std::move(function)) {}
    void run(IJobObserver& observer) noexcept override {
        std::exception_ptr failure;
        try {
            static_cast<void>(function_());
        } catch (...) {
            failure = std::current_exception();
        }
        observer.settle(failure);
    }

private:
    Function function_;
};

template <class Function>
Job plain_job(Function&& function) {
    return Job{std::in_place_type<PlainJob<std::decay_t<Function>>>, std::forward<Function>(function)};
}

template <class Function, class Value>
class PromisedJob final : public IJob {
public:
    PromisedJob(Function function, std::promise<Value> promise)
        : promise_(std::move(promise)), function_(std::move(function)) {}

    void run(IJobObserver& observer) noexcept override {
        bool settled = false;
        const auto succeed = [&](auto&&... value) {
            observer.settle(nullptr);
            settled = true;
            promise_.set_value(std::forward<decltype(value)>(value)...);
        };
        std::exception_ptr failure;
        try {
            if constexpr (std::is_void_v<Value>) {
                function_();
                succeed();
            } else {
                succeed(function_());
            }
        } catch (...) {
            failure = std::current_exception();
        }
        if (!failure) return;
        if (!settled) observer.settle(failure);
        promise_.set_exception(std::move(failure));
    }
    void abandon(const std::exception_ptr& reason) noexcept override { promise_.set_exception(reason); }

private:
    std::promise<Value> promise_;
    Function function_;
};

/// Calls a function once, with copies of its arguments: moved in, as std::thread does, or else as std::bind does.
template <class Function, class... Arguments>
class Call {
public:
    template <class... Parts>
    explicit Call(std::in_place_t /*tag*/, Parts&&... parts) : parts_(std::forward<Parts>(parts)...) {}
    decltype(auto) operator()() {
        return std::apply([](auto&... parts) -> decltype(auto) { return Call::invoke(parts...); }, parts_);
    }

private:
    static decltype(auto) invoke(Function& function, Arguments&... arguments) {
        if constexpr (std::is_invocable_v<Function, Arguments...>) {
            return std::invoke(std::move(function), std::move(arguments)...);
        } else {
            return std::invoke(function, arguments...);
        }
    }

    std::tuple<Function, Arguments...> parts_;
};

/// Makes the job of a call, gives it to `send`, and returns its future.
template <class Send, class Function, class... Arguments>
auto promise_to(const Send& send, Function&& function, Arguments&&... arguments) {
    using Bound = Call<std::decay_t<Function>, std::decay_t<Arguments>...>;
    using Value = std::invoke_result_t<Bound&>;
    std::promise<Value> promise;
    std::future<Value> future = promise.get_future();
    Job job{std::in_place_type<PromisedJob<Bound, Value>>,
            Bound(std::in_place, std::forward<Function>(function), std::forward<Arguments>(arguments)...),
            std::move(promise)};
    send(job);
    return future;
}

}  // namespace executor::detail
