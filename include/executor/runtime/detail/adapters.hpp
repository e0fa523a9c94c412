#pragma once

#include <memory>

#include <executor/runtime/detail/config.hpp>
#include <executor/runtime/detail/construct.hpp>
#include <executor/runtime/detail/network.hpp>

/// Joins a user's class to the runtime. `Wiring` is generated for each task: the Class, parameters(Values), and
/// io(Cells, Parameters) or ports().
namespace executor::runtime::detail {

template <class Wiring, class Class = typename Wiring::Class>
class TaskAdapter final : public ITaskCode {
public:
    explicit TaskAdapter(Values values)
        : parameters_{Wiring::parameters(values)}, object_(construct<Class>(parameters_)) {}

    void run(const Cells& cells) override { call(object_, cells, parameters_); }

    /// The start of the object, and of its code.
    void warm_up() const noexcept override {
        for (std::size_t offset = 0; offset < 1024; offset += 64) {
            if (offset < sizeof object_) __builtin_prefetch(reinterpret_cast<const char*>(&object_) + offset);
            __builtin_prefetch(reinterpret_cast<const char*>(&call) + offset, 0, 2);
        }
    }

private:
    using Parameters = decltype(Wiring::parameters({}));

    [[gnu::noinline]] static void call(Class& object, const Cells& cells, const Parameters& parameters) {
        auto io = Wiring::io(cells, parameters);
        object.run(io);
    }

    Parameters parameters_;
    Class object_;
};

template <class Wiring, class Class = typename Wiring::Class>
class StageAdapter final : public gpu::detail::IStageCode {
public:
    StageAdapter(gpu::Setup& setup, Values values)
        : parameters_{Wiring::parameters(values)}, object_(construct<Class>(parameters_, setup)) {}

    void record(gpu::Recorder& recorder) override {
        auto ports = Wiring::ports();
        object_.record(recorder, ports);
        gpu::detail::Access::end_stage(recorder);
    }

private:
    decltype(Wiring::parameters({})) parameters_;
    Class object_;
};

template <class Wiring, class Class = typename Wiring::Class>
std::unique_ptr<ITaskCode> make_task(Values values) {
    return std::make_unique<TaskAdapter<Wiring, Class>>(values);
}

template <class Wiring, class Class = typename Wiring::Class>
std::unique_ptr<gpu::detail::IStageCode> make_stage(gpu::Setup& setup, Values values) {
    return std::make_unique<StageAdapter<Wiring, Class>>(setup, values);
}

/// Whether the count that a bounded list starts with is within its capacity.
inline bool list_fits(const std::byte* list, std::size_t capacity) noexcept {
    std::uint32_t count = 0;
    std::memcpy(&count, list, sizeof count);
    return count <= capacity;
}

}  // namespace executor::runtime::detail
