#include "src/iceoryx/broker.hpp"
#include "tests/support/process.hpp"

namespace executor::test {

std::string iceoryx_obstacle() {
    if (ipc::roudi_is_running()) return "another RouDi is running on this machine";
    std::error_code code;
    if (std::filesystem::space("/dev/shm", code).available < 100U << 20U || code)
        return "/dev/shm has less than 100 MiB free";
    return {};
}

}  // namespace executor::test
