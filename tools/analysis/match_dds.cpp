#include <fmt/core.h>

#include <list>

#include "src/ros/msg_text.hpp"
#include "src/support/text.hpp"
#include "tools/analysis/crossings.hpp"
#include "tools/model/wire_types.hpp"

namespace executor::analysis {
namespace {

struct End {
    const model::DdsEndpoint& endpoint;
    const ros::WireType& type;
};

/// The first line of their .msg files in which they differ.
std::string first_difference(const ros::Layout& ours, const ros::Layout& theirs) {
    const std::string left = ros::msg_text_with_parts(ours);
    const std::string right = ros::msg_text_with_parts(theirs);
    for (std::string_view here = left, there = right; !here.empty() || !there.empty();) {
        const auto shown = [](std::string_view line) { return line.empty() || line[0] == '=' ? "no more" : line; };
        const std::string_view one = take_until(here, '\n');
        const std::string_view other = take_until(there, '\n');
        if (one != other) return fmt::format("'{}' here, and '{}' there", shown(one), shown(other));
    }
    return {};
}

/// The path of the first string or sequence that the writer can fill beyond the reader's bound. They have one type.
// NOLINTNEXTLINE(misc-no-recursion): as deep as the type
std::optional<std::string> find_tighter_bound(const ros::Layout& ours, const ros::Layout& theirs,
                                              const std::string& path) {
    for (std::size_t i = 0; i < std::min(ours.fields.size(), theirs.fields.size()); ++i) {
        const ros::Layout::Field& field = ours.fields[i];
        const ros::Layout::Field& other = theirs.fields[i];
        if (field.count < other.count) return path;
        if (field.nested == nullptr || other.nested == nullptr) continue;
        const std::string inner =
            ours.is_list ? path + (field.nested->is_text ? "[]" : "") : path + (path.empty() ? "" : ".") + field.name;
        if (auto found = find_tighter_bound(*field.nested, *other.nested, inner)) return found;
    }
    return std::nullopt;
}

Result<void> match(const End& reader, const End& writer) {
    const ros::Layout& ours = reader.type.message();
    const ros::Layout& theirs = writer.type.message();
    if (reader.endpoint.domain != writer.endpoint.domain)
        return Error{fmt::format("is in domain {}", writer.endpoint.domain), "give both one 'domain'"};
    if (ros::type_name(ours) != ros::type_name(theirs))
        return Error{fmt::format("has the type {}, and not {}", ros::type_name(theirs), ros::type_name(ours)),
                     "give both types one name, and both systems one 'package'"};
    if (ros::description_of(ours) != ros::description_of(theirs))
        return Error{"has other fields: " + first_difference(ours, theirs), "give both types the same fields"};
    if (reader.endpoint.qos.is_reliable && !writer.endpoint.qos.is_reliable)
        return Error{"is best_effort, which a reliable subscription does not match",
                     "give this 'reliability: best_effort'"};
    if (reader.endpoint.qos.is_transient_local && !writer.endpoint.qos.is_transient_local)
        return Error{"is volatile, which a transient_local subscription does not match", "give both one 'durability'"};
    return {};
}

}  // namespace

void match_dds(std::span<const model::System> systems, model::Diagnostics& diagnostics) {
    std::list<model::WireTypes> types;
    std::vector<End> readers;
    std::multimap<std::string_view, End> writers;
    for (const model::System& system : systems) {
        if (!system.dds || systems.size() < 2) continue;
        model::WireTypes& own = types.emplace_back(system);
        for (const model::Edge& edge : system.edges) {
            if (edge.subscription) readers.push_back({*edge.subscription, own.of(*edge.subscription)});
            if (edge.publication)
                writers.emplace(edge.publication->name, End{*edge.publication, own.of(*edge.publication)});
        }
    }
    for (const End& reader : readers) {
        const auto [first, last] = writers.equal_range(reader.endpoint.name);
        const auto is_in_domain = [&](const auto& each) {
            return each.second.endpoint.domain == reader.endpoint.domain;
        };
        const bool has_writer = std::any_of(first, last, is_in_domain);
        for (auto each = first; each != last; ++each) {
            if (has_writer && !is_in_domain(*each)) continue;  // domains are there to keep like names apart
            const End& writer = each->second;
            const model::Location& there = writer.endpoint.location;
            const std::string subject = fmt::format("the publication of {} ({}:{})", reader.endpoint.name,
                                                    there.file->path.string(), there.line);
            if (const auto matched = match(reader, writer); !matched) {
                diagnostics.error(reader.endpoint.location,
                                  {subject + ' ' + matched.error().message, matched.error().hint});
            } else if (const auto path = find_tighter_bound(reader.type.message(), writer.type.message(), "")) {
                diagnostics.warning(
                    reader.endpoint.location,
                    {fmt::format("{} can have more in '{}' than this takes, and such a sample is refused", subject,
                                 *path),
                     "give both types the same 'bounds'"});
            }
        }
    }
}

}  // namespace executor::analysis
