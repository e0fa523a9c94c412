#pragma once

#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include "tools/analysis/memory.hpp"

/// The doctor's checks. None changes the machine. Threads: the main one. Realtime: unsafe.
namespace executor::ctl {

struct Finding {
    enum class Weight : std::uint8_t {
        ok,
        advice,  ///< the system runs, with worse timing or less recovery
        problem  ///< it does not start, or does not work
    };

    Weight weight{};
    std::string subject;
    std::string text;
    std::string remedy{};  ///< a command, as far as there is one
};

using Findings = std::vector<Finding>;

/// `root` stands for / where the kernel's settings are read.
void check_scheduling(const model::System& system, const std::filesystem::path& root, Findings& findings);
void check_memory(const analysis::Memory& memory, const model::System& system, Findings& findings);
void check_buses(const model::System& system, const std::filesystem::path& root, Findings& findings);
/// Its peers are those of the running system.
void check_dds(const model::System& system, const std::filesystem::path& root, Findings& findings);
void check_gpus(const model::System& system, Findings& findings);

/// Of a file of the kernel's. Empty if there is none.
[[nodiscard]] inline std::string first_line(const std::filesystem::path& path) {
    std::string line;
    std::getline(std::ifstream{path}, line);
    return line;
}

}  // namespace executor::ctl
