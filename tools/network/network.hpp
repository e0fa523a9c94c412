#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <numeric>
#include <string>
#include <vector>

#include "src/core/result.hpp"

/// From an ONNX file to the program that src/network runs. A build without ONNX has this header too, and refuses.
/// Threads: any. Realtime: unsafe.
namespace executor::network {

using Shape = std::vector<std::int64_t>;

[[nodiscard]] inline std::int64_t count_of(const Shape& shape) {
    return std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies{});
}

/// One of a network's inputs or outputs.
struct Terminal {
    std::string name;
    Shape shape;
};

/// Where such a tensor is while the network runs, in numbers from the start of a port's sample.
struct Binding {
    std::size_t port = 0;
    std::size_t offset = 0;
    bool is_state = false;  ///< an output then becomes the input with its offset
};

/// By the index of the output, which may have several.
using OutputBindings = std::vector<std::pair<std::size_t, Binding>>;

/// The most steps that one CUDA kernel takes.
inline constexpr std::size_t most_team_steps = 256;

struct Flow;

struct Compiled {
    std::string program;
    std::size_t steps = 0;
    std::uint64_t weights = 0;     ///< numbers
    std::uint64_t memory = 0;      ///< bytes, between the steps
    std::uint64_t operations = 0;  ///< for one sample; a multiplication with its addition is one, and so is a copy
    std::shared_ptr<const Flow> flow{};  ///< what its CUDA kernel is made from; null if it has too many steps
};

struct CudaBuild {
    std::vector<std::string> nvcc;  ///< the command, with the architectures
    unsigned most_sms = 0;          ///< zero: any
    std::filesystem::path cache{};  ///< a folder that keeps what was compiled; or none
};

/// Of one kernel for all its steps; empty if it is too large for one.
[[nodiscard]] std::string cuda_source(const Compiled& compiled, unsigned most_sms);
/// Its program, with that kernel in it if there is one.
[[nodiscard]] Result<std::string> with_cuda_kernel(const Compiled& compiled, const CudaBuild& build);

class Network {
public:
    virtual ~Network() = default;

    /// There is a binding for each input. An output with none is not computed.
    [[nodiscard]] virtual Result<Compiled> compile(const std::vector<Binding>& of_inputs,
                                                   const OutputBindings& of_outputs, bool halves_weights) const = 0;

    std::vector<Terminal> inputs;
    std::vector<Terminal> outputs;
    std::vector<std::filesystem::path> files;  ///< with its external weights
    std::map<std::string, std::size_t> operators;
    std::int64_t opset = 0;
};

/// The sizes of symbolic axes, by their names.
using Dimensions = std::map<std::string, std::int64_t>;

[[nodiscard]] Result<std::unique_ptr<Network>> read_network(const std::filesystem::path& path,
                                                            const Dimensions& dimensions);

/// The flags of `executor-gen network`.
struct Inquiry {
    std::string file;
    std::string data_sets{};
    std::string backend = "host";
    std::string dispatch = "armed";
    std::string weights = "fp32";
    std::vector<std::string> dimensions{};
    std::size_t samples = 300;
    bool json = false;
};

/// Prints the answer, and returns the exit status.
[[nodiscard]] int answer(const Inquiry& inquiry);

/// src/network/steps.h, for OpenCL.
[[nodiscard]] std::string steps_source();

}  // namespace executor::network
