#pragma once

#include <memory>
#include <type_traits>

#include <executor/runtime/detail/config.hpp>

/// Joins a user's class to the runtime. `Wiring` is generated for each task: the Class, parameters(Values), and
/// io(Cells) or ports().
namespace executor::runtime::detail {

/// The parameters are optional in the constructor. They outlive the object.
template <class Class, class Parameters, class... Leading>
Class construct(const Parameters& parameters, Leading&... leading) {
    // An aggregate would take the parameters as its first member.
    if constexpr (std::is_aggregate_v<Class>) {
        return Class{};
    } else if constexpr (std::is_constructible_v<Class, Leading&..., const Parameters&>) {
        return Class(leading..., parameters);
    } else if constexpr (std::is_constructible_v<Class, Leading&..., Parameters&>) {
        static_assert(!sizeof(Class*), "a task's constructor takes its Parameters by const reference");
    } else if constexpr (std::is_constructible_v<Class, Leading&...>) {
        return Class(leading...);
    } else {
        static_assert(std::is_default_constructible_v<Class>,
                      "a task's constructor takes nothing or its Parameters; a GPU stage's takes gpu::Setup& first");
        return Class();
    }
}

template <class Wiring, class Class = typename Wiring::Class>
class TaskAdapter final : public ITaskCode {
public:
    explicit TaskAdapter(Values values)
        : parameters_{Wiring::parameters(values)}, object_(construct<Class>(parameters_)) {}

    void run(const Cells& cells) override { call(object_, cells); }

    /// The start of the object, and of its code.
    void warm_up() const noexcept override {
        for (std::size_t offset = 0; offset < 1024; offset += 64) {
            if (offset < sizeof object_) __builtin_prefetch(reinterpret_cast<const char*>(&object_) + offset);
            __builtin_prefetch(reinterpret_cast<const char*>(&call) + offset, 0, 2);
        }
    }

private:
    [[gnu::noinline]] static void call(Class& object, const Cells& cells) {
        auto io = Wiring::io(cells);
        object.run(io);
    }

    decltype(Wiring::parameters({})) parameters_;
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

}  // namespace executor::runtime::detail
