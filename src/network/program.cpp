#include "src/network/program.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "src/core/memory.hpp"

namespace executor::network {
namespace {

/// The length of each part, and then the memory's.
using Header = std::array<std::uint64_t, 8>;

template <class Self, class Visit>
void for_each_part(Self& program, const Visit& visit) {
    visit(program.steps);
    visit(program.instructions);
    visit(program.fills);
    visit(program.half_weights);
    visit(program.weights);
    visit(program.cuda_image);
}

}  // namespace

Program Program::in(std::span<const std::byte> bytes) noexcept {
    Header header{};
    std::memcpy(header.data(), bytes.data(), sizeof header);
    const std::byte* next = bytes.data() + sizeof header;
    const std::uint64_t* length = header.data();
    Program program;
    for_each_part(program, [&]<class T>(std::span<const T>& part) {
        part = {reinterpret_cast<const T*>(next), *length++};
        next += round_up(part.size_bytes(), cache_line);
    });
    program.memory = *length;
    return program;
}

std::string Program::bytes() const {
    Header header{};
    std::uint64_t* length = header.data();
    std::string bytes(sizeof header, '\0');
    for_each_part(*this, [&](const auto& part) {
        *length++ = part.size();
        if (!part.empty()) bytes.append(reinterpret_cast<const char*>(part.data()), part.size_bytes());
        bytes.resize(round_up(bytes.size(), cache_line));
    });
    *length = memory;
    std::memcpy(bytes.data(), header.data(), sizeof header);
    return bytes;
}

void Program::prepare_memory(float* start) const noexcept {
    std::fill_n(start, memory, 0.0F);
    for (const Fill& fill : fills) std::fill_n(start + fill.offset, fill.count, fill.value);
}

}  // namespace executor::network
