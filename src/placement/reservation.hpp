#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "src/core/spin_lock.hpp"
#include "src/placement/chooser.hpp"
#include "src/placement/site.hpp"

namespace executor::placement {

/// All that is known of the jobs of one name that have the same forms. Only its choosers change.
struct Kind {
    static constexpr std::size_t most_places = 32;

    struct Form {
        bool is_cpu;
        std::string place;  ///< empty: the first executor that is running
        std::optional<gpu::GpuBackend> backend;

        bool operator==(const Form&) const = default;
    };
    struct Place {
        std::size_t form;
        std::shared_ptr<Site> site;
        double watts;

        bool operator==(const Place&) const = default;
    };

    std::vector<Form> forms{};
    std::vector<Place> places{};
    std::vector<std::size_t> models{};  ///< as a Chooser takes them
    std::shared_ptr<SpinLock> lock{};   ///< the placer's, for the choosers and the sites' backlogs
    std::array<std::unique_ptr<Chooser>, size_classes> choosers{};
};

/// A job's share of its place's load, from its decision until it ends. Threads: one at a time. Realtime: unsafe.
class Reservation {
public:
    struct Times {
        Time submitted{};
        Time began{};
        Time arrived{};  ///< with its buffers
    };

    /// Under the lock. With no `load`, the job runs on its caller and so stands in no queue.
    Reservation(std::shared_ptr<Kind> kind, Chooser& chooser, std::size_t place, const Load* load, Duration move,
                Time now) noexcept;
    Reservation(Reservation&&) noexcept = default;
    Reservation& operator=(Reservation&&) = delete;
    /// The job has not run.
    ~Reservation() { close(false, nullptr); }

    void on_submitted(Time now) const noexcept {
        if (entry_) place().site->backlog.on_submitted(*entry_, now);
    }
    void succeed(const Times& times) noexcept { close(false, &times); }
    void fail() noexcept { close(true, nullptr); }

    /// Until it has ended.
    [[nodiscard]] const Kind::Place& place() const noexcept { return kind_->places[place_]; }
    [[nodiscard]] std::size_t index() const noexcept { return place_; }
    [[nodiscard]] bool had_choice() const noexcept { return kind_->places.size() > 1; }

private:
    void close(bool failed, const Times* times) noexcept;
    [[nodiscard]] Duration learn(const Times& times, Time now) const noexcept;

    std::shared_ptr<Kind> kind_;  // null once it has ended
    Chooser* chooser_;
    std::size_t place_;
    std::optional<Backlog::Entry> entry_;
};

}  // namespace executor::placement
