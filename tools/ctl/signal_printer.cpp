#include "tools/ctl/signal_printer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "src/support/text.hpp"
#include "tools/ctl/value_text.hpp"

namespace executor::ctl {
namespace {

using can::dbc::Message;
using can::dbc::Signal;
using can::dbc::Value;

/// What is the same in each frame of a message is made into text once.
class Printer : public ISignalPrinter {
public:
    std::size_t prepare(const Message& message) final {
        Texts& texts = texts_.emplace_back(Texts{&message, message_text(message)});
        for (const Signal& signal : message.signals) texts.signals.push_back(signal_text(signal));
        return texts_.size() - 1;
    }

protected:
    struct Texts {
        const Message* message;
        std::string name;
        std::vector<std::string> signals{};

        [[nodiscard]] const std::string& of(const Signal& signal) const {
            return signals[static_cast<std::size_t>(&signal - message->signals.data())];
        }
    };

    [[nodiscard]] virtual std::string interface_text(std::string_view interface) const = 0;
    [[nodiscard]] virtual std::string message_text(const Message& message) const = 0;
    [[nodiscard]] virtual std::string signal_text(const Signal& signal) const = 0;

    [[nodiscard]] const Texts& texts_of(std::size_t message) const { return texts_[message]; }

    const std::string& text_of(std::string_view interface) {
        auto& [name, text] = interfaces_[static_cast<unsigned char>(interface.back()) % interfaces_.size()];
        if (name != interface) text = interface_text(name = interface);
        return text;
    }

private:
    std::vector<Texts> texts_;
    std::array<std::pair<std::string, std::string>, 16> interfaces_;  // a cache, by the last character
};

class JsonPrinter final : public Printer {
    [[nodiscard]] std::string interface_text(std::string_view interface) const override {
        return R"(,"interface":)" + json_quoted(interface) + R"(,"id":)";
    }
    [[nodiscard]] std::string message_text(const Message& message) const override {
        return fmt::format(R"(,"extended":{},"message":{},"signals":{{)", message.extended, json_quoted(message.name));
    }
    [[nodiscard]] std::string signal_text(const Signal& signal) const override {
        return json_quoted(signal.name) + ':';
    }

    void print(std::string& text, const can::LogEntry& entry, std::size_t message) override {
        const Texts& texts = texts_of(message);
        text += R"({"time":)";
        append_time(text, entry.frame.time);
        text += text_of(entry.interface);
        append_number(text, entry.frame.id);
        text += texts.name;
        for_each_signal(*texts.message, entry.frame, [&](const Signal& signal, const Value& value) {
            text += texts.of(signal);
            if (const auto* number = std::get_if<double>(&value); number != nullptr && !std::isfinite(*number)) {
                text += "null";
            } else {
                append_value(text, value);
            }
            text += ',';
        });
        if (text.back() == ',') text.pop_back();
        text += "}}\n";
    }

    void print_transfer(std::string& text, const can::LogEntry& entry, const std::string& name,
                        std::span<const std::uint8_t> bytes) override {
        text += fmt::format(R"({{"time":{}{}{},"extended":{},"message":{},"signals":{{}},"isotp":"{:02x}"}})"
                            "\n",
                            time_text(entry.frame.time), text_of(entry.interface), entry.frame.id, entry.frame.extended,
                            json_quoted(name), fmt::join(bytes, ""));
    }
};

class CsvPrinter final : public Printer {
public:
    explicit CsvPrinter(std::string& text) { text += "time,interface,id,extended,message,signal,value,unit\n"; }

private:
    [[nodiscard]] std::string interface_text(std::string_view interface) const override {
        return ',' + csv_field(interface) + ',';
    }
    [[nodiscard]] std::string message_text(const Message& message) const override {
        return fmt::format(",{},{},", message.extended, csv_field(message.name));
    }
    [[nodiscard]] std::string signal_text(const Signal& signal) const override { return csv_field(signal.name) + ','; }

    void print(std::string& text, const can::LogEntry& entry, std::size_t message) override {
        const Texts& texts = texts_of(message);
        start_.clear();
        append_time(start_, entry.frame.time);
        start_ += text_of(entry.interface);
        append_number(start_, entry.frame.id);
        start_ += texts.name;
        const std::size_t before = text.size();
        for_each_signal(*texts.message, entry.frame, [&](const Signal& signal, const Value& value) {
            text.append(start_).append(texts.of(signal));
            append_value(text, value);
            text.append(",").append(csv_field(signal.unit)).append("\n");
        });
        if (text.size() == before) text.append(start_).append(",,\n");
    }

    void print_transfer(std::string& text, const can::LogEntry& entry, const std::string& name,
                        std::span<const std::uint8_t> bytes) override {
        text += fmt::format("{}{}{},{},{},isotp,{:#04x},\n", time_text(entry.frame.time), text_of(entry.interface),
                            entry.frame.id, entry.frame.extended, csv_field(name), fmt::join(bytes, " "));
    }

    std::string start_;
};

class TablePrinter final : public Printer {
public:
    TablePrinter(const std::vector<const Message*>& messages, std::string& text) {
        constexpr std::size_t widest = 32;
        for (const Message* message : messages) {
            message_width_ = std::clamp(message->name.size(), message_width_, widest);
            for (const Signal& signal : message->signals)
                signal_width_ = std::clamp(signal.name.size(), signal_width_, widest);
        }
        text += fmt::format("{:>17}  {:9} {:>8}  {:{}}  {:{}}  {:>12}\n", "time", "interface", "id", "message",
                            message_width_, "signal", signal_width_, "value");
    }

private:
    [[nodiscard]] std::string interface_text(std::string_view interface) const override {
        return fmt::format("{:9}", excerpt(interface));
    }
    [[nodiscard]] std::string message_text(const Message& message) const override {
        return fmt::format("{:{}}", excerpt(message.name, 200), message_width_);
    }
    [[nodiscard]] std::string signal_text(const Signal& signal) const override {
        return fmt::format("{:{}}", excerpt(signal.name, 200), signal_width_);
    }

    /// Each row is whole, so that grep finds a signal with its time.
    void print(std::string& text, const can::LogEntry& entry, std::size_t message) override {
        const Texts& texts = texts_of(message);
        const can::Frame& frame = entry.frame;
        const std::string start = fmt::format("{:>17}  {} {:>8}  {}", time_text(frame.time), text_of(entry.interface),
                                              id_text(frame.id, frame.extended), texts.name);
        const std::size_t before = text.size();
        for_each_signal(*texts.message, frame, [&](const Signal& signal, const Value& value) {
            const std::string number = value_text(value);
            text.append(start).append("  ").append(texts.of(signal));
            text.append(14 - std::min<std::size_t>(number.size(), 12), ' ').append(number);
            if (!signal.unit.empty()) text += ' ' + excerpt(signal.unit);
            if (const auto label = label_of(signal, frame); !label.empty()) text += " (" + excerpt(label) + ')';
            text += '\n';
        });
        if (text.size() == before) text += start + '\n';
    }

    void print_transfer(std::string& text, const can::LogEntry& entry, const std::string& name,
                        std::span<const std::uint8_t> bytes) override {
        text += fmt::format("{:>17}  {} {:>8}  {}  {}\n", time_text(entry.frame.time), text_of(entry.interface),
                            id_text(entry.frame.id, entry.frame.extended), name, format_hex_bytes(bytes));
    }

    std::size_t message_width_ = 7;
    std::size_t signal_width_ = 6;
};

}  // namespace

std::unique_ptr<ISignalPrinter> make_signal_printer(Style style, const std::vector<const Message*>& messages,
                                                    std::string& text) {
    if (style == Style::json) return std::make_unique<JsonPrinter>();
    if (style == Style::csv) return std::make_unique<CsvPrinter>(text);
    return std::make_unique<TablePrinter>(messages, text);
}

}  // namespace executor::ctl
