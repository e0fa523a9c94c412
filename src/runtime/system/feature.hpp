#pragma once

#include <memory>

#include "src/runtime/stats.hpp"

namespace executor::runtime {

struct Parts;

/// What a system has only if its file names it. Threads: the one that runs the system, unless noted. Realtime: unsafe.
class IFeature {
public:
    virtual ~IFeature() = default;

    /// Just before the workers run.
    virtual void start(Time /*now*/) {}
    /// Once they have stopped.
    virtual Result<void> finish() { return {}; }
    /// Threads: any.
    virtual void fill(Stats& stats) const = 0;
};

struct detail::Feature {
    /// Called before the workers get their threads, so it can add one.
    Result<std::unique_ptr<IFeature>> (*create)(Parts& parts);
};

/// For one whose constructor cannot fail.
template <class Class>
Result<std::unique_ptr<IFeature>> create_feature(Parts& parts) {
    return std::unique_ptr<IFeature>{std::make_unique<Class>(parts)};
}

}  // namespace executor::runtime
