#pragma once

#include <memory>
#include <span>

#include <executor/gpu/stage.hpp>
#include <executor/runtime/detail/construct.hpp>

/// The members of a stage's generated Tester, which runs its kernels on the calling thread.
/// Threads: one. Realtime: unsafe.
namespace executor::gpu {
namespace detail {

/// Records a stage with the host backend, and plays it with no queue.
class StageBench {
public:
    explicit StageBench(std::size_t pool_size);
    ~StageBench();

    [[nodiscard]] Setup& setup() noexcept;
    void record(IStageCode& code);
    void run(std::span<void* const> ports);

private:
    struct Parts;
    std::unique_ptr<Parts> parts_;
};

}  // namespace detail

/// A port's sample. It is all zeros at first.
template <class T>
class TestPort {
public:
    void set(const T& value) noexcept { *value_ = value; }
    T& operator*() const noexcept { return *value_; }
    T* operator->() const noexcept { return value_.get(); }
    /// As for a task's output.
    [[nodiscard]] const T* written() const noexcept { return value_.get(); }

private:
    std::unique_ptr<T> value_ = std::make_unique<T>();
};

/// The base of a stage's Tester.
template <class Class, class Parameters, class Ports>
class StageTester : detail::IStageCode {
public:
    StageTester(const Parameters& initial, const Ports& ports, std::size_t pool_size)
        : parameters{initial},
          initial_{initial},
          ports_{ports},
          bench_{pool_size},
          object_(runtime::detail::construct<Class>(initial_, bench_.setup())) {
        bench_.record(*this);
    }

    [[nodiscard]] Class& object() noexcept { return object_; }

    Parameters parameters;  ///< of which the `live` ones reach the kernels

protected:
    void run_with(std::initializer_list<void*> samples) { bench_.run(samples); }

private:
    void record(Recorder& recorder) final { object_.record(recorder, ports_); }

    Parameters initial_;
    Ports ports_;
    detail::StageBench bench_;
    Class object_;
};

}  // namespace executor::gpu
