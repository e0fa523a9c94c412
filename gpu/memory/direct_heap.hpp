#pragma once

#include <functional>
#include <map>
#include <utility>

#include "gpu/memory/heap.hpp"

namespace executor::gpu {

/// Takes each block from a driver or another allocator, and gives back what is left when it goes.
class DirectHeap final : public IHeap {
public:
    using Take = std::function<Result<void*>(std::size_t)>;
    using Give = std::function<void(void*)>;

    DirectHeap(Take take, Give give) : take_{std::move(take)}, give_{std::move(give)} {}
    DirectHeap(const DirectHeap&) = delete;
    DirectHeap& operator=(const DirectHeap&) = delete;
    ~DirectHeap() override {
        for (const auto& block : blocks_) give_(pointer_to(block.first));
    }

    [[nodiscard]] bool is_pool() const noexcept override { return false; }

    Result<Block> allocate(std::size_t bytes) override {
        const auto memory = take_(bytes);
        EXECUTOR_TRY(memory);
        blocks_[address_of(*memory)] = {bytes, true};
        return Block{address_of(*memory), bytes};
    }

    std::size_t retire(std::uint64_t address) noexcept override {
        const auto found = blocks_.find(address);
        return found != blocks_.end() && std::exchange(found->second.in_use, false) ? found->second.size : 0;
    }

    void release(std::uint64_t address) override {
        blocks_.erase(address);
        give_(pointer_to(address));
    }

    [[nodiscard]] std::optional<Block> find(std::uint64_t address) const noexcept override {
        const auto* block = holder_of(address);
        if (block == nullptr || !block->second.in_use) return std::nullopt;
        return Block{block->first, block->second.size};
    }

    [[nodiscard]] bool covers(std::uint64_t address) const noexcept override { return holder_of(address) != nullptr; }

private:
    struct State {
        std::size_t size;
        bool in_use;
    };

    [[nodiscard]] const std::pair<const std::uint64_t, State>* holder_of(std::uint64_t address) const noexcept {
        auto block = blocks_.upper_bound(address);
        if (block == blocks_.begin()) return nullptr;
        --block;
        return address - block->first < block->second.size ? &*block : nullptr;
    }

    Take take_;
    Give give_;
    std::map<std::uint64_t, State> blocks_;
};

}  // namespace executor::gpu
