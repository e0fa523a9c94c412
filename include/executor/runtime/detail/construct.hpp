#pragma once

#include <type_traits>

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

}  // namespace executor::runtime::detail
