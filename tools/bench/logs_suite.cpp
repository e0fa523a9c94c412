#include <fmt/core.h>
#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <thread>

#include "can/codec/log/log_file.hpp"
#include "examples/collision_warning/simulated_drive.hpp"
#include "src/core/clock.hpp"
#include "src/support/file.hpp"
#include "src/support/scratch.hpp"
#include "tools/bench/comparison.hpp"
#include "tools/ctl/compare.hpp"
#include "tools/ctl/convert.hpp"
#include "tools/ctl/decode.hpp"
#include "tools/ctl/signal_table.hpp"
#include "tools/ctl/stats.hpp"
#include "tools/ctl/value_text.hpp"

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

/// As candump text, whatever the drive's format, and each copy after the one before. Returns the number of frames.
Result<std::uint64_t> write_copies(const fs::path& drive, int copies, const fs::path& log) {
    auto writer = can::LogWriter::create(log);
    EXECUTOR_TRY(writer);
    std::uint64_t frames = 0;
    std::optional<Time> last;
    for (int copy = 0; copy < copies; ++copy) {
        auto reader = can::LogReader::open(drive);
        EXECUTOR_TRY(reader);
        auto entry = reader->next();
        const Duration shift = last && entry && *entry ? *last - (*entry)->frame.time : Duration::zero();
        for (; entry && *entry; entry = reader->next(), ++frames) {
            last = (*entry)->frame.time += shift;
            writer->append(**entry);
        }
        EXECUTOR_TRY(entry);
        EXECUTOR_TRY(writer->flush());
    }
    return frames;
}

double heap_in_kib() {
    const auto heap = ::mallinfo2();
    return static_cast<double>(heap.uordblks + heap.hblkhd) / 1024;
}

using Job = std::function<Result<void>(const std::string& log)>;

/// In the processor's time, which other programs change far less than the clock's.
Result<double> millions_a_second(const Job& job, const fs::path& log, std::uint64_t frames) {
    const auto used = [] {
        timespec time{};
        ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
        return to_duration(time);
    };
    const Duration before = used();
    EXECUTOR_TRY(job(log));
    return static_cast<double>(frames) / microseconds(used() - before);
}

/// Sampled by another thread.
Result<double> peak_heap_in_kib(const Job& job, const fs::path& log) {
    const double before = heap_in_kib();
    double peak = before;
    std::jthread sampler{[&](const std::stop_token& stop) {
        for (; !stop.stop_requested(); std::this_thread::sleep_for(std::chrono::microseconds{200}))
            peak = std::max(peak, heap_in_kib());
    }};
    EXECUTOR_TRY(job(log));
    sampler = {};
    return peak - before;
}

using TakeFrame = std::function<void(double time, const char* interface, const char* text, const can::Frame& frame)>;

/// Reads a log as a small program would, with stdio.
Job with_fscanf(const TakeFrame& take) {
    return [take](const std::string& log) -> Result<void> {
        const File input{std::fopen(log.c_str(), "re"), std::fclose};
        if (!input) return Error{fmt::format("cannot read '{}': {}", log, errno_text(errno))};
        double time = 0;
        std::array<char, 32> interface {};
        std::array<char, 160> text{};
        // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): it reads what write_copies() wrote
        while (std::fscanf(input.get(), " (%lf) %31s %159s", &time, interface.data(), text.data()) == 3) {
            char* data = nullptr;
            can::Frame frame{.id = static_cast<std::uint32_t>(std::strtoul(text.data(), &data, 16))};
            frame.extended = data - text.data() > 3;
            data += data[1] == '#' ? 3 : 1;
            for (; data[0] != '\0' && data[1] != '\0' && frame.length < frame.data.size(); data += 2)
                std::from_chars(data, data + 2, frame.data[frame.length++], 16);
            take(time, interface.data(), text.data(), frame);
        }
        return {};
    };
}

/// The lines of `decode --json`, from the same decoder.
Job decoding_with_stdio(const dbc::Decoder& decoder, std::FILE* sink) {
    return with_fscanf(
        [&decoder, sink](double time, const char* interface, const char* /*text*/, const can::Frame& frame) {
            const dbc::Message* message = decoder.find(frame);
            if (message == nullptr) return;
            std::fprintf(sink, R"({"time":%.6f,"interface":"%s","id":%u,"extended":%s,"message":"%s","signals":{)",
                         time, interface, frame.id, frame.extended ? "true" : "false", message->name.c_str());
            const char* comma = "";
            for_each_signal(*message, frame, [&](const dbc::Signal& signal, const dbc::Value& value) {
                std::fprintf(sink, R"(%s"%s":%.15g)", std::exchange(comma, ","), signal.name.c_str(),
                             ctl::number_of<double>(value));
            });
            std::fputs("}}\n", sink);
        });
}

struct Command {
    std::string name;
    Job ours;
    std::string baseline_name;
    Job baseline;
    std::uint64_t logs = 1;  // that it reads
};

/// Each with all its work, from reading the DBC files on.
std::vector<Command> list_commands(const std::vector<std::string>& dbc_files, const dbc::Decoder& decoder,
                                   std::FILE* sink, ctl::Console& console) {
    const ctl::WriteText write = [sink](std::string_view text) -> Result<void> {
        std::fwrite(text.data(), 1, text.size(), sink);
        return {};
    };
    const Job decode = [&, write](const std::string& log) -> Result<void> {
        EXECUTOR_TRY(ctl::decode({.log = log, .dbc_files = dbc_files, .style = ctl::Style::json}, write, console));
        return {};
    };
    const Job merge = [&](const std::string& log) { return ctl::convert({{log, log}, "/dev/null"}, console); };
    const Job stats = [&, write](const std::string& log) -> Result<void> {
        auto buses = ctl::read_dbc_files(dbc_files, console);
        EXECUTOR_TRY(buses);
        const auto gathered = ctl::gather_stats(log, {}, {std::move(*buses)}, console);
        EXECUTOR_TRY(gathered);
        return write(ctl::stats_text(*gathered));
    };
    const Job table = [&, write](const std::string& log) { return ctl::tabulate({log, dbc_files}, write, console); };
    const Job compare = [&](const std::string& log) -> Result<void> {
        EXECUTOR_TRY(ctl::compare({{log, log}, dbc_files}, console));
        return {};
    };
    const Job to_mcap = [&](const std::string& log) { return ctl::convert({{log}, log + ".mcap"}, console); };
    const Job from_mcap = [&](const std::string& log) { return ctl::convert({{log + ".mcap"}, "/dev/null"}, console); };
    const Job copying = with_fscanf([sink](double time, const char* interface, const char* text, const can::Frame&) {
        std::fprintf(sink, "(%017.6f) %s %s\n", time, interface, text);
    });
    const Job reading = with_fscanf([](double, const char*, const char*, const can::Frame&) {});
    return {{"decode --json", decode, "fscanf and fprintf", decoding_with_stdio(decoder, sink)},
            {"convert, merging two logs", merge, "fscanf and fprintf", copying, 2},
            {"convert to MCAP", to_mcap, "fscanf and fprintf", copying},
            {"convert from MCAP", from_mcap, "fscanf and fprintf", copying},  // what the one above has written
            {"stats --dbc", stats, "only reading with fscanf", reading},
            {"table of all signals", table, "only reading with fscanf", reading},
            {"compare", compare, "only reading with fscanf", reading, 2}};
}

Result<void> measure_command(const Command& command, const Scratch& folder, std::uint64_t frames,
                             const std::string& note, const Report& report) {
    std::array<double, 3> ours{};
    std::array<double, 3> usual{};
    for (std::size_t round = 0; round < ours.size(); ++round) {
        const auto rate = millions_a_second(command.ours, folder / "tenfold.log", 10 * frames * command.logs);
        EXECUTOR_TRY(rate);
        const auto baseline = millions_a_second(command.baseline, folder / "once.log", frames);
        EXECUTOR_TRY(baseline);
        ours[round] = *rate;
        usual[round] = *baseline;
    }
    std::ranges::sort(ours);
    std::ranges::sort(usual);
    report({command.name + ", frames", "M/s", command.baseline_name, "at least 1 M/s", ours[1], usual[1], ours[1] >= 1,
            note});

    const auto once = peak_heap_in_kib(command.ours, folder / "once.log");
    EXECUTOR_TRY(once);
    const auto tenfold = peak_heap_in_kib(command.ours, folder / "tenfold.log");
    EXECUTOR_TRY(tenfold);
    report({command.name + ", peak heap", "KiB", "a tenth of the log", "at most 1.1 times the baseline", *tenfold,
            *once, *tenfold <= 1.1 * *once, note});
    return {};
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
    const auto dbc_files = find_dbc_files(settings.drive);
    if (dbc_files.empty()) return Error{"there is no DBC file to decode with", "give a --drive with some beside it"};
    const auto decoder = read_decoder(dbc_files);
    EXECUTOR_TRY(decoder);
    const fs::path drive = settings.drive.empty() ? folder / "simulated.log" : settings.drive;
    // About as many frames as a minute on two real buses.
    if (settings.drive.empty()) EXECUTOR_TRY(fcw::Drive::write(drive, std::chrono::minutes{5}));
    const auto frames = write_copies(drive, 1, folder / "once.log");
    EXECUTOR_TRY(frames);
    EXECUTOR_TRY(write_copies(drive, 10, folder / "tenfold.log"));
    const File sink{std::fopen("/dev/null", "we"), std::fclose};
    if (!sink) return write_error("/dev/null", errno);

    const std::string note =
        fmt::format("ten times the {} drive: {} frames; CPU time, median of 3; {}",
                    settings.drive.empty() ? "simulated" : "recorded", 10 * *frames, describe_cpu());
    ctl::Console console;
    console.hide_progress();
    for (const Command& command : list_commands(dbc_files, *decoder, sink.get(), console))
        EXECUTOR_TRY(measure_command(command, folder, *frames, note, report));
    return {};
}

}  // namespace executor::bench
