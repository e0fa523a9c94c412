#pragma once

#include <span>

#include <executor/core/time.hpp>
#include <executor/gpu/backend.hpp>

#include "gpu/device.hpp"
#include "tools/network/onnx_file.hpp"

/// Runs a network outside a system. Everything here throws Refusal. Threads: one.
namespace executor::network {

struct Way {
    gpu::GpuBackend backend = gpu::GpuBackend::HOST;  ///< the host is the calling thread
    gpu::Dispatch dispatch = gpu::Dispatch::armed;
    bool halves_weights = false;
    int lanes = 0;                             ///< of the host's vectors; zero: the most that it has
    std::string cuda_architecture = "native";  ///< for nvcc's -arch; none: a portable kernel for each step
};

/// A network with all its inputs in one port, in their order, and all its outputs in another.
class Loaded {
public:
    Loaded(const Network& network, const Way& way);
    ~Loaded();

    /// Returns the time from the inputs on the host to the outputs on the host.
    Duration run();

    std::span<float> inputs;
    std::span<const float> outputs;
    std::string device;
    std::string caveat;  ///< what is unusual about how it runs there

private:
    struct Parts;
    std::unique_ptr<Parts> parts_;
};

/// How far outputs are from what was expected.
struct Deviation {
    /// Within 1e-3 of each number and 1e-5 of the largest of its tensor or of 1; with halved weights, 1e-2 of that.
    void add(const std::string& name, std::span<const float> got, std::span<const float> expected, bool halves_weights);

    double largest_error = 0;
    std::string mismatch{};  ///< the first; empty if there is none
};

struct Trial {
    std::unique_ptr<Network> network;  ///< as the last data set shaped it
    std::size_t data_sets = 0;
    Deviation deviation{};
    std::string device{};
    std::string caveat{};
    std::vector<Duration> times{};  ///< sorted
};

/// Runs each test_data_set_* of `folder`, and then `samples` more, one a millisecond.
[[nodiscard]] Trial try_network(const OnnxFile& file, const std::filesystem::path& folder, const Way& way,
                                std::size_t samples);

/// With the two ports of a Loaded.
[[nodiscard]] Compiled compile_alone(const Network& network, bool halves_weights);

}  // namespace executor::network
