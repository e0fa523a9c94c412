#include "tools/ctl/protection_audit.hpp"

#include <algorithm>
#include <cctype>

namespace executor::ctl {
namespace {

using can::detail::Checksum;

bool is_named_like(const can::dbc::Signal& signal, std::initializer_list<std::string_view> words) {
    std::string name = signal.name;
    for (char& c : name) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    return std::ranges::any_of(words, [&](std::string_view word) { return name.find(word) != std::string::npos; });
}

struct ChecksumMethod {
    std::string_view name;
    Checksum method;
    unsigned crc_bits = 0;
    bool include_id = false;
    bool include_length = false;
    bool invert = false;
};

constexpr std::array checksum_methods{
    ChecksumMethod{"sum", Checksum::additive},
    ChecksumMethod{"sum, include: [id]", Checksum::additive, 0, true},
    ChecksumMethod{"sum, include: [id, length]", Checksum::additive, 0, true, true},
    ChecksumMethod{"sum, invert: true", Checksum::additive, 0, false, false, true},
    ChecksumMethod{"xor", Checksum::exclusive_or},
    ChecksumMethod{"xor, include: [id]", Checksum::exclusive_or, 0, true},
    ChecksumMethod{"xor, invert: true", Checksum::exclusive_or, 0, false, false, true},
    ChecksumMethod{"crc8_sae_j1850", Checksum::crc8_sae_j1850, 8},
    ChecksumMethod{"crc8_h2f", Checksum::crc8_h2f, 8},
    ChecksumMethod{"crc16_ccitt_false", Checksum::crc16_ccitt_false, 16},
    ChecksumMethod{"crc16_arc", Checksum::crc16_arc, 16},
    ChecksumMethod{"crc32", Checksum::crc32, 32},
    ChecksumMethod{"crc32_p4", Checksum::crc32_p4, 32}};

}  // namespace

void ProtectionAudit::Rule::check(const can::Frame& frame) {
    using Kind = can::Verdict::Kind;
    const can::Verdict verdict = checker.check(frame);
    if (verdict.kind == Kind::ok) ++ok;
    if (verdict.kind == Kind::repeated) ++counter.repeated;
    if (verdict.kind == Kind::late) ++counter.late;
    if (verdict.kind == Kind::corrupt) ++corrupt;
    counter.lost += verdict.lost;
    if (config.counter.bits != 0) {
        highest_counter = std::max(highest_counter, can::detail::read_raw(frame.data.data(), config.counter));
        return;
    }
    auto covered = frame.data;
    can::detail::write_raw(covered.data(), config.checksum, 0);
    if (changes > 0 && covered == payload) return;
    payload = covered;
    ++changes;
    if (verdict.kind == Kind::ok) ++sound_changes;
}

bool ProtectionAudit::Rule::fits_as_counter(std::uint64_t frames) const noexcept {
    // One that wraps early would seem to lose frames in each cycle.
    const bool wraps_elsewhere = highest_counter < config.counter_max && frames > 2 * (highest_counter + 1);
    return (ok - 1) * 2 > frames - 1 && ok > 1 && !wraps_elsewhere;
}

bool ProtectionAudit::Rule::fits_as_checksum(std::uint64_t frames) const noexcept {
    return ok > 1 && ok * 2 > frames && sound_changes * 3 > changes * 2;
}

ProtectionAudit::ProtectionAudit(const can::detail::ProtectionConfig& declared) {
    can::detail::ProtectionConfig config = declared;
    if (config.method == Checksum::function) config.method = Checksum::none;  // that is in the system's program
    declared_.emplace_back(config, "", "");
}

ProtectionAudit::ProtectionAudit(const can::dbc::Message& message) {
    constexpr std::size_t most_rules = 64;
    if (message.length > 64) return;
    const auto length = static_cast<std::uint8_t>(message.length);
    for (const can::dbc::Signal& signal : message.signals) {
        if (signal.flawed || signal.multiplexor || signal.layout.coding == can::detail::Coding::ieee_float ||
            signal.layout.bits > 32 || counters_.size() + checksums_.size() > most_rules)
            continue;
        if (is_named_like(signal, {"checksum", "chks", "cksum", "crc"})) {
            add_checksum_rules(signal, length);
        } else if (signal.layout.bits > 1 && is_named_like(signal, {"count", "cnt", "alive"})) {
            add_counter_rules(signal, length);
        }
    }
}

void ProtectionAudit::add_counter_rules(const can::dbc::Signal& signal, std::uint8_t length) {
    const auto highest = static_cast<std::uint32_t>(can::detail::low_bits(signal.layout.bits));
    for (std::uint32_t most = highest; most >= (highest <= 15 ? 2 : highest - 1); --most) {
        counters_.emplace_back(
            can::detail::ProtectionConfig{
                .length = length, .counter = signal.layout, .counter_max = most, .max_lost = (most - 1) / 2},
            signal.name, "");
    }
}

void ProtectionAudit::add_checksum_rules(const can::dbc::Signal& signal, std::uint8_t length) {
    checksum_signal_ = signal.name;
    const unsigned bits = signal.layout.bits;
    const bool is_in_bytes = can::detail::bits_before(signal.layout) % 8 == 0;
    for (const auto& [name, method, crc_bits, include_id, include_length, invert] : checksum_methods) {
        if (crc_bits != 0 ? bits != crc_bits || !is_in_bytes : bits != 4 && bits % 8 != 0) continue;
        checksums_.emplace_back(can::detail::ProtectionConfig{.method = method,
                                                              .length = length,
                                                              .checksum = signal.layout,
                                                              .include_id = include_id,
                                                              .include_length = include_length,
                                                              .invert = invert},
                                signal.name, name);
    }
}

const ProtectionAudit::Rule* ProtectionAudit::best_of(const std::list<Rule>& rules) {
    return rules.empty() ? nullptr : &*std::ranges::max_element(rules, {}, &Rule::ok);
}

void ProtectionAudit::check(const can::Frame& frame) {
    for (auto* rules : {&declared_, &counters_, &checksums_}) {
        for (Rule& rule : *rules) rule.check(frame);
    }
    // Rules that can no longer win would only cost time.
    constexpr std::uint64_t lead = 64;
    if (++frames_ % lead != 0) return;
    for (auto* rules : {&counters_, &checksums_}) {
        const Rule* const best = best_of(*rules);
        const std::uint64_t most = best == nullptr ? 0 : best->ok;
        const bool is_hopeless = frames_ > 1024 + 2 * most;
        rules->remove_if([&](const Rule& rule) { return &rule != best && (is_hopeless || rule.ok + lead < most); });
    }
}

ProtectionAudit::Findings ProtectionAudit::findings() const {
    Findings findings;
    for (const Rule& rule : declared_) {
        if (rule.config.counter.bits != 0) findings.counter = rule.counter;
        if (rule.config.method != Checksum::none) findings.corrupt = rule.corrupt;
    }
    if (const Rule* rule = best_of(counters_); rule != nullptr && rule->fits_as_counter(frames_)) {
        findings.counter = rule->counter;
        findings.counter->late += rule->corrupt;  // above the highest
    } else if (rule != nullptr) {
        findings.unjudged = rule->signal;
    }
    if (const Rule* rule = best_of(checksums_); rule != nullptr && rule->fits_as_checksum(frames_)) {
        findings.corrupt = rule->corrupt;
        findings.method = rule->method;
    } else if (!checksum_signal_.empty()) {
        findings.unjudged.append(findings.unjudged.empty() ? "" : ", ").append(checksum_signal_);
    }
    return findings;
}

}  // namespace executor::ctl
