#include "tests/timing/search.hpp"

#include <fmt/core.h>

#include <random>

#include "src/support/text.hpp"

namespace executor::test {
namespace {

using namespace std::chrono_literals;

class Search {
public:
    Search(const model::System& system, const analysis::Timing& timing) : player_{system}, timing_{timing} {}

    Observations run(unsigned plays, bool loses_devices) && {
        for (unsigned play = 0; play < plays; ++play) {
            Phasing phasing = play <= plays / 8 || phasings_.empty() ? aligned() : changed();
            phasing.loses_devices = loses_devices;
            for (const auto& [name, seen] : player_.play(phasing)) {
                Seen& worst = worst_[name];
                const std::uint64_t lost = std::max(worst.lost, seen.lost);
                // An equal one is taken too, to get across flat ground.
                if (seen.longest >= worst.longest) {
                    worst = seen;
                    phasings_[name] = phasing;
                }
                worst.lost = lost;
            }
        }
        return std::move(worst_);
    }

private:
    double chance() { return std::uniform_real_distribution<>{}(random_); }
    /// From a microsecond up to `most`, with each magnitude as likely as the next.
    Duration up_to(Duration most) { return std::chrono::floor<Duration>(1us * std::pow(most / 1.0us, chance())); }
    template <class Items>
    auto& any_of(Items& items) {
        return items[random_() % items.size()];
    }

    Phasing aligned() {
        Phasing phasing = player_.plain_phasing();
        // The system's own periods mostly meet at 40 ms.
        const Duration instant = 40ms + (chance() < 0.5 ? 0ms : static_cast<int>(random_() % 20) * 1ms) + up_to(1ms);
        const Duration spread = up_to(5ms);
        for (Duration& phase : phasing.phases) phase = instant - std::chrono::floor<Duration>(spread * chance());
        phasing.noise = chance() < 0.6 ? 0 : chance() / 2;
        phasing.seed = static_cast<unsigned>(random_());
        return phasing;
    }

    const analysis::Bound& choose_bound() {
        const analysis::Bound* bound = nullptr;
        for (int tries = 0; tries < 50; ++tries) {
            const analysis::Bound& other = any_of(timing_.bounds);
            if (!other.time || !other.guess.message.empty() || !phasings_.contains(other.name)) continue;
            bound = &other;
            const double room = 1 - 1.0 * worst_[other.name].longest / *other.time;
            if (chance() < (other.kind == analysis::Bound::Kind::chain ? 3 : other.is_ours ? 1 : 0.4) * (room + 0.03))
                break;
        }
        return bound != nullptr ? *bound : timing_.bounds[0];
    }

    static void shift(Phasing& phasing, Duration by) {
        for (Duration& phase : phasing.phases) phase += by;
    }

    /// One frame of another node has just begun at that instant, and the rest come right behind it.
    void crowd(Phasing& phasing, std::size_t channel, Duration instant) {
        const std::vector<std::size_t> bystanders = player_.bystanders_on(channel);
        for (const std::size_t phase : bystanders) phasing.phases[phase] = instant;
        phasing.phases[any_of(bystanders)] -= 1us;
    }

    Phasing changed() {
        const std::string& name = choose_bound().name;
        if (!phasings_.contains(name)) return aligned();
        Phasing phasing = phasings_[name];
        const Seen& seen = worst_[name];
        const auto either_way = [&](Duration most) { return chance() < 0.5 ? up_to(most) : -up_to(most); };
        for (bool goes_on = true; goes_on; goes_on = chance() < 0.55) {
            const double kind = chance();
            if (seen.channel && chance() < 0.3) {
                const Duration other = any_of(seen.queued);
                // Its frame then comes right behind that one, unless both are cyclic.
                if (chance() < 0.3) shift(phasing, other - seen.queued[0] + up_to(300us));
                crowd(phasing, *seen.channel, chance() < 0.4 ? seen.queued[0] : other);
            } else if (kind < 0.3) {
                any_of(phasing.phases) = seen.since + std::chrono::floor<Duration>(seen.longest * chance());
            } else if (kind < 0.55) {
                any_of(phasing.phases) = seen.since - up_to(3ms);
            } else if (kind < 0.75) {
                any_of(phasing.phases) += either_way(2ms);
            } else if (kind < 0.87) {
                shift(phasing, either_way(20ms));
            } else if (kind < 0.96) {
                any_of(phasing.efforts) = std::clamp(chance() * 3 - 1, 0.0, 1.0);
            } else {
                phasing.noise = chance() < 0.5 ? 0 : chance() / 2;
                phasing.seed = static_cast<unsigned>(random_());
            }
        }
        return phasing;
    }

    Player player_;
    const analysis::Timing& timing_;
    std::mt19937 random_{1};  // NOLINT(cert-msc*): the same search each time
    Observations worst_;
    std::map<std::string, Phasing> phasings_;
};

}  // namespace

Observations search(const model::System& system, const analysis::Timing& timing, unsigned plays, bool loses_devices) {
    return Search{system, timing}.run(plays, loses_devices);
}

std::string violations(const analysis::Timing& timing, const Observations& seen, bool loses_devices) {
    std::string text;
    for (const analysis::Bound& bound : timing.bounds) {
        const auto limit = loses_devices ? bound.on_fallbacks : bound.time;
        const auto found = seen.find(bound.name);
        if (!limit || found == seen.end() || !bound.guess.message.empty()) continue;
        const auto& [longest, since, lost, channel, queued] = found->second;
        if (longest > *limit) {
            text += fmt::format("'{}' took {} ns from {}, but its bound is {} ns\n", bound.name, longest.count(),
                                format_duration(since), limit->count());
            for (const analysis::Part& part : loses_devices ? std::vector<analysis::Part>{} : bound.parts)
                text += fmt::format("{:>12}  {}\n", format_duration(part.time), part.what);
        }
        if (lost > 0 && !loses_devices && bound.loss.message.empty() && !bound.is_missed())
            text += fmt::format("'{}' lost {} samples with no warning\n", bound.name, lost);
    }
    return text;
}

}  // namespace executor::test
