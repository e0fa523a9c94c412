#include "src/runtime/supervise/safe_state.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>

#include <cstring>
#include <thread>

#include "can/bus/socket_can_bus.hpp"
#include "src/support/file.hpp"

namespace executor::runtime {
namespace {

constexpr FileKind safe_state_file{"safe state", "executor safe state "};

/// The messages' states follow it, in the order of the tables. Its length keeps them aligned.
std::string heading_of(const detail::SystemConfig& config) {
    return fmt::format("{}2 {:016x} \n", safe_state_file.opening, config.hash);
}

struct OwedFrames {
    std::unique_ptr<can::IBus> bus;
    std::deque<can::Frame> frames;
};

/// Also adds their number to `count`, where an interface cannot be opened too.
std::vector<OwedFrames> owed_frames(const Options& options, std::string_view cells, bool calls_users_code,
                                    std::size_t& count) {
    std::vector<OwedFrames> channels;
    for (std::size_t i = 0; i < options.config.channels.size(); ++i) {
        std::deque<can::Frame> frames;
        for (const can::detail::OutputConfig& output : options.config.channels[i].outputs) {
            std::array<std::uint32_t, 3> state{0, executor::detail::has_mode(output.modes, 0) ? 0U : 1U, 0};
            static_assert(sizeof state == sizeof(can::SendingState));
            cells.remove_prefix(cells.copy(reinterpret_cast<char*>(state.data()), sizeof state));
            const auto [counter, is_silent, id] = state;
            const bool has_function = output.protection != nullptr && output.protection->function != nullptr;
            if (!output.substitute || output.is_long || is_silent != 0 || has_function != calls_users_code) continue;
            can::Frame& frame = frames.emplace_back(*output.substitute);
            if (id != 0) frame.id = id;
            if (output.protection != nullptr) can::protect(*output.protection, counter, frame);
        }
        count += frames.size();
        if (frames.empty()) continue;
        auto bus = can::open_socket_can(options.interfaces[i], {.filters = std::vector<can::detail::MessageId>{}});
        if (bus) channels.push_back({std::move(*bus), std::move(frames)});
    }
    return channels;
}

/// In rounds, so that a dead bus holds up no other. Returns how many left.
std::size_t send_in_rounds(std::vector<OwedFrames>& channels) {
    std::size_t sent = 0;
    const Time give_up = monotonic_now() + std::chrono::milliseconds{100};
    while (monotonic_now() < give_up && !channels.empty()) {
        for (auto& [bus, frames] : channels) {
            for (; !frames.empty(); frames.pop_front()) {
                const can::SendResult result = bus->send(frames.front());
                if (result == can::SendResult::busy) break;
                sent += result == can::SendResult::sent ? 1 : 0;
            }
        }
        std::erase_if(channels, [](const OwedFrames& channel) { return channel.frames.empty(); });
        std::this_thread::sleep_for(std::chrono::microseconds{100});
    }
    return sent;
}

}  // namespace

Result<std::unique_ptr<SafeState>> SafeState::create(const std::filesystem::path& path, Dataflow& dataflow) {
    std::string bytes = heading_of(dataflow.config());
    const std::size_t start = bytes.size();
    for (const auto& channel : dataflow.config().channels)
        bytes.append(channel.outputs.size() * sizeof(can::SendingState), '\0');
    EXECUTOR_TRY(check_output(path, safe_state_file));
    EXECUTOR_TRY(write_file(path, bytes));
    const UniqueFd file{::open(path.c_str(), O_RDWR | O_CLOEXEC)};
    void* const pages = ::mmap(nullptr, bytes.size(), PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
    if (pages == MAP_FAILED) return write_error(path, errno);
    std::unique_ptr<SafeState> state{new SafeState{path, {static_cast<std::byte*>(pages), bytes.size()}}};
    std::byte* cell = state->pages_.data() + start;
    for (Channel& channel : dataflow.channels()) {
        // They are still in the tables' order.
        for (const auto& output : channel.transmitter.outputs())
            output->keep_state_in(*new (std::exchange(cell, cell + sizeof(can::SendingState))) can::SendingState);
    }
    return state;
}

SafeState::~SafeState() {
    ::unlink(path_.c_str());
    ::munmap(pages_.data(), pages_.size());
}

Result<std::size_t> send_owed_substitutes(const Options& options) {
    if (std::error_code ignored; !std::filesystem::exists(options.safe_state, ignored)) return std::size_t{0};
    EXECUTOR_TRY(check_output(options.safe_state, safe_state_file));
    const auto bytes = read_file(options.safe_state, std::size_t{1} << 20U);
    EXECUTOR_TRY(bytes);
    // After an upgrade the counters are another program's, and these start afresh.
    const std::string heading = heading_of(options.config);
    const std::string_view cells = bytes->starts_with(heading) ? std::string_view{*bytes}.substr(heading.size()) : "";
    std::size_t owed = 0;
    std::size_t sent = 0;
    // A checksum function may crash again, so it is called when all else is out.
    for (const bool calls_users_code : {false, true}) {
        std::vector<OwedFrames> channels = owed_frames(options, cells, calls_users_code, owed);
        sent += send_in_rounds(channels);
    }
    ::unlink(options.safe_state.c_str());
    if (sent == owed) return sent;
    return Error{fmt::format("only {} of {} substitutes could be sent", sent, owed),
                 "an interface is down or missing, or no node acknowledges"};
}

}  // namespace executor::runtime
