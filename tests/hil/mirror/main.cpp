// The standard main, but MIRROR_ACTION and MIRROR_GROUP stand in for keys of the system file, to save building it
// often.

#include <cstdlib>
#include <string_view>

#include <executor/runtime/detail/config.hpp>

int main(int argc, char** argv) {
    using namespace executor::runtime::detail;
    SystemConfig config = generated_system;
    // NOLINTBEGIN(*-mt-unsafe)
    if (const char* const group = std::getenv("MIRROR_GROUP")) config.group = group;
    if (const char* const action = std::getenv("MIRROR_ACTION")) {
        config.watchdog.action =
            action == std::string_view{"exit"} ? WatchdogConfig::Action::exit : WatchdogConfig::Action::substitute;
    }
    // NOLINTEND(*-mt-unsafe)
    return run_main(config, argc, argv);
}
