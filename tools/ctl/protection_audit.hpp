#pragma once

#include <list>
#include <optional>
#include <string>

#include "can/codec/dbc.hpp"
#include "can/codec/protection.hpp"

namespace executor::ctl {

/// Counts the counter and checksum faults in the frames of one id. Threads: one. Realtime: unsafe.
class ProtectionAudit {
public:
    struct Counter {
        std::uint64_t lost = 0;
        std::uint64_t repeated = 0;
        std::uint64_t late = 0;
    };

    struct Findings {
        std::optional<Counter> counter{};
        std::optional<std::uint64_t> corrupt{};
        std::string method{};    ///< as in a system file, if the checksum's was found by trying
        std::string unjudged{};  ///< the signals that are named like a counter or checksum, and follow no known rule
    };

    /// As a system declares it.
    explicit ProtectionAudit(const can::detail::ProtectionConfig& declared);
    /// A DBC file declares none. So every rule is tried on the signals that are named like a counter or a checksum.
    explicit ProtectionAudit(const can::dbc::Message& message);

    void check(const can::Frame& frame);
    [[nodiscard]] Findings findings() const;

private:
    struct Rule {
        Rule(const can::detail::ProtectionConfig& rule, std::string_view signal_name, std::string_view method_name)
            : config{rule}, signal{signal_name}, method{method_name} {}
        Rule(const Rule&) = delete;
        Rule& operator=(const Rule&) = delete;
        ~Rule() = default;

        void check(const can::Frame& frame);
        [[nodiscard]] bool fits_as_counter(std::uint64_t frames) const noexcept;
        [[nodiscard]] bool fits_as_checksum(std::uint64_t frames) const noexcept;

        can::detail::ProtectionConfig config;
        std::string_view signal;
        std::string_view method;
        can::ProtectionChecker checker{config};
        Counter counter;
        std::uint64_t ok = 0;
        std::uint64_t corrupt = 0;
        std::uint64_t highest_counter = 0;
        // A wrong rule may fit one payload by chance, so only a payload that has changed is evidence.
        std::array<std::uint8_t, 64> payload{};
        std::uint64_t changes = 0;
        std::uint64_t sound_changes = 0;
    };

    void add_counter_rules(const can::dbc::Signal& signal, std::uint8_t length);
    void add_checksum_rules(const can::dbc::Signal& signal, std::uint8_t length);
    [[nodiscard]] static const Rule* best_of(const std::list<Rule>& rules);

    std::list<Rule> declared_;  // lists, since a checker points to its config
    std::list<Rule> counters_;
    std::list<Rule> checksums_;
    std::string_view checksum_signal_;
    std::uint64_t frames_ = 0;
};

}  // namespace executor::ctl
