#pragma once

#include "gen/system.hpp"

namespace fcw {

/// Raises the warning, and holds it until the risk has clearly passed.
class Warner {
public:
    explicit Warner(const gen::warn::Parameters& parameters) : limits_{parameters} {}

    void run(gen::warn::Io& io) {
        if (!io.risk.valid()) return;  // the substitute goes out
        using State = gen::vehicle::CollisionWarning::State;
        const double risk = io.risk->highest;
        const bool warns = risk > (warning_ ? limits_.clear_below : limits_.warn_above);
        if (warns && !warning_)
            io.log("the risk is {:.2f}, with the lead {:.1f} m ahead", risk, io.risk->lead_distance);
        warning_ = warns;
        io.collision_warning.send({.lead_distance = io.risk->lead_distance,
                                   .time_to_collision = io.risk->time_to_collision,
                                   .risk = risk,
                                   .state = warning_ ? State::warning : State::clear});
    }

private:
    gen::warn::Parameters limits_;
    bool warning_ = false;
};

}  // namespace fcw
