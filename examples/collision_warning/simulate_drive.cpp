// Writes a drive in which the car ahead brakes hard.

#include "examples/collision_warning/simulated_drive.hpp"
#include "src/support/exit_status.hpp"
#include "src/support/text.hpp"

int main(int argc, char** argv) {
    if (argc < 2 || argc > 3 || argv[1][0] == '-') {
        return executor::complain({"name the log to write", "usage: simulate_drive LOG [LENGTH]"},
                                  executor::exit_usage);
    }
    const auto length = argc == 3 ? executor::parse_duration(argv[2]) : fcw::Drive::episode;
    if (!length) return executor::complain(length.error(), executor::exit_usage);
    const auto written = fcw::Drive::write(argv[1], *length);
    return written ? executor::exit_fine : executor::complain(written.error());
}
