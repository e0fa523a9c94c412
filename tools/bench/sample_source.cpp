// The other process of benchmarks and tests: publishes samples in which every STRIDE-th word is the sequence number.
//
//   executor-bench-source SYSTEM TOPIC BYTES STRIDE LAYOUT_HASH PERIOD_US
//
// With a hash of 0 it sends no header and asks for little alignment, as a publisher that knows nothing of executor.

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>

#include <iceoryx_hoofs/log/logmanager.hpp>
#include <iceoryx_posh/popo/untyped_publisher.hpp>
#include <iceoryx_posh/runtime/posh_runtime.hpp>

#include <executor/ipc/sample_header.hpp>

int main(int argc, char** argv) {
    if (argc != 7) {
        std::fputs("usage: executor-bench-source SYSTEM TOPIC BYTES STRIDE LAYOUT_HASH PERIOD_US\n", stderr);
        return 2;
    }
    const auto number = [&](int index) -> std::uint64_t { return std::strtoull(argv[index], nullptr, 0); };
    const auto id = [&](int index) { return iox::capro::IdString_t{iox::cxx::TruncateToCapacity, argv[index]}; };
    const auto bytes = static_cast<std::uint32_t>(number(3));
    const std::uint64_t stride = std::max<std::uint64_t>(number(4), 1);
    const std::uint64_t hash = number(5);
    const std::chrono::microseconds period{number(6)};

    iox::log::LogManager::GetLogManager().SetDefaultLogLevel(iox::log::LogLevel::kError,
                                                             iox::log::LogLevelOutput::kHideLogLevel);
    const std::string name = "executor-bench-source-" + std::to_string(::getuid());
    iox::runtime::PoshRuntime::initRuntime(iox::RuntimeName_t{iox::cxx::TruncateToCapacity, name});
    iox::popo::UntypedPublisher publisher{{"executor", id(1), id(2)}};

    using Clock = std::chrono::steady_clock;
    using executor::SampleHeader;
    std::uint32_t sequence = 0;
    for (Clock::time_point next = Clock::now();; next = std::max(next + period, Clock::now())) {
        const auto chunk = hash == 0 ? publisher.loan(bytes, 4)
                                     : publisher.loan(bytes, 128, sizeof(SampleHeader), alignof(SampleHeader));
        if (chunk.has_error()) return 1;
        ++sequence;
        auto* const words = static_cast<std::uint32_t*>(chunk.value());
        for (std::uint64_t i = 0; i < bytes / sizeof *words; i += stride) words[i] = sequence;
        std::this_thread::sleep_until(next);
        if (const std::int64_t now = std::chrono::nanoseconds{Clock::now().time_since_epoch()}.count(); hash != 0) {
            *static_cast<SampleHeader*>(iox::mepoo::ChunkHeader::fromUserPayload(words)->userHeader()) = {
                hash, sequence, now, now, 1, 0};
        }
        publisher.publish(words);
    }
}
