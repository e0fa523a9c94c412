#include <fmt/core.h>

#include <stdexcept>

#include <executor/gpu/stage.hpp>

#include "gpu/copy_kernels.h"
#include "gpu/memory/memory_pool.hpp"

namespace executor::gpu {

std::uint64_t Setup::allocate(std::size_t count, std::size_t size) {
    const auto address = pool_->reserve(count, size);
    if (!address) throw std::length_error{address.error().message + "; " + address.error().hint};
    return *address;
}

std::uint64_t Setup::upload(std::span<const std::byte> bytes, std::size_t element_size) {
    if (bytes.empty() || bytes.size() % element_size != 0) {
        throw std::length_error{
            fmt::format("a constant of {} bytes is not one or more elements of {}", bytes.size(), element_size)};
    }
    const std::uint64_t address = allocate(bytes.size(), 1);
    upload_(address, bytes);
    return address;
}

std::uint64_t Recorder::fix(std::int8_t port, std::size_t size, bool is_input) {
    if (setup_->backend() == GpuBackend::OPENCL)
        throw std::logic_error{"OpenCL has no fixed addresses; call fixed() only where Setup::backend() is another"};
    const Buffer<std::uint8_t> place = setup_->scratch<std::uint8_t>(size);
    const Port<std::uint8_t> sample{port};
    const Extent extent{static_cast<std::uint32_t>((size + 15) / 16)};
    if (is_input) {
        launch(kernels::executor_copy_port, extent, place, sample, size);
    } else {
        Recorder{*setup_, last_steps_, pass_}.launch(kernels::executor_copy_port, extent, sample, place, size);
    }
    return place.address_;
}

void Recorder::end_stage() {
    std::ranges::move(last_steps_, std::back_inserter(*steps_));
    last_steps_.clear();
}

}  // namespace executor::gpu
