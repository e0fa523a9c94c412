#include <fmt/core.h>
#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <memory>

#include "can/codec/log/log_file.hpp"
#include "examples/collision_warning/simulated_drive.hpp"
#include "src/core/clock.hpp"
#include "src/support/file.hpp"
#include "src/support/scratch.hpp"
#include "tools/bench/comparison.hpp"
#include "tools/ctl/decode.hpp"

namespace executor::bench {
namespace {

namespace fs = std::filesystem;
namespace dbc = can::dbc;
using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

/// Those beside a recorded drive, or else the reference system's.
std::vector<std::string> find_dbc_files(const fs::path& drive) {
    std::vector<std::string> files;
    std::error_code ignored;
    for (const fs::path& folder : {drive.empty() ? drive : fs::absolute(drive).parent_path(),
                                   fs::path{EXECUTOR_SOURCE_DIR} / "config/collision_warning"}) {
        for (const auto& file : fs::directory_iterator{folder, ignored}) {
            if (file.path().extension() == ".dbc") files.push_back(file.path());
        }
        if (!files.empty()) break;
    }
    std::ranges::sort(files);
    return files;
}

/// As candump text, whatever the drive's format.
Result<void> write_copies(const fs::path& drive, int copies, const fs::path& log) {
    auto writer = can::LogWriter::create(log);
    EXECUTOR_TRY(writer);
    for (int copy = 0; copy < copies; ++copy) {
        auto reader = can::LogReader::open(drive);
        EXECUTOR_TRY(reader);
        auto entry = reader->next();
        for (; entry && *entry; entry = reader->next()) writer->append(**entry);
        EXECUTOR_TRY(entry);
        EXECUTOR_TRY(writer->flush());
    }
    return {};
}

double heap_in_kib() {
    const auto heap = ::mallinfo2();
    return static_cast<double>(heap.uordblks + heap.hblkhd) / 1024;
}

double millions_a_second(std::uint64_t frames, Time begun) {
    return static_cast<double>(frames) / microseconds(monotonic_now() - begun);
}

struct Run {
    ctl::DecodeCounts counts;
    double rate = 0;
    double peak_kib = 0;
};

/// All of `executor-ctl decode --json`, from reading the DBC files on.
Result<Run> run_ours(const fs::path& log, const std::vector<std::string>& dbc_files, std::FILE* sink) {
    ctl::Console console;
    console.hide_progress();
    const double before = heap_in_kib();
    double peak = before;
    const auto write = [&](std::string_view text) -> Result<void> {
        peak = std::max(peak, heap_in_kib());
        std::fwrite(text.data(), 1, text.size(), sink);
        return {};
    };
    const Time begun = monotonic_now();
    const auto counts = ctl::decode({.log = log, .dbc_files = dbc_files, .style = ctl::Style::json}, write, console);
    EXECUTOR_TRY(counts);
    return Run{*counts, millions_a_second(counts->frames, begun), peak - before};
}

/// The same lines from the same decoder, read and printed with stdio.
Result<double> run_usual(const fs::path& log, const dbc::Decoder& decoder, std::FILE* sink) {
    const File input{std::fopen(log.c_str(), "re"), std::fclose};
    if (!input) return Error{fmt::format("cannot read '{}': {}", log.string(), errno_text(errno))};
    const Time begun = monotonic_now();
    std::uint64_t frames = 0;
    double time = 0;
    std::array<char, 32> interface {};
    std::array<char, 160> text{};
    // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): it reads what write_copies() wrote
    for (; std::fscanf(input.get(), " (%lf) %31s %159s", &time, interface.data(), text.data()) == 3; ++frames) {
        char* data = nullptr;
        can::Frame frame{.id = static_cast<std::uint32_t>(std::strtoul(text.data(), &data, 16))};
        frame.extended = data - text.data() > 3;
        data += data[1] == '#' ? 3 : 1;
        for (; data[0] != '\0' && data[1] != '\0' && frame.length < frame.data.size(); data += 2)
            std::from_chars(data, data + 2, frame.data[frame.length++], 16);
        const dbc::Message* message = decoder.find(frame);
        if (message == nullptr) continue;
        std::fprintf(sink, R"({"time":%.6f,"interface":"%s","id":%u,"extended":%s,"message":"%s","signals":{)", time,
                     interface.data(), frame.id, frame.extended ? "true" : "false", message->name.c_str());
        const char* comma = "";
        for_each_signal(*message, frame, [&](const dbc::Signal& signal, const dbc::Value& value) {
            const double number = std::visit([](auto exact) { return static_cast<double>(exact); }, value);
            std::fprintf(sink, R"(%s"%s":%.15g)", std::exchange(comma, ","), signal.name.c_str(), number);
        });
        std::fputs("}}\n", sink);
    }
    return millions_a_second(frames, begun);
}

Result<dbc::Decoder> read_decoder(const std::vector<std::string>& dbc_files) {
    std::vector<dbc::Database> databases;
    for (const std::string& file : dbc_files) {
        const auto text = read_file(file, std::size_t{64} << 20U);
        EXECUTOR_TRY(text);
        databases.push_back(dbc::parse(*text));
    }
    return dbc::Decoder{std::move(databases)};
}

}  // namespace

Result<void> run_logs_suite(const Settings& settings, const Report& report) {
    const Scratch folder;
    constexpr std::size_t rounds = 3;
    const auto dbc_files = find_dbc_files(settings.drive);
    if (dbc_files.empty()) return Error{"there is no DBC file to decode with", "give a --drive with some beside it"};
    const auto decoder = read_decoder(dbc_files);
    EXECUTOR_TRY(decoder);
    const fs::path drive = settings.drive.empty() ? folder / "simulated.log" : settings.drive;
    // About as many frames as a minute on two real buses.
    if (settings.drive.empty()) EXECUTOR_TRY(fcw::Drive::write(drive, std::chrono::minutes{5}));
    EXECUTOR_TRY(write_copies(drive, 1, folder / "once.log"));
    EXECUTOR_TRY(write_copies(drive, 10, folder / "tenfold.log"));
    const File sink{std::fopen("/dev/null", "we"), std::fclose};
    if (!sink) return write_error("/dev/null", errno);

    const auto once = run_ours(folder / "once.log", dbc_files, sink.get());
    EXECUTOR_TRY(once);
    std::vector<Run> ours;
    std::vector<double> usual;
    while (ours.size() < rounds) {
        const auto run = run_ours(folder / "tenfold.log", dbc_files, sink.get());
        EXECUTOR_TRY(run);
        ours.push_back(*run);
        const auto rate = run_usual(folder / "once.log", *decoder, sink.get());
        EXECUTOR_TRY(rate);
        usual.push_back(*rate);
    }
    const double peak_kib = std::ranges::max(ours, {}, &Run::peak_kib).peak_kib;
    std::ranges::sort(ours, {}, &Run::rate);
    std::ranges::sort(usual);
    const Run& median = ours[rounds / 2];

    const std::string note = fmt::format("ten times the {} drive: {} frames, {} of them decoded; median of {}; {}",
                                         settings.drive.empty() ? "simulated" : "recorded", median.counts.frames,
                                         median.counts.decoded, rounds, describe_cpu());
    report({"decode --json, frames", "M/s", "fscanf and fprintf", "at least 1 M/s", median.rate, usual[rounds / 2],
            median.rate >= 1, note});
    report({"decode --json, peak heap", "KiB", "a tenth of the log", "at most 1.1 times the baseline", peak_kib,
            once->peak_kib, peak_kib <= 1.1 * once->peak_kib, note});
    return {};
}

}  // namespace executor::bench
