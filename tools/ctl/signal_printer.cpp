#include "tools/ctl/signal_printer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>

#include "src/support/text.hpp"

namespace executor::ctl {
namespace {

using can::dbc::Message;
using can::dbc::Signal;
using can::dbc::Value;

/// A double is written with the fewest digits that read back the same.
template <class Number>
void append_number(std::string& text, Number number) {
    std::array<char, 32> digits;
    const char* end = std::to_chars(digits.begin(), digits.end(), number).ptr;
    text.append(digits.data(), static_cast<std::size_t>(end - digits.data()));
}

void append_value(std::string& text, const Value& value) {
    std::visit([&](auto number) { append_number(text, number); }, value);
}

void append_time(std::string& text, Time time) {
    const auto micros = time.time_since_epoch() / std::chrono::microseconds{1};
    append_number(text, micros / 1'000'000);
    append_number(text, micros % 1'000'000 + 1'000'000);
    text[text.size() - 7] = '.';  // in place of the 1 that kept the zeros
}

/// A spreadsheet would run a text that starts like a formula. A lone dash, the usual unit of a plain number, is none.
std::string csv_field(std::string_view text) {
    const std::string_view word = trim(text);
    const bool is_formula = word.size() > 1 && std::string_view{"=+-@"}.find(word[0]) != std::string_view::npos;
    if (!is_formula && text.find_first_of(",;\t\"\r\n") == std::string_view::npos) return std::string{text};
    std::string field = is_formula ? "\"'" : "\"";
    for (const char c : text) field.append(c == '"' ? 2 : 1, c);
    return field + '"';
}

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
        std::string time;
        append_time(time, frame.time);
        const std::string start = fmt::format("{:>17}  {} {:>8}  {}", time, text_of(entry.interface),
                                              fmt::format("{:0{}X}", frame.id, frame.extended ? 8 : 3), texts.name);
        const std::size_t before = text.size();
        for_each_signal(*texts.message, frame, [&](const Signal& signal, const Value& value) {
            const auto* scaled = std::get_if<double>(&value);
            std::string number = scaled != nullptr ? fmt::format("{:.12g}", *scaled) : "";
            if (scaled == nullptr) append_value(number, value);
            text.append(start).append("  ").append(texts.of(signal));
            text.append(14 - std::min<std::size_t>(number.size(), 12), ' ').append(number);
            if (!signal.unit.empty()) text += ' ' + excerpt(signal.unit);
            if (const auto label = label_of(signal, frame); !label.empty()) text += " (" + excerpt(label) + ')';
            text += '\n';
        });
        if (text.size() == before) text += start + '\n';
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
