#include "tools/ctl/decode.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "can/codec/log/log_file.hpp"
#include "src/support/file.hpp"
#include "src/support/text.hpp"
#include "tools/ctl/dbc_files.hpp"
#include "tools/ctl/transfers.hpp"
#include "tools/tester/uds_names.hpp"

namespace executor::ctl {
namespace {

namespace dbc = can::dbc;

struct DbcFile {
    std::string interface;  // empty: every one
    std::string path;
    dbc::Database database{};
};

struct Bus : DbcBus {
    std::vector<std::optional<std::size_t>> prepared = decltype(prepared)(decoder.messages().size());
};

void warn_of(const std::vector<dbc::Flaw>& flaws, const std::string& path, Console& console) {
    constexpr std::size_t most = 10;
    for (const dbc::Flaw& flaw : std::span{flaws}.first(std::min(flaws.size(), most)))
        console.warn(fmt::format("{}:{}: {}", path, flaw.line, flaw.message));
    if (flaws.size() > most) console.warn(fmt::format("{}: and {} more flaws", path, flaws.size() - most));
}

Result<DbcFile> read_dbc(const std::string& argument, Console& console) {
    DbcFile file{"", argument};
    const std::size_t equals = argument.find('=');
    if (std::error_code ignored; equals < argument.find('/') && !std::filesystem::exists(argument, ignored))
        file = {argument.substr(0, equals), argument.substr(equals + 1)};
    const auto text = read_file(file.path, dbc::largest_file);
    EXECUTOR_TRY(text);
    file.database = dbc::parse(*text);
    if (file.database.messages.empty()) {
        return Error{fmt::format("'{}' defines no message", file.path),
                     "give --dbc a DBC file, with lines that start with BO_"};
    }
    warn_of(file.database.flaws, file.path, console);
    return file;
}

/// An interface's own files come before those for all.
Bus make_bus(const std::string& interface, const std::vector<DbcFile>& files) {
    std::vector<std::string> paths;
    std::vector<dbc::Database> databases;
    for (const bool shared : {false, true}) {
        for (const DbcFile& file : files) {
            if (file.interface.empty() != shared || (!shared && file.interface != interface)) continue;
            paths.push_back(file.path);
            databases.push_back(file.database);
        }
    }
    return {{interface, std::move(paths), dbc::Decoder{std::move(databases)}}};
}

/// Among the files that were given for one interface, or for all. That an interface's own win is what they are for.
void warn_of_rivals(const std::vector<DbcFile>& files, Console& console) {
    std::vector<dbc::Database> databases;
    for (const DbcFile& file : files) databases.push_back(file.database);
    const dbc::Database all = dbc::merge(std::move(databases));
    std::map<std::tuple<std::string, std::uint32_t, bool>, const dbc::Message*> firsts;
    std::vector<std::vector<dbc::Flaw>> rivals(files.size());
    for (const dbc::Message& message : all.messages) {
        const dbc::Message& first =
            *firsts.emplace(std::tuple{files[message.file].interface, message.id, message.extended}, &message)
                 .first->second;
        if (first.file == message.file || message.id > can::max_extended_id || same_definition(first, message))
            continue;
        rivals[message.file].push_back(
            {.line = message.line,
             .message = fmt::format("'{}' is ignored: {}:{} gives the id 0x{:X} another meaning, as '{}'; if they are "
                                    "of two buses, write --dbc INTERFACE=FILE",
                                    excerpt(message.name), files[first.file].path, first.line, message.id,
                                    excerpt(first.name))});
    }
    for (std::size_t i = 0; i < files.size(); ++i) warn_of(rivals[i], files[i].path, console);
}

/// The last one is for the other interfaces.
Result<std::vector<Bus>> read_buses(const std::vector<std::string>& arguments, Console& console) {
    std::vector<DbcFile> files;
    for (const std::string& argument : arguments) {
        auto file = read_dbc(argument, console);
        EXECUTOR_TRY(file);
        files.push_back(std::move(*file));
    }
    if (files.size() > 1) warn_of_rivals(files, console);
    std::vector<Bus> buses;
    for (const DbcFile& file : files) {
        if (!file.interface.empty() && std::ranges::count(buses, file.interface, &Bus::interface) == 0)
            buses.push_back(make_bus(file.interface, files));
    }
    buses.push_back(make_bus("", files));
    return buses;
}

class Decoding {
public:
    Decoding(const DecodeOptions& options, std::vector<Bus> buses, Console& console)
        : options_{options}, buses_{std::move(buses)}, console_{console} {
        std::vector<const dbc::Message*> messages;
        for (const Bus& bus : buses_) {
            for (const dbc::Message& message : bus.decoder.messages()) messages.push_back(&message);
        }
        printer_ = make_signal_printer(options.style, messages, text_);
    }

    Result<DecodeCounts> run(can::LogReader& reader, const WriteText& write) {
        // From a pipe, the next frame may be long in coming.
        const std::size_t block_size = reader.fraction_read() ? 65536 : 1;
        while (true) {
            const auto entry = reader.next();
            if (!entry || !*entry) {
                EXECUTOR_TRY(write(text_));
                for (const std::string& warning : reader.warnings()) console_.warn(warning);
                EXECUTOR_TRY(entry);
                return conclude();
            }
            if (++counts_.frames % 4096 == 0) console_.show_progress(counts_.frames, reader.fraction_read());
            take(**entry, reader);
            if (text_.size() < block_size) continue;
            EXECUTOR_TRY(write(text_));
            text_.clear();
        }
    }

private:
    struct Route {
        std::string interface;
        Bus* bus;  // null if the interface is left out
    };

    Bus* bus_of(std::string_view interface) {
        for (const Route& route : routes_) {
            if (route.interface == interface) return route.bus;
        }
        Bus* bus = &*std::find_if(buses_.begin(), buses_.end() - 1,
                                  [&](const Bus& own) { return own.interface == interface; });
        if (!options_.interfaces.empty() && std::ranges::count(options_.interfaces, interface) == 0) bus = nullptr;
        if (routes_.size() < 32) routes_.push_back({std::string{interface}, bus});
        return bus;
    }

    void take(const can::LogEntry& entry, const can::LogReader& reader) {
        Bus* bus = bus_of(entry.interface);
        if (bus == nullptr) return;
        has_chosen_frames_ = has_chosen_frames_ || !bus->paths.empty() || !options_.isotp_ids.empty();
        const dbc::Message* message = bus->decoder.find(entry.frame);
        if (message != nullptr) print(entry, *message, *bus, reader);
        const can::Frame& frame = entry.frame;
        if (frame.error || frame.remote) return;
        const bool is_named =
            std::ranges::any_of(options_.isotp_ids, [&](const IdRange& ids) { return ids.contains(frame); });
        if (is_named || (message == nullptr && Transfers::is_diagnostic(frame))) {
            Transfers* const transfers = transfers_of(entry.interface);
            const can::Bytes bytes = transfers != nullptr
                                         ? transfers->join_isotp(frame, is_named && options_.has_address_byte)
                                         : can::Bytes{};
            if (bytes.empty()) return;
            printer_->print_transfer(text_, entry, tester::describe(bytes), bytes);
            ++counts_.decoded;
        } else if (Transfers* const transfers = Transfers::is_j1939(frame) ? transfers_of(entry.interface) : nullptr) {
            if (const auto whole = transfers->join_j1939(frame, bus->decoder))
                print({entry.interface, *whole}, *bus->decoder.find(*whole), *bus, reader);
        }
    }

    /// Null beyond so many interfaces.
    Transfers* transfers_of(std::string_view interface) {
        if (transfers_.size() < 32) return &transfers_[std::string{interface}];
        const auto known = transfers_.find(interface);
        return known != transfers_.end() ? &known->second : nullptr;
    }

    void print(const can::LogEntry& entry, const dbc::Message& message, Bus& bus, const can::LogReader& reader) {
        auto& prepared = bus.prepared[static_cast<std::size_t>(&message - bus.decoder.messages().data())];
        if (!prepared) {
            warn_of(dbc::decoding_flaws(message), bus.paths[message.file], console_);
            prepared = printer_->prepare(message);
        }
        if (entry.frame.length < message.length && short_frames_++ == 0)
            first_short_frame_ = fmt::format("{} at {}", excerpt(message.name), reader.position());
        printer_->print(text_, entry, *prepared);
        ++counts_.decoded;
    }

    Result<DecodeCounts> conclude() {
        if (counts_.frames > 0 && !has_chosen_frames_) {
            std::string names;
            for (const Route& route : routes_) names += (names.empty() ? "" : ", ") + excerpt(route.interface, 20);
            return Error{fmt::format("the log '{}' has frames only on {}", options_.log, names),
                         "name one of these, in --interface NAME and in --dbc NAME=FILE"};
        }
        if (counts_.frames == 0) {
            console_.warn(fmt::format("the log '{}' has no frames", options_.log));
        } else if (counts_.decoded == 0) {
            console_.warn(fmt::format("none of the {} frames of '{}' has the id of a message in the DBC files",
                                      counts_.frames, options_.log));
        }
        std::uint64_t broken = 0;
        for (auto& [interface, transfers] : transfers_) broken += transfers.count_broken();
        if (broken > 0)
            console_.warn(fmt::format("{} transfers of ISO-TP or J1939 are not whole, and were left out", broken));
        if (short_frames_ > 0) {
            console_.warn(
                fmt::format("{} frames were shorter than their message, and lack the signals past their "
                            "end; the first is {}",
                            short_frames_, first_short_frame_));
        }
        return counts_;
    }

    const DecodeOptions& options_;
    std::vector<Bus> buses_;
    Console& console_;
    std::vector<Route> routes_;
    std::map<std::string, Transfers, std::less<>> transfers_;
    std::string text_;
    std::unique_ptr<ISignalPrinter> printer_;
    DecodeCounts counts_;
    bool has_chosen_frames_ = false;
    std::uint64_t short_frames_ = 0;
    std::string first_short_frame_;
};

}  // namespace

Result<std::vector<DbcBus>> read_dbc_files(const std::vector<std::string>& arguments, Console& console) {
    auto buses = read_buses(arguments, console);
    EXECUTOR_TRY(buses);
    return std::vector<DbcBus>(std::move_iterator{buses->begin()}, std::move_iterator{buses->end()});
}

Result<DecodeCounts> decode(const DecodeOptions& options, const WriteText& write, Console& console) {
    auto reader = can::LogReader::open(options.log);
    EXECUTOR_TRY(reader);
    auto buses = read_buses(options.dbc_files, console);
    EXECUTOR_TRY(buses);
    return Decoding{options, std::move(*buses), console}.run(*reader, write);
}

}  // namespace executor::ctl
