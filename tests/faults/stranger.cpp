// A plain iceoryx subscriber of mirror's topic that behaves badly.
//
//   stranger NAME stall|hoard|read
//
// It says that it is of the next patch release of iceoryx, as that of ROS 2 may be.

#include <chrono>
#include <cstdio>
#include <string_view>
#include <thread>

#include <iceoryx_hoofs/log/logmanager.hpp>
#include <iceoryx_posh/popo/untyped_subscriber.hpp>
#include <iceoryx_posh/runtime/posh_runtime.hpp>
#include <iceoryx_posh/version/version_info.hpp>

[[gnu::weak]] iox::version::VersionInfo iox::version::VersionInfo::getCurrentVersion() noexcept {
    return {ICEORYX_VERSION_MAJOR, ICEORYX_VERSION_MINOR, ICEORYX_VERSION_PATCH + 1, 0, "", ""};
}

int main(int argc, char** argv) {
    if (argc != 3) return 2;
    const std::string_view habit = argv[2];
    iox::log::LogManager::GetLogManager().SetDefaultLogLevel(iox::log::LogLevel::kOff,
                                                             iox::log::LogLevelOutput::kHideLogLevel);
    iox::runtime::PoshRuntime::initRuntime(iox::RuntimeName_t{iox::cxx::TruncateToCapacity, argv[1]});
    iox::popo::UntypedSubscriber subscriber{{"executor", "mirror", "reading"}};
    for (int taken = 0;; std::this_thread::sleep_for(std::chrono::microseconds{200})) {
        if ((habit == "stall" && taken == 1) || (habit == "hoard" && taken == 256)) continue;
        const auto sample = subscriber.take();
        if (sample.has_error()) continue;
        if (habit == "read") subscriber.release(sample.value());
        std::printf("took %d\n", ++taken);
        std::fflush(stdout);
    }
}
