#pragma once

#include <deque>
#include <string>
#include <vector>

#include "can/bus/replay.hpp"
#include "src/recording/messages.hpp"
#include "src/runtime/simulate/injector.hpp"

namespace executor::runtime {

/// Gives a system what an MCAP recording has for it besides frames: other processes' samples, and changes from outside.
/// Threads: set-up, then the replay's. Realtime: unsafe.
class MessagePlayer final : public can::IMessagePlayer {
public:
    explicit MessagePlayer(const Options& options);

    /// Refuses a topic whose type has changed. Returns whether any is one that this system receives.
    [[nodiscard]] Result<bool> check_topics(const std::deque<can::mcap::Channel>& channels);
    /// Without `feeds_imports`, samples are left out.
    void connect(Injector& injector, bool feeds_imports) noexcept {
        injector_ = &injector;
        feeds_imports_ = feeds_imports;
    }

    [[nodiscard]] Result<bool> wants(const can::LogEntry& entry) override;
    [[nodiscard]] bool has_room(Time now) override;
    Result<void> play(const can::mcap::Message& message, const can::LogTimeline& timeline) override;

    /// Once the replay has stopped.
    [[nodiscard]] std::vector<std::string> warnings() const;

private:
    struct Import {
        const ipc::detail::TopicConfig& topic;
        const ros::Layout& layout;
        can::Event stamp{};  // of the sample that comes next
        bool was_played = false;
    };

    [[nodiscard]] Import* import_of(const can::mcap::Channel& channel);
    [[nodiscard]] static Result<can::Event> event_of(const can::mcap::Message& message, const Import* import);
    [[nodiscard]] bool is_of_this_system() const { return run_ && run_->system == options_.config.name; }

    const Options& options_;
    ros::Layouts layouts_;
    std::vector<Import> imports_;
    Injector* injector_ = nullptr;
    bool feeds_imports_ = true;
    std::optional<can::RunState> run_;
    std::uint64_t foreign_changes_ = 0;
    std::deque<std::pair<Time, std::size_t>> waiting_;  // in the injector: when each is due, and its size
    std::size_t waiting_bytes_ = 0;
};

}  // namespace executor::runtime
