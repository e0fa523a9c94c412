#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "src/core/result.hpp"

/// Who a running system talks to over DDS, in words. Threads: the main one. Realtime: unsafe.
namespace executor::ctl {

struct PeerNote {
    enum class Kind : std::uint8_t { matched, alone, mismatched, unsynchronised };

    Kind kind{};
    std::string topic;
    std::string text;
};

/// `dds` is that part of its stats.
[[nodiscard]] std::vector<PeerNote> notes_on_peers(const nlohmann::ordered_json& dds);
/// Asks the system of that name.
[[nodiscard]] Result<std::vector<PeerNote>> ask_for_peers(const std::string& system);

}  // namespace executor::ctl
