#include <gtest/gtest.h>

#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>

#include "can/codec/crc.hpp"
#include "can/codec/decoder.hpp"
#include "can/codec/protection.hpp"
#include "tests/codec/program.hpp"
#include "tools/gen/emit.hpp"
#include "tools/model/read_protection.hpp"
#include "tools/model/yaml.hpp"

namespace executor::can {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

/// Other people's files, with the values that other tools give for them.
class RealData : public testing::Test {
protected:
    void SetUp() override {
        if (!exists(test::can_data())) GTEST_SKIP() << "there is no test data in " << test::can_data();
    }

    detail::ProtectionConfig protection(const std::string& keys, const dbc::Message& message) {
        const auto node = model::Node::load(folder_.write("keys.yaml", keys), {}, diagnostics_);
        const auto read = model::read_protection(node, message);
        if (diagnostics_.errors() > 0) throw std::runtime_error{diagnostics_.text()};
        return read.value().config;
    }

    test::TempDir folder_;
    model::Diagnostics diagnostics_;
};

struct Sample {
    fs::path dbc;
    std::vector<json> lines{};
};

std::vector<Sample> samples() {
    std::vector<Sample> found;
    for (const auto& file : fs::recursive_directory_iterator{test::can_data()}) {
        if (file.path().extension() != ".dbc") continue;
        std::ifstream expected{file.path().stem() == "input" ? file.path().parent_path() / "expected.jsonl"
                                                             : fs::path{file}.replace_extension(".expected.jsonl")};
        if (expected) found.push_back({absolute(file.path())});
        for (std::string line; std::getline(expected, line);) found.back().lines.push_back(json::parse(line));
    }
    return found;
}

Frame frame_of(const std::string& hex) {
    Frame frame{.length = static_cast<std::uint8_t>(hex.size() / 2)};
    for (std::size_t i = 0; i < frame.length; ++i)
        frame.data.at(i) = static_cast<std::uint8_t>(std::stoi(hex.substr(2 * i, 2), nullptr, 16));
    return frame;
}

/// Integers must agree in every digit.
void expect_value(const json& expected, const dbc::Signal& signal, const std::string& text) {
    if (detail::is_unscaled(signal.layout) && expected.is_number_integer()) {
        EXPECT_EQ(text, expected.dump()) << signal.name;
    } else {
        EXPECT_NEAR(std::strtod(text.c_str(), nullptr), expected, 1e-9 * (1 + std::abs(expected.get<double>())))
            << signal.name;
    }
}

TEST_F(RealData, DecodesAtRunTimeAsWithOtherTools) {
    int lines = 0;
    for (const Sample& sample : samples()) {
        const dbc::Decoder decoder{{dbc::parse(test::read_text(sample.dbc))}};
        for (const json& line : sample.lines) {
            SCOPED_TRACE(fmt::format("{}: {}", sample.dbc.string(), line["data"].dump()));
            Frame frame = frame_of(line["data"]);
            frame.id = line["id"];
            frame.extended = line["extended"];
            const dbc::Message* message = decoder.find(frame);
            ASSERT_NE(message, nullptr);
            ASSERT_EQ(message->name, line["message"].get<std::string>());
            std::size_t present = 0;
            dbc::for_each_signal(*message, frame, [&](const dbc::Signal& signal, dbc::Value value) {
                ++present;
                expect_value(line["signals"].at(signal.name), signal,
                             std::visit([](auto number) { return fmt::to_string(number); }, value));
            });
            ASSERT_EQ(present, line["signals"].size());
            ++lines;
        }
    }
    EXPECT_GT(lines, 0);
}

/// For each line of input, prints the fields that a frame decodes to, and the bytes that the given values encode to.
constexpr std::string_view driver = R"(
    #include <cstdio>
    #include <cstdlib>
    #include "messages.hpp"
    executor::can::Frame frame;
    template <class T> void exchange(T& field) {
        char text[64];
        if (std::scanf("%63s", text) != 1) std::abort();
        if (std::is_integral_v<T>) std::printf("%.0Lf ", static_cast<long double>(field));
        else std::printf("%.17g ", static_cast<double>(field));
        field = static_cast<T>(std::strtold(text, nullptr));
    }
    void serve(const char* input, void (*const* messages)()) {
        if (!std::freopen(input, "r", stdin)) std::abort();
        for (int index = 0; std::scanf("%d", &index) == 1; std::puts("")) {
            for (auto& byte : frame.data) if (std::scanf("%2hhx", &byte) != 1) std::abort();
            messages[index]();
            for (auto byte : frame.data) std::printf("%02x", byte);
        }
    }
)";

/// Whether a value that has been through a double still tells all of the signal's bits.
bool is_reversible(const dbc::Signal& signal) {
    const auto& layout = signal.layout;
    if (layout.coding == detail::Coding::ieee_float) return layout.factor == 1 && layout.offset == 0;
    return detail::is_unscaled(layout) || (layout.bits < 48 && std::abs(layout.offset / layout.factor) < 0x1p48);
}

/// Encoding doubles the compiler's work, so large files are only decoded.
bool is_encoded(const Sample& sample, const dbc::Message& message) {
    return file_size(sample.dbc) < 30'000 && dbc::sending_flaws(message).empty();
}

/// A function of the driver. It binds the fields by position, so that it needs none of their names.
std::string driver_function(const std::string& type, const dbc::Message& message, bool encoded) {
    std::string fields;
    std::string calls;
    for (std::size_t i = 0; i < message.signals.size(); ++i) {
        fields += fmt::format("{}s{}", i == 0 ? "" : ", ", i);
        calls += fmt::format("exchange(s{}); ", i);
    }
    return fmt::format("[] {{ [[maybe_unused]] auto m = {}::decode(frame); {}{}{} }},\n", type,
                       fields.empty() ? "" : fmt::format("auto& [{}] = m; ", fields), calls,
                       encoded ? "if (!m.encode(frame)) std::abort();" : "");
}

/// Null if the line lacks the signal, or means another of its name.
json value_in(const json& line, const dbc::Message& message, const dbc::Signal& signal) {
    const bool is_shared = std::ranges::count(message.signals, signal.name, &dbc::Signal::name) > 1;
    if (is_shared && !message.carries(signal, frame_of(line["data"]).data.data())) return {};
    return line["signals"].value(signal.name, json{});
}

json or_zero(const json& value) { return value.is_null() ? json(0) : value; }

void expect_output(std::istream& output, const json& line, const dbc::Message& message, bool encoded) {
    std::string text;
    for (const dbc::Signal& signal : message.signals) {
        output >> text;
        expect_value(or_zero(value_in(line, message, signal)), signal, text);
    }
    output >> text;
    const Frame original = frame_of(line["data"]);
    const Frame again = frame_of(text);
    for (const dbc::Signal& signal : message.signals) {
        if (!encoded || value_in(line, message, signal).is_null() || !is_reversible(signal)) continue;
        EXPECT_EQ(detail::read_raw(again.data.data(), signal.layout),
                  detail::read_raw(original.data.data(), signal.layout))
            << signal.name;
    }
}

/// A channel for each file, which receives the messages that have expected values.
std::string system_text(const std::vector<Sample>& all) {
    std::string yaml = "format: 1\nname: all\nchannels:\n";
    for (std::size_t i = 0; i < all.size(); ++i) {
        std::set<std::string> names;
        for (const json& line : all[i].lines) names.insert(line["message"].dump() + ": {}");
        yaml += fmt::format("  bus{0}: {{interface: can{0}, dbc: '{1}', receive: {{{2}}}}}\n", i, all[i].dbc.string(),
                            fmt::join(names, ", "));
    }
    return yaml;
}

TEST_F(RealData, DecodesAndEncodesInGeneratedCodeAsWithOtherTools) {
    const std::vector<Sample> all = samples();
    const auto system = model::read_system(folder_.write("system.yaml", system_text(all)),
                                           test::source_folder() / "targets", diagnostics_);
    ASSERT_TRUE(system) << diagnostics_.text();
    const gen::Names names{*system};
    folder_.write("messages.hpp", gen::emit_messages(*system, names));
    const auto message_of = [&](std::size_t channel, const json& line) {
        return system->channels[channel].database->find(line["message"].get<std::string>());
    };

    std::string functions;
    std::map<const dbc::Message*, std::size_t> positions;
    for (std::size_t i = 0; i < system->edges.size(); ++i) {
        const dbc::Message& message = *system->edges[i].messages.at(0);
        functions += driver_function(names.payload(i), message, is_encoded(all[system->edges[i].channel], message));
        positions[&message] = i;
    }
    std::string input;
    for (std::size_t channel = 0; channel < all.size(); ++channel) {
        for (const json& line : all[channel].lines) {
            const dbc::Message* message = message_of(channel, line);
            input += fmt::format("\n{} {:0<128}", positions.at(message), line["data"].get<std::string>());
            for (const auto& signal : message->signals) input += " " + or_zero(value_in(line, *message, signal)).dump();
        }
    }
    std::istringstream output{test::compile_and_run(
        folder_, fmt::format("{}void (*const messages[])() = {{\n{}}};\nint main() {{ serve({}, messages); }}", driver,
                             functions, gen::string_literal(folder_.write("input", input))))};

    for (std::size_t channel = 0; channel < all.size() && !HasFailure(); ++channel) {
        for (const json& line : all[channel].lines) {
            SCOPED_TRACE(fmt::format("{}: {}", all[channel].dbc.string(), line["data"].dump()));
            const dbc::Message& message = *message_of(channel, line);
            expect_output(output, line, message, is_encoded(all[channel], message));
        }
    }
    EXPECT_TRUE(output.good() && !input.empty());
}

TEST_F(RealData, HasTheCrcValuesOfOtherLibraries) {
    const std::map<std::string, Crc> algorithms{
        {"CRC8_SAE_J1850", crc8_sae_j1850}, {"CRC8H2F", crc8_h2f}, {"CRC16_CCITT_FALSE", crc16_ccitt_false},
        {"CRC16_ARC", crc16_arc},           {"CRC32", crc32},      {"CRC32P4", crc32_p4},
        {"CRC64_ECMA", crc64_ecma}};
    const json vectors = json::parse(test::read_text(test::can_data() / "e2e/vectors.json"));
    ASSERT_FALSE(vectors["crc"].empty());
    for (const json& algorithm : vectors["crc"]) {
        for (const json& vector : algorithm["vectors"]) {
            const Frame frame = frame_of(vector["data"]);
            EXPECT_EQ(algorithms.at(algorithm["name"]).of(std::span{frame.data.data(), frame.length}),
                      std::stoull(vector["crc"].get<std::string>(), nullptr, 16));
        }
    }
}

TEST_F(RealData, HasTheE2eFramesOfOtherLibraries) {
    const json vectors = json::parse(test::read_text(test::can_data() / "e2e/vectors.json"));
    ASSERT_FALSE(vectors["e2e"].empty());
    for (const json& vector : vectors["e2e"]) {
        std::string keys = fmt::format("method: e2e_p{:02}\n", vector["profile"].get<int>());
        for (const char* key : {"data_id", "data_id_mode", "data_id_list"}) {
            if (vector.contains(key)) keys += fmt::format("{}: {}\n", key, vector[key].dump());
        }
        if (vector.value("offset_bytes", 0) != 0) keys += "offset: " + vector["offset_bytes"].dump();
        Frame frame = frame_of(vector["input"]);
        const auto config = protection(keys, {.name = "Vector", .length = frame.length});

        protect(config, vector["counter"], frame);

        EXPECT_TRUE(frame == frame_of(vector["protected"])) << vector.dump();
        EXPECT_TRUE(ProtectionChecker{config}.check(frame).usable());
    }
}

TEST_F(RealData, FindsACarsChecksumsSoundAndItsSwappedFramesLate) {
    const fs::path drive = test::can_data() / "drive";
    const dbc::Database database = dbc::parse(test::read_text(drive / "toyota_new_mc_pt_generated.dbc"));
    const dbc::Message& steering = *database.find("STEERING_LKA");
    const auto config =
        protection("{method: sum, checksum: CHECKSUM, include: [id, length], counter: COUNTER}", steering);
    ProtectionChecker checker{config};
    std::array<int, 5> verdicts{};

    for (const Frame& frame : test::read_frames(drive / "rav4_drive.log")) {
        if (frame.id == steering.id) ++verdicts.at(static_cast<std::size_t>(checker.check(frame).kind));
    }

    EXPECT_GT(verdicts[0], 1000);
    EXPECT_EQ(verdicts, (std::array{verdicts[0], 4, 0, 4, 0}));  // ok, lost, repeated, late, corrupt
}

}  // namespace
}  // namespace executor::can
