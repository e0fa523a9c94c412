#pragma once

#include <string>
#include <vector>

#include "can/codec/log/log_file.hpp"
#include "tests/support/files.hpp"

namespace executor::test {

/// A log up to its end or its damage.
struct ReadLog {
    struct Entry {
        std::string interface;
        can::Frame frame;
        bool sent;
    };

    std::vector<Entry> entries;
    std::string error;
    std::vector<std::string> warnings;

    /// As candump text.
    [[nodiscard]] std::vector<std::string> lines() const {
        std::vector<std::string> lines;
        for (const Entry& entry : entries)
            can::append_candump_line(lines.emplace_back(), {entry.interface, entry.frame});
        return lines;
    }
};

[[nodiscard]] inline ReadLog read_log(const std::filesystem::path& path) {
    auto reader = must(can::LogReader::open(path));
    ReadLog log;
    auto entry = reader.next();
    for (; entry && *entry; entry = reader.next())
        log.entries.push_back({std::string{(*entry)->interface}, (*entry)->frame, (*entry)->sent});
    if (!entry) log.error = entry.error().message;
    log.warnings = reader.warnings();
    return log;
}

/// Lines of candump text that every format can hold.
[[nodiscard]] inline std::vector<std::string> every_kind_of_frame() {
    return {"(0000000001.000000) can0 1A5#0102\n",
            "(0000000001.000001) can1 000001A5#0102030405060708\n",
            "(0000000001.500000) can0 7FF#\n",
            "(0000000002.000000) can0 0A6#R4\n",
            "(0000000003.000000) can1 1FFFFFFF##1000102030405060708090A0B\n",
            "(0000000004.000000) can0 123##2" + std::string(128, 'E') + "\n",
            "(0000000005.000000) can1 20000080#0000000000000000\n"};
}

}  // namespace executor::test
