// A plain iceoryx subscriber. It reads the topic 'risk' of a running collision_warning where it lies in shared memory.
//
//   watch_risk [N]    prints every Nth sample (1) until Ctrl-C

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>

#include <executor/ipc/sample_header.hpp>
#include <iceoryx_hoofs/log/logmanager.hpp>
#include <iceoryx_posh/popo/subscriber.hpp>
#include <iceoryx_posh/runtime/posh_runtime.hpp>

#include "gen/types.h"

namespace {

void print(const Risk& risk, const executor::SampleHeader& header) {
    std::printf("iceoryx  sample %4" PRIu64, header.sequence);
    if (header.valid == 0) {
        std::printf("  invalid\n");
    } else {
        const std::string bar(static_cast<std::size_t>(std::clamp(risk.highest, 0.0F, 1.0F) * 30), '#');
        std::printf("  lead %6.2f m  risk %.2f  %s\n", static_cast<double>(std::min(risk.lead_distance, 999.0F)),
                    static_cast<double>(risk.highest), bar.c_str());
    }
    std::fflush(stdout);
}

}  // namespace

int main(int argc, char** argv) {
    const std::uint64_t every = argc > 1 ? std::max(std::strtoull(argv[1], nullptr, 10), 1ULL) : 1;
    iox::log::LogManager::GetLogManager().SetDefaultLogLevel(iox::log::LogLevel::kError,
                                                             iox::log::LogLevelOutput::kHideLogLevel);
    // A fixed name: when it registers again, RouDi frees what the last run held. One for each user, since the lock file
    // that Ctrl-C leaves behind is closed to the others.
    const std::string name = "executor-watch-risk-" + std::to_string(::getuid());
    iox::runtime::PoshRuntime::initRuntime(iox::RuntimeName_t{iox::cxx::TruncateToCapacity, name});
    iox::popo::Subscriber<Risk, executor::SampleHeader> subscriber{{"executor", "collision_warning", "risk"}};

    while (true) {
        const auto sample = subscriber.take();
        if (sample.has_error()) {
            std::this_thread::sleep_for(std::chrono::milliseconds{2});
            continue;
        }
        const executor::SampleHeader& header = sample.value().getUserHeader();
        if (header.layout_hash != Risk_layout_hash) {
            std::fputs("error: the running system has another type Risk\nhint: rebuild both from one YAML file\n",
                       stderr);
            return 1;
        }
        if (header.sequence % every == 0) print(*sample.value(), header);
    }
}
