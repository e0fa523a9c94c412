#pragma once

#include <cstdlib>
#include <filesystem>
#include <string>
#include <vector>

#include "can/codec/log/log_file.hpp"
#include "can/codec/log/mcap.hpp"
#include "tests/support/process.hpp"

namespace executor::test {

/// The times and bytes of a topic's messages, up to the file's end or its damage.
[[nodiscard]] inline std::vector<std::pair<Time, std::string>> messages_on(const std::string& topic,
                                                                           const std::filesystem::path& file) {
    auto reader = must(can::LogReader::open(file));
    reader.give_messages();
    std::vector<std::pair<Time, std::string>> messages;
    for (auto entry = reader.next(); entry && *entry; entry = reader.next()) {
        const can::mcap::Message* const message = (*entry)->message;
        if (message != nullptr && message->channel->topic == topic)
            messages.emplace_back(message->log_time, message->data);
    }
    return messages;
}

[[nodiscard]] inline std::string mcap_peer_folder() {
    const char* const home = std::getenv("HOME");  // NOLINT(*-mt-unsafe)
    return std::string{home != nullptr ? home : ""} + "/.cache/executor/mcap";
}

/// Why a test with mcap_peer() must be skipped here, or nothing.
[[nodiscard]] inline std::string mcap_peer_obstacle() {
    const bool is_there =
        std::filesystem::exists(mcap_peer_folder() + "/installed") &&
        run({"/usr/bin/env", "node", "-e", "process.exit(+(parseInt(process.versions.node) < 18))"}).status == 0;
    return is_there ? "" : "it needs Node.js 18, and npm's @mcap/core from `tools/install-packages test`";
}

/// Runs mcap_peer.mjs, which lists the actions.
[[nodiscard]] inline Finished mcap_peer(const std::string& action, const std::string& file) {
    return run(
        {"/usr/bin/env", "node", source_folder() / "tests/support/mcap_peer.mjs", mcap_peer_folder(), action, file});
}

}  // namespace executor::test
