#pragma once

#include <vector>

#include "tools/hil/scenario.hpp"

namespace executor::hil {

/// Stands in for the processes that write a system's topics, and for the timeouts when they stop. Threads: one.
class Publisher {
public:
    /// It does nothing unless the scenario publishes.
    explicit Publisher(const Scenario& scenario) : system_{*scenario.system} {
        for (const model::Import& import :
             scenario.publishes ? std::span{system_.imports} : std::span<const model::Import>{}) {
            const bool times_out = import.timeout > Duration::zero();
            topics_.push_back(
                {.silent_at = times_out ? std::max<Duration>(import.timeout, std::chrono::seconds{1}) : to_the_end});
        }
    }

    /// It replaces the topic's earlier one, whose cycle it keeps if that is the same.
    void begin(const Publication& publication, Duration now) {
        Topic& topic = topics_[publication.import];
        const bool goes_on = topic.due != to_the_end && topic.publication.every == publication.every;
        topic = {publication, goes_on ? topic.due : now, now + publication.length, topic.silent_at};
    }

    [[nodiscard]] Duration next() const {
        Duration next = to_the_end;
        for (const Topic& topic : topics_) next = std::min({next, topic.due, topic.silent_at});
        return next;
    }

    /// The events that are due by `now`.
    [[nodiscard]] std::vector<can::Event> emit(Duration now) {
        std::vector<can::Event> events;
        for (std::size_t i = 0; i < topics_.size(); ++i) {
            Topic& topic = topics_[i];
            const model::Import& import = system_.imports[i];
            if (std::min(topic.due, topic.silent_at) > now) continue;
            const bool publishes = topic.due <= now;
            const bool is_valid = publishes && topic.publication.bytes;
            events.push_back({.kind = is_valid ? can::Event::Kind::sample : can::Event::Kind::invalid,
                              .name = system_.edges[import.edge].name,
                              .first_frame = Time{now},
                              .last_frame = Time{now},
                              .bytes = is_valid ? *topic.publication.bytes : ""});
            topic.silent_at = publishes && import.timeout > Duration::zero() ? now + import.timeout : to_the_end;
            if (!publishes) continue;
            topic.due += topic.publication.every;
            if (topic.publication.every == Duration::zero() || topic.due >= topic.until) topic.due = to_the_end;
        }
        return events;
    }

private:
    struct Topic {
        Publication publication{};
        Duration due = to_the_end;
        Duration until{};
        Duration silent_at = to_the_end;
    };

    const model::System& system_;
    std::vector<Topic> topics_;  // for each import
};

}  // namespace executor::hil
