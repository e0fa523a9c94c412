#include <algorithm>
#include <bit>
#include <cctype>
#include <set>

#include "tools/gen/emit.hpp"

namespace executor::gen {
namespace {

using can::dbc::Message;
using can::dbc::Signal;
using can::detail::Coding;

bool is_integer(const Signal& signal) { return can::detail::is_unscaled(signal.layout); }

std::string value_type(const Signal& signal) {
    if (!is_integer(signal)) return "double";
    const bool is_signed = signal.layout.coding == Coding::signed_integer;
    if (signal.layout.bits == 1 && !is_signed) return "bool";
    return fmt::format("std::{}int{}_t", is_signed ? "" : "u", std::max(std::bit_ceil(signal.layout.bits), 8U));
}

std::string value_literal(const Signal& signal, std::uint64_t raw) {
    can::Frame frame;
    can::detail::write_raw(frame.data.data(), signal.layout, raw);
    if (!is_integer(signal)) return double_literal(can::detail::decode<double>(frame.data.data(), signal.layout));
    if (signal.layout.coding == Coding::signed_integer) {
        const auto value = can::detail::decode<std::int64_t>(frame.data.data(), signal.layout);
        return value == INT64_MIN ? "INT64_MIN" : fmt::to_string(value);
    }
    const auto value = can::detail::decode<std::uint64_t>(frame.data.data(), signal.layout);
    if (signal.layout.bits == 1) return fmt::to_string(value != 0);
    return fmt::format("{}{}", value, value > INT32_MAX ? "U" : "");
}

class MessageWriter {
public:
    MessageWriter(Code& code, const Message& message, std::string name)
        : code_{code},
          message_{message},
          name_{std::move(name)},
          scope_{{name_, "frame_id", "frame_length", "frame_layout", "decode", "encode", "wire"}} {
        for (const Signal& signal : message.signals) fields_.push_back(scope_.claim(snake_case(signal.name)));
    }

    void write() {
        code_.line("\nstruct {} {{", name_);
        code_.line("    static constexpr std::uint32_t frame_id = 0x{:X};", message_.id);
        code_.line("    static constexpr std::uint8_t frame_length = {};\n", message_.sent_length());
        // Integers first: where two tables want one name, theirs must not change.
        for (const bool integers : {true, false}) {
            for (const Signal& signal : message_.signals) {
                if (is_integer(signal) == integers) write_choices(signal);
            }
        }
        for (std::size_t i = 0; i < fields_.size(); ++i) {
            const Signal& signal = message_.signals[i];
            const std::string unit = comment_text(signal.unit);
            code_.line("    {} {} = {};{}", value_type(signal), fields_[i],
                       value_literal(signal, model::start_raw(signal)), unit.empty() ? "" : "  ///< " + unit);
        }
        write_decode();
        write_encode();
        code_.line("\nprivate:");
        code_.line("    static constexpr std::array<wire::SignalLayout, {}> frame_layout{{{}", fields_.size(),
                   fields_.empty() ? "" : "{");
        for (std::size_t i = 0; i < fields_.size(); ++i) {
            code_.line("        {},  // {}", layout_literal(message_.signals[i].layout), fields_[i]);
        }
        code_.line("    {}}};\n}};", fields_.empty() ? "" : "}");
    }

    /// The struct of a scan over this message's pages.
    void write_scan(const model::Edge& scan, const std::string& name) {
        std::vector<std::vector<std::size_t>> pages;
        std::size_t count = 0;
        for (const std::uint64_t page : scan.pages) count += pages.emplace_back(signals_on(page)).size();
        code_.line("\n/// Each message has the signals of all its pages.\nstruct {} : std::array<{}, {}> {{", name,
                   name_, scan.messages.size());
        code_.line("    /// Those on pages again: by message, by page, and by their place in the frame.");
        code_.line("    std::array<double, {}> signals;\n", count * scan.messages.size());
        code_.line(
            "    static void decode(const executor::can::Frame& frame, void* sample, std::size_t index) noexcept {{");
        code_.line("        auto& scan = *static_cast<{}*>(sample);\n        auto& all = scan[index / {}];", name,
                   pages.size());
        code_.line("        [[maybe_unused]] double* const signals = scan.signals.data() + index / {} * {};",
                   pages.size(), count);
        code_.line("        const auto page = value_type::decode(frame);");
        for (std::size_t i = 0; i < fields_.size(); ++i) {
            if (!message_.signals[i].multiplexor) code_.line("        all.{0} = page.{0};", fields_[i]);
        }
        code_.line("        switch (index % {}) {{", pages.size());
        for (std::size_t page = 0, position = 0; page < pages.size(); ++page) {
            code_.line("            case {}:", page);
            for (const std::size_t i : pages[page])
                code_.line("                signals[{0}] = static_cast<double>(all.{1} = page.{1});", position++,
                           fields_[i]);
            code_.line("                break;");
        }
        code_.line("        }}\n    }}\n}};");
    }

private:
    [[nodiscard]] std::vector<std::size_t> signals_on(std::uint64_t page) const {
        const auto has_page = [&](const can::dbc::Range& range) { return range.first <= page && page <= range.last; };
        std::vector<std::size_t> signals;
        for (std::size_t i = 0; i < fields_.size(); ++i) {
            if (std::ranges::any_of(message_.signals[i].selected_by, has_page)) signals.push_back(i);
        }
        std::ranges::stable_sort(signals, {},
                                 [&](std::size_t i) { return can::detail::bits_before(message_.signals[i].layout); });
        return signals;
    }

    /// Plain enumerators in a struct: scoped, yet assignable to the field, which may hold any other value too.
    /// A scaled signal gets its physical values as constants.
    void write_choices(const Signal& signal) {
        if (signal.choices.empty()) return;
        std::string capitalised = identifier(signal.name);
        capitalised[0] = static_cast<char>(std::toupper(capitalised[0]));
        const std::string name = scope_.claim(capitalised);
        Scope labels{{name}};
        code_.line("    struct {} {{", name);
        if (is_integer(signal)) code_.line("        enum : {} {{", value_type(signal));
        for (const auto& choice : signal.choices) {
            const std::string label = labels.claim(snake_case(choice.label));
            const std::string value = value_literal(signal, static_cast<std::uint64_t>(choice.raw));
            code_.line(
                fmt::runtime(is_integer(signal) ? "            {} = {}," : "        static constexpr double {} = {};"),
                label, value);
        }
        code_.line("{}    }};\n", is_integer(signal) ? "        };\n" : "");
    }

    /// When the frame carries the signal; empty if it always does.
    [[nodiscard]] std::string condition(const Signal& signal) const {
        std::vector<std::string> terms;
        for (const Signal* below = &signal; below->multiplexor; below = &message_.signals[*below->multiplexor]) {
            std::vector<std::string> ranges;
            for (const auto& range : below->selected_by) {
                ranges.push_back(fmt::format("wire::selects(frame.data.data(), frame_layout[{}], {}U, {}U)",
                                             *below->multiplexor, range.first, range.last));
            }
            terms.push_back(fmt::format(fmt::runtime(ranges.size() > 1 ? "({})" : "{}"), fmt::join(ranges, " || ")));
        }
        return fmt::to_string(fmt::join(terms, " && "));
    }

    void write_decode() {
        code_.line(
            "\n    /// Signals that the frame's multiplexors do not select are zero. Threads: any. Realtime: safe.");
        code_.line(
            "    static {} decode([[maybe_unused]] const executor::can::Frame& frame) noexcept {{\n        return {{",
            name_);
        for (std::size_t i = 0; i < fields_.size(); ++i) {
            const std::string type = value_type(message_.signals[i]);
            const std::string value = fmt::format("wire::decode<{}>(frame.data.data(), frame_layout[{}])", type, i);
            const std::string when = condition(message_.signals[i]);
            code_.line("            .{} = {},", fields_[i],
                       when.empty() ? value : fmt::format("{} ? {} : {}{{}}", when, value, type));
        }
        code_.line("        }};\n    }}");
    }

    void write_encode() {
        code_.line("\n    /// Rounds to nearest and saturates. Returns false for a NaN. Threads: any. Realtime: safe.");
        code_.line("    bool encode(executor::can::Frame& frame) const noexcept {{");
        code_.line("        frame = {{.id = frame_id, .length = frame_length{}{}{}}};",
                   message_.extended ? ", .extended = true" : "", message_.fd ? ", .fd = true" : "",
                   message_.bit_rate_switch ? ", .bit_rate_switch = true" : "");
        std::vector<std::string> terms;
        for (const std::size_t i : model::encoding_order(message_)) {
            const std::string call =
                fmt::format("wire::encode(frame.data.data(), frame_layout[{}], this->{})", i, fields_[i]);
            const std::string when = condition(message_.signals[i]);
            terms.push_back(when.empty() ? call : fmt::format("(!({}) || {})", when, call));
        }
        if (terms.empty()) terms.emplace_back("true");
        code_.line("        return {};\n    }}", fmt::join(terms, " &&\n               "));
    }

    Code& code_;
    const Message& message_;
    std::string name_;
    Scope scope_;
    std::vector<std::string> fields_;
};

}  // namespace

std::string emit_messages(const model::System& system, const Names& names) {
    Code code{system};
    code.line("#pragma once\n\n#include <array>\n#include <cstdint>\n");
    code.line("#include <executor/codec/detail/signal.hpp>\n#include <executor/codec/frame.hpp>");
    std::vector<std::string> later;
    for (std::size_t channel = 0; channel < system.channels.size(); ++channel) {
        const std::string scope = identifier(system.channels[channel].name);
        code.line("\nnamespace gen::{} {{\n\nnamespace wire = executor::can::detail;", scope);
        std::set<const Message*> written;
        for (const model::Edge& edge : system.edges) {
            if (!edge.is_from_dbc() || edge.channel != channel || !written.insert(edge.messages[0]).second) continue;
            const std::string& name = names.message(channel, *edge.messages[0]);
            if (const std::string* shared = names.alias(channel, *edge.messages[0])) {
                later.push_back(fmt::format("namespace gen::{} {{ using {} = {}; }}", scope, name, *shared));
            } else {
                MessageWriter{code, *edge.messages[0], name}.write();
            }
        }
        code.line("\n}}  // namespace gen::{}", scope);
    }
    if (!later.empty()) code.line("\n// One class has these at one port.\n{}", fmt::join(later, "\n"));
    for (std::size_t i = 0; i < system.edges.size(); ++i) {
        const model::Edge& edge = system.edges[i];
        if (edge.pages.empty()) continue;
        code.line("\nnamespace gen::{} {{", identifier(system.channels[edge.channel].name));
        MessageWriter{code, *edge.messages[0], names.message(edge.channel, *edge.messages[0])}.write_scan(
            edge, names.paged_scan(i));
        code.line("\n}}  // namespace");
    }
    return code.text();
}

}  // namespace executor::gen
