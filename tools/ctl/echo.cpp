#include <fmt/format.h>

#include <cmath>
#include <cstring>
#include <deque>
#include <thread>

#include "src/core/clock.hpp"
#include "src/support/text.hpp"
#include "tools/ctl/attachment.hpp"
#include "tools/ctl/live.hpp"

namespace executor::ctl {
namespace {

using Bytes = std::span<const std::byte>;

/// Prints a sample by its type's fields, as JSON or for people.
class SamplePrinter {
public:
    SamplePrinter(const Json& types, bool json) : types_{types}, json_{json} {}

    [[nodiscard]] std::string text_of(const std::string& type, Bytes bytes) const {  // NOLINT(misc-no-recursion)
        if (!types_.contains(type)) return hex_of(bytes);
        std::vector<std::string> fields;
        for (const Json& field : types_[type]) {
            const std::string name = field.at("name");
            fields.push_back((json_ ? json_quoted(name) + ":" : name + ": ") + field_text(field, bytes));
        }
        return fmt::format("{{{}}}", fmt::join(fields, json_ ? "," : ", "));
    }

private:
    static constexpr std::size_t most_shown = 8;  // of an array, to people

    [[nodiscard]] std::string field_text(const Json& field, Bytes bytes) const {  // NOLINT(misc-no-recursion)
        const std::string type = field.at("type");
        const std::size_t count = field.at("count");
        const std::size_t nested = field.at("size");
        const std::size_t size = nested > 0 ? nested : parse_number<std::size_t>(type.substr(1)).value_or(8) / 8;
        std::vector<std::string> values;
        for (std::size_t i = 0, at = field.at("offset"); i < std::max<std::size_t>(count, 1); ++i, at += size) {
            if (!json_ && i == most_shown) {
                values.push_back(fmt::format("... {} more", count - i));
                break;
            }
            if (at + size > bytes.size()) return "null";
            values.push_back(nested > 0 ? text_of(type, bytes.subspan(at, size))
                                        : scalar_text(type[0], bytes.subspan(at, size)));
        }
        return count == 0 ? values[0] : fmt::format("[{}]", fmt::join(values, json_ ? "," : ", "));
    }

    [[nodiscard]] std::string scalar_text(char kind, Bytes bytes) const {
        std::uint64_t bits = 0;
        std::memcpy(&bits, bytes.data(), std::min(bytes.size(), sizeof bits));
        const std::size_t unused = 64 - 8 * bytes.size();
        if (kind == 'u') return fmt::to_string(bits);
        if (kind == 'i') return fmt::to_string(static_cast<std::int64_t>(bits << unused) >> unused);
        const auto text = [&](auto number) {
            return json_ && !std::isfinite(number) ? "null" : fmt::to_string(number);
        };
        return unused > 0 ? text(std::bit_cast<float>(static_cast<std::uint32_t>(bits)))
                          : text(std::bit_cast<double>(bits));
    }

    [[nodiscard]] std::string hex_of(Bytes bytes) const {
        const Bytes shown = json_ ? bytes : bytes.first(std::min(bytes.size(), 4 * most_shown));
        const std::span digits{reinterpret_cast<const unsigned char*>(shown.data()), shown.size()};
        return fmt::format("\"{:02X}{}\"", fmt::join(digits, ""), shown.size() < bytes.size() ? "..." : "");
    }

    const Json& types_;
    bool json_;
};

/// Over the last second or two samples, by sequence numbers, so that those which this viewer misses count too.
class RateMeter {
public:
    std::optional<double> add(std::uint64_t sequence, Time now) {
        if (!seen_.empty() && sequence <= seen_.back().first) seen_.clear();
        seen_.emplace_back(sequence, now);
        while (seen_.size() > 2 && now - seen_[1].second >= std::chrono::seconds{1}) seen_.pop_front();
        const std::chrono::duration<double> span = now - seen_[0].second;
        if (span < std::chrono::milliseconds{20}) return std::nullopt;
        return static_cast<double>(sequence - seen_[0].first) / span.count();
    }

private:
    std::deque<std::pair<std::uint64_t, Time>> seen_;
};

std::string line_of(bool json, std::uint64_t sequence, std::optional<double> rate, bool valid,
                    const std::string& value) {
    const std::string hertz = rate ? fmt::format("{:.1f}", *rate) : (json ? "null" : "-");
    if (!json) return fmt::format("{:>7} {:>7} Hz  {}\n", sequence, hertz, valid ? value : "invalid");
    return fmt::format(R"({{"sequence":{},"rate_hz":{},"valid":{},"value":{}}}{})", sequence, hertz, valid,
                       valid ? value : "null", '\n');
}

}  // namespace

Result<void> echo(const LiveOptions& options, const Print& print, Console& console) {
    auto attachment = Attachment::open(options.system);
    EXECUTOR_TRY(attachment);
    const Json& topics = attachment->status.at("topics");
    if (!topics.contains(options.topic)) {
        std::vector<std::string> known;
        for (const auto& item : topics.items()) known.push_back(item.key());
        return Error{fmt::format("'{}' has no topic '{}' in iceoryx", attachment->name, excerpt(options.topic)),
                     suggest(options.topic, known)};
    }
    const Json& topic = topics[options.topic];
    EXECUTOR_TRY(attachment->viewer->subscribe(topic.at("service"), 4));

    const SamplePrinter printer{attachment->status.at("types"), options.json};
    RateMeter meter;
    std::uint64_t shown = 0;
    std::uint64_t last = 0;
    std::uint64_t missed = 0;
    std::string line;
    const auto format = [&](Bytes payload, const SampleHeader* header) {
        const std::uint64_t sequence = header != nullptr ? header->sequence : last + 1;
        if (shown++ > 0 && sequence > last) missed += sequence - last - 1;
        last = sequence;
        const std::string type = payload.size() == topic.at("size") ? topic.at("type") : "";
        line = line_of(options.json, sequence, meter.add(sequence, monotonic_now()),
                       header == nullptr || header->valid != 0, printer.text_of(type, payload));
    };
    while ((options.count == 0 || shown < options.count) && attachment->is_running()) {
        // Printed once the chunk is given back, since a pipe may block.
        if (attachment->viewer->take(format)) {
            EXECUTOR_TRY(print(line));
        } else {
            std::this_thread::sleep_for(std::chrono::milliseconds{1});
        }
    }
    if (missed > 0) console.warn(fmt::format("{} samples between these were not shown", missed));
    return {};
}

}  // namespace executor::ctl
