#include <algorithm>
#include <map>
#include <random>

#include "gpu/memory/memory_pool.hpp"
#include "tests/api/gpu.hpp"

namespace executor::test {
namespace {

/// The pool beside a plain list of its blocks.
class PoolModel {
public:
    static constexpr std::uint64_t base = 1U << 30U;
    static constexpr std::size_t size = 1000 * 256;

    void allocate(std::size_t bytes) {
        const auto block = pool.allocate(bytes);
        ASSERT_EQ(static_cast<bool>(block), largest_gap() >= bytes);
        if (!block) return;
        ASSERT_EQ(block->address % 256, 0U);
        ASSERT_EQ(block->size, (bytes + 255) / 256 * 256);
        ASSERT_TRUE(blocks.emplace(block->address, block->size).second);
        ASSERT_LE(largest_gap(), size);  // an overlap would make a gap negative
        ASSERT_EQ(pool.find(block->address + bytes - 1).value().address, block->address);
    }

    void free(std::size_t index) {
        const auto [address, bytes] = *std::next(blocks.begin(), static_cast<std::ptrdiff_t>(index));
        ASSERT_EQ(pool.retire(address + 1), 0U);
        ASSERT_EQ(pool.retire(address), bytes);
        ASSERT_EQ(pool.retire(address), 0U);
        ASSERT_FALSE(pool.find(address + bytes - 1));
        pool.release(address);
        blocks.erase(address);
    }

    [[nodiscard]] std::size_t largest_gap() const {
        std::size_t largest = 0;
        std::uint64_t end = base;
        for (const auto& [address, bytes] : blocks)
            largest = std::max(largest, address - std::exchange(end, address + bytes));
        return std::max(largest, base + size - end);
    }

    gpu::detail::MemoryPool pool{base, size + 100};
    std::map<std::uint64_t, std::size_t> blocks;
};

TEST(MemoryPool, GivesABlockExactlyWhenOneFitsAndMergesAllInTheEnd) {
    PoolModel model;
    std::mt19937 random{7};
    for (int step = 0; step < 20'000 && !HasFatalFailure(); ++step) {
        if (model.blocks.empty() || random() % 5 < 3) {
            model.allocate(1 + random() % (256U << (random() % 9)));
        } else {
            model.free(random() % model.blocks.size());
        }
    }
    while (!model.blocks.empty() && !HasFatalFailure()) model.free(random() % model.blocks.size());
    EXPECT_EQ(model.pool.used(), 0U);
    model.allocate(PoolModel::size + 1);
    model.allocate(SIZE_MAX);
    model.allocate(PoolModel::size);
}

class GpuMemory : public GpuTest {};

TEST_P(GpuMemory, IsAHardLimit) {
    void* half = gpu_->allocate_device_memory(pool_size / 2);
    void* rest = gpu_->allocate_device_memory(pool_size / 2 - 3);
    ASSERT_NE(rest, nullptr);
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(rest) % 256, 0U);
    EXPECT_EQ(gpu_->allocate_device_memory(1), nullptr);
    EXPECT_TRUE(last_error_has("0 bytes left"));
    EXPECT_EQ(gpu_->get_status().memory_usage_percent, 100);
    EXPECT_EQ(gpu_->get_status().memory_total_bytes, pool_size);

    gpu_->free_device_memory(half);
    gpu_->free_device_memory(rest);
    EXPECT_EQ(gpu_->allocate_device_memory(0), nullptr);
    EXPECT_NE(gpu_->allocate_device_memory(pool_size), nullptr);
    EXPECT_EQ(executor_.register_gpu_executor_ex("vast", {.backend = GetParam(), .memory_pool_size = SIZE_MAX / 4})
                  .error_code,
              Code::DeviceError);
}

TEST_P(GpuMemory, ReportsADoubleAForeignAndAnInteriorFreeWithAndWithoutAPool) {
    IGpuExecutor& direct = another({.backend = GetParam()});
    for (auto [own, other] : {std::pair{gpu_, &direct}, std::pair{&direct, gpu_}}) {
        const std::size_t earlier = failures_.entries().size();
        auto* block = static_cast<char*>(own->allocate_device_memory(1024));
        other->free_device_memory(block);
        own->free_device_memory(block + 512);
        own->free_device_memory(nullptr);
        EXPECT_EQ(own->get_status().memory_used_bytes, 1024U);
        own->free_device_memory(block);
        own->free_device_memory(block);

        auto seen = failures_.entries();
        seen.erase(seen.begin(), seen.begin() + static_cast<std::ptrdiff_t>(earlier));
        EXPECT_THAT(seen, testing::ElementsAre(failure(FailureKind::GpuFailure, "foreign"),
                                               failure(FailureKind::GpuFailure, "512 bytes into"),
                                               failure(FailureKind::GpuFailure, "double")));
        EXPECT_EQ(own->get_status().memory_used_bytes, 0U);
    }
}

TEST_P(GpuMemory, HoldsAFreedBlockBackUntilEarlierWorkIsDoneAndNoLonger) {
    void* whole = gpu_->allocate_device_memory(pool_size);
    auto earlier = gpu_->submit_kernel(gate_.task(), {.stream_id = 1});
    gpu_->free_device_memory(whole);
    const Gate later;
    gpu_->submit_kernel(later.task());

    EXPECT_EQ(gpu_->allocate_device_memory(1), nullptr);
    EXPECT_TRUE(last_error_has("wait for queued work"));
    gpu_->free_device_memory(whole);
    EXPECT_TRUE(last_error_has("double free"));
    gate_.open();
    earlier.get();
    EXPECT_EQ(gpu_->allocate_device_memory(pool_size), whole);
}

TEST_P(GpuMemory, CopiesFromAndToTheMiddleOfABlockButNotPastIt) {
    for (IGpuExecutor* gpu : {gpu_, &another({.backend = GetParam()})}) {
        Words expected = counting(1024);
        std::uint32_t* data = upload(*gpu, expected);
        const Words patch{70, 80};
        ASSERT_TRUE(gpu->copy_to_device(data + 3, patch.data(), 8));
        ASSERT_TRUE(gpu->copy_device_to_device(data + 1022, data + 3, 8, true));
        expected[3] = expected[1022] = 70;
        expected[4] = expected[1023] = 80;
        EXPECT_EQ(download(*gpu, data, 1024), expected);
        EXPECT_EQ(download(*gpu, data + 1022, 2), patch);

        EXPECT_FALSE(gpu->copy_to_device(data + 1023, patch.data(), 8));
        EXPECT_FALSE(gpu->copy_to_device(expected.data(), patch.data(), 8));
        EXPECT_FALSE(gpu->copy_to_device(nullptr, patch.data(), 8));
        EXPECT_FALSE(gpu->copy_to_host(nullptr, data, 8));
        EXPECT_FALSE(gpu->copy_to_host(expected.data(), data, 8, false, 99));
        EXPECT_FALSE(gpu->copy_device_to_device(data + 1, data, 8));
        gpu->free_device_memory(data);
        EXPECT_FALSE(gpu->copy_to_host(expected.data(), data, 8));
    }
}

TEST_P(GpuMemory, CopiesFromAPeerOfAnyBackendAfterItsWork) {
    for (const GpuBackend backend : {GetParam(), GpuBackend::HOST}) {
        IGpuExecutor& peer = another({.backend = backend});
        std::uint32_t* source = upload(*gpu_, {1, 2});
        std::uint32_t* target = upload(peer, {0, 0});
        churn(source, 2, long_run);

        ASSERT_TRUE(peer.copy_from_peer(gpu_, source + 1, target, 4));
        ASSERT_TRUE(gpu_->copy_from_peer(&peer, target, source, 8));
        EXPECT_EQ(download(*gpu_, source, 2), (Words{churned({2}, long_run)[0], 0}));
        EXPECT_FALSE(peer.copy_from_peer(gpu_, source, target, 12));
        EXPECT_FALSE(peer.copy_from_peer(nullptr, source, target, 4));
    }
}

TEST_P(GpuMemory, SharesUnifiedMemoryWhereItIsEnabled) {
    EXPECT_EQ(gpu_->allocate_unified_memory(64), nullptr);
    EXPECT_TRUE(last_error_has("enable_unified_memory"));
    gpu_ = &another({.backend = GetParam(), .enable_unified_memory = true});
    auto* data = static_cast<std::uint32_t*>(gpu_->allocate_unified_memory(64));
    if (data == nullptr && last_error_has("fine-grained")) GTEST_SKIP() << "this OpenCL device shares no memory";
    ASSERT_NE(data, nullptr);
    std::ranges::copy(counting(16), data);

    EXPECT_TRUE(gpu_->prefetch_memory(data, 64, 0));
    churn(data, 16, 3);
    EXPECT_TRUE(gpu_->prefetch_memory(data, 64, -1));
    gpu_->synchronize();

    EXPECT_EQ(Words(data, data + 16), churned(counting(16), 3));
    EXPECT_EQ(download(*gpu_, data, 16), churned(counting(16), 3));
    EXPECT_EQ(failures_.entries().size(), 1U);
    EXPECT_FALSE(gpu_->prefetch_memory(data, 65, 0));
    gpu_->free_unified_memory(data);
}

TEST_P(GpuMemory, HasAManagerWithStatisticsOfItsOwn) {
    for (const std::size_t own_pool : {std::size_t{0}, std::size_t{8192}}) {
        gpu::GpuMemoryManager manager{gpu_, own_pool};
        void* first = manager.allocate(4096);
        auto* second = static_cast<std::uint32_t*>(manager.allocate(1024));
        ASSERT_TRUE(gpu_->copy_to_device(second, counting(4).data(), 16));
        churn(second, 4, 1);
        EXPECT_EQ(download(*gpu_, second, 4), churned(counting(4), 1));
        EXPECT_TRUE(manager.free(first));
        EXPECT_FALSE(manager.free(first));

        EXPECT_EQ(manager.get_stats().total_allocated, 1024U);
        EXPECT_EQ(manager.get_stats().total_free, own_pool == 0 ? 0 : own_pool - 1024);
        EXPECT_EQ(manager.get_stats().allocation_count, 1U);
        EXPECT_EQ(manager.allocate(8192) == nullptr, own_pool != 0);
    }
    EXPECT_EQ(gpu_->get_status().memory_used_bytes, 0U);
    EXPECT_THAT([&] { gpu::GpuMemoryManager(gpu_, 2 * pool_size); }, throws("bytes left"));

    gpu::GpuMemoryManager manager{gpu_, 4096};
    void* whole = manager.allocate(4096);
    gpu_->submit_kernel(gate_.task());
    manager.free(whole);
    EXPECT_EQ(manager.allocate(1), nullptr);
    gate_.open();
}

INSTANTIATE_TEST_SUITE_P(Backends, GpuMemory, every_backend, backend_of);

}  // namespace
}  // namespace executor::test
