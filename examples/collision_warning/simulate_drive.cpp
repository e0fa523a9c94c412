// Writes a drive in which the car ahead brakes hard.

#include "examples/collision_warning/simulated_drive.hpp"
#include "src/core/exit_status.hpp"

int main(int argc, char** argv) {
    if (argc != 2 || argv[1][0] == '-') {
        return executor::complain({"name the log to write", "usage: simulate_drive LOG"}, executor::exit_usage);
    }
    const auto written = fcw::Drive::write(argv[1]);
    return written ? executor::exit_fine : executor::complain(written.error());
}
