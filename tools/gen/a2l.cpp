#include "tools/gen/a2l.hpp"

#include <fmt/format.h>

#include <cfloat>
#include <cmath>

#include "can/service/parameter_bytes.hpp"
#include "tools/gen/cpp_text.hpp"
#include "tools/model/fields.hpp"

namespace executor::gen {
namespace {

constexpr std::pair<std::string_view, unsigned> optional_commands[] = {  // NOLINT(*-c-arrays)
    {"GET_COMM_MODE_INFO", 0xFB},
    {"GET_ID", 0xFA},
    {"GET_SEED", 0xF8},
    {"UNLOCK", 0xF7},
    {"SET_MTA", 0xF6},
    {"UPLOAD", 0xF5},
    {"SHORT_UPLOAD", 0xF4},
    {"BUILD_CHECKSUM", 0xF3},
    {"SHORT_DOWNLOAD", 0xED},
    {"SET_CAL_PAGE", 0xEB},
    {"GET_CAL_PAGE", 0xEA},
    {"GET_DAQ_LIST_MODE", 0xDF},
    {"GET_DAQ_CLOCK", 0xDC},
    {"GET_DAQ_PROCESSOR_INFO", 0xDA},
    {"GET_DAQ_RESOLUTION_INFO", 0xD9},
    {"GET_DAQ_EVENT_INFO", 0xD7},
    {"FREE_DAQ", 0xD6},
    {"ALLOC_DAQ", 0xD5},
    {"ALLOC_ODT", 0xD4},
    {"ALLOC_ODT_ENTRY", 0xD3}};

/// The grammar of as much of XCP's IF_DATA as this file uses. It takes the optional commands.
constexpr std::string_view xcp_grammar = R"(/begin A2ML
  block "IF_DATA" taggedunion if_data {{ "XCP" struct {{ taggedstruct {{
    block "PROTOCOL_LAYER" struct {{ uint; uint; uint; uint; uint; uint; uint; uint; uchar; uint;
      enum {{ "BYTE_ORDER_MSB_LAST" = 0 }}; enum {{ "ADDRESS_GRANULARITY_BYTE" = 1 }};
      taggedstruct {{ ("OPTIONAL_CMD" enum {{ {} }})*; }}; }};
    block "DAQ" struct {{ enum {{ "DYNAMIC" = 1 }}; uint; uint; uchar; enum {{ "OPTIMISATION_TYPE_DEFAULT" = 0 }};
      enum {{ "ADDRESS_EXTENSION_FREE" = 0 }}; enum {{ "IDENTIFICATION_FIELD_TYPE_ABSOLUTE" = 0 }};
      enum {{ "GRANULARITY_ODT_ENTRY_SIZE_DAQ_BYTE" = 1 }}; uchar; enum {{ "OVERLOAD_INDICATION_EVENT" = 2 }};
      taggedstruct {{ "PRESCALER_SUPPORTED";
        block "TIMESTAMP_SUPPORTED" struct {{ uint; enum {{ "SIZE_DWORD" = 4 }}; enum {{ "UNIT_1US" = 3 }}; }};
        (block "EVENT" struct {{ char[101]; char[9]; uint; enum {{ "DAQ" = 1 }}; uchar; uchar; uchar; uchar; }})*; }}; }};
    block "DAQ_EVENT" taggedunion {{ "FIXED_EVENT_LIST" taggedstruct {{ ("EVENT" uint)*; }}; }};
    block "XCP_ON_CAN" struct {{ uint; taggedstruct {{ "CAN_ID_MASTER" ulong; "CAN_ID_SLAVE" ulong; "BAUDRATE" ulong;
      block "CAN_FD" struct {{ taggedstruct {{ "MAX_DLC" uint; "CAN_FD_DATA_TRANSFER_BAUDRATE" ulong; }}; }}; }}; }};
  }}; }}; }};
/end A2ML)";

std::string a2l_quoted(std::string_view text) {
    std::string out = "\"";
    for (const char c : text.substr(0, 100)) {
        if (c == '"' || c == '\\') out += '\\';
        out += static_cast<unsigned char>(c) < ' ' ? ' ' : c;
    }
    return out + '"';
}

struct A2lType {
    std::string_view name;
    double lowest;
    double highest;
};

A2lType a2l_type_of(std::string_view scalar) {
    if (scalar == "f32") return {"FLOAT32_IEEE", -FLT_MAX, FLT_MAX};
    if (scalar == "f64") return {"FLOAT64_IEEE", -DBL_MAX, DBL_MAX};
    constexpr std::array<std::string_view, 8> names{"UBYTE", "UWORD", "ULONG", "A_UINT64",
                                                    "SBYTE", "SWORD", "SLONG", "A_INT64"};
    const std::size_t size = model::size_of_scalar(scalar);
    const bool is_signed = scalar[0] == 'i';
    const double range = std::ldexp(1, static_cast<int>(8 * size) - (is_signed ? 1 : 0));
    return {names[(is_signed ? 4U : 0U) + static_cast<std::size_t>(std::countr_zero(size))], is_signed ? -range : 0,
            range - 1};
}

class A2lWriter {
public:
    explicit A2lWriter(const model::System& system) : system_{system}, xcp_{*system.services.xcp} {}

    std::string write() {
        const std::string name = identifier(system_.name);
        line("{} from the system '{}'. Do not edit. */", a2l_file.opening, name);
        line("ASAP2_VERSION 1 71\n/begin PROJECT {0} \"\"\n/begin MODULE {0} \"\"\n", name);
        std::vector<std::string> commands;
        for (const auto& [command, code] : optional_commands)
            commands.push_back(fmt::format("\"{}\" = 0x{:X}", command, code));
        line("{}\n", fmt::format(xcp_grammar, fmt::join(commands, ",\n        ")));
        line("/begin MOD_COMMON \"\" BYTE_ORDER MSB_LAST /end MOD_COMMON");
        line("/begin MOD_PAR \"\" EPK \"{:016X}\" ADDR_EPK 0x{:X} /end MOD_PAR\n", system_.hash,
             can::detail::xcp_version_address);
        write_protocol();
        for (std::size_t i = 0; i < xcp_.events.size(); ++i) write_topic(i);
        for (std::size_t i = 0; i < xcp_.parameters.size(); ++i) write_parameter(i);
        line("\n/end MODULE\n/end PROJECT");
        return std::move(text_);
    }

private:
    template <class... Arguments>
    void line(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
        text_ += fmt::format(format, std::forward<Arguments>(arguments)...) + '\n';
    }

    void write_protocol() {
        const model::Endpoint& endpoint = system_.endpoints[xcp_.config.endpoint];
        const model::Channel& channel = system_.channels[endpoint.channel];
        const unsigned size = endpoint.fd ? 64 : 8;
        line(
            "/begin IF_DATA XCP\n  /begin PROTOCOL_LAYER 0x0100 1000 1000 0 0 0 0 0 {0} {0} BYTE_ORDER_MSB_LAST "
            "ADDRESS_GRANULARITY_BYTE",
            size);
        for (const auto& command : optional_commands) line("    OPTIONAL_CMD {}", command.first);
        line("  /end PROTOCOL_LAYER\n  /begin DAQ DYNAMIC {} {} 0 OPTIMISATION_TYPE_DEFAULT ADDRESS_EXTENSION_FREE",
             can::detail::xcp_most_lists, xcp_.events.size());
        line("    IDENTIFICATION_FIELD_TYPE_ABSOLUTE GRANULARITY_ODT_ENTRY_SIZE_DAQ_BYTE {} OVERLOAD_INDICATION_EVENT",
             size - 1);
        line("    PRESCALER_SUPPORTED\n    /begin TIMESTAMP_SUPPORTED 1 SIZE_DWORD UNIT_1US /end TIMESTAMP_SUPPORTED");
        for (std::size_t i = 0; i < xcp_.events.size(); ++i) {
            const std::string& name = system_.edges[xcp_.events[i].topic].name;
            const auto [cycle, unit] = can::detail::xcp_cycle_of(xcp_.events[i].period);
            line("    /begin EVENT {} {} {} DAQ 255 {} {} 0 /end EVENT", a2l_quoted(name),
                 a2l_quoted(name.substr(0, 8)), i, cycle, unit);
        }
        const auto id = [](const can::detail::MessageId& each) { return each.id | (each.extended ? 0x8000'0000U : 0); };
        line("  /end DAQ\n  /begin XCP_ON_CAN 0x0100 CAN_ID_MASTER 0x{:X} CAN_ID_SLAVE 0x{:X}", id(endpoint.ids[0]),
             id(xcp_.config.response));
        if (channel.bitrate != 0) line("    BAUDRATE {}", channel.bitrate);
        if (endpoint.fd)
            line("    /begin CAN_FD MAX_DLC 64 CAN_FD_DATA_TRANSFER_BAUDRATE {} /end CAN_FD",
                 std::max(channel.data_bitrate, channel.bitrate));
        line("  /end XCP_ON_CAN\n/end IF_DATA");
    }

    void write_topic(std::size_t event) {
        const model::Edge& edge = system_.edges[xcp_.events[event].topic];
        const model::Type& type = system_.types[edge.type];
        write_part(edge.name, {&type}, event);
        write_part(edge.name + "._valid", {.scalar = "u8", .offset = type.size}, event);
    }

    // NOLINTNEXTLINE(misc-no-recursion): as deep as the type
    void write_part(const std::string& name, const model::Part& part, std::size_t event) {
        if (part.extents.size() > (part.type != nullptr ? 0U : 1U)) {
            for (std::size_t i = 0; i < part.extents[0]; ++i)
                write_part(fmt::format("{}[{}]", name, i), *model::element_of(system_, part, i), event);
        } else if (part.type == nullptr) {
            write_measurement(name, part, event);
        } else if (part.type->fields.empty()) {
            write_measurement(name, {.scalar = "u8", .extents = {&part.type->size, 1}, .offset = part.offset}, event);
        } else {
            for (const model::Field& field : part.type->fields)
                write_part(name + "." + field.name, *model::member_of(system_, part, field.name), event);
        }
    }

    void write_measurement(const std::string& name, const model::Part& part, std::size_t event) {
        const auto [type, lowest, highest] = a2l_type_of(part.scalar);
        line("\n/begin MEASUREMENT {} \"\" {} NO_COMPU_METHOD 0 0 {} {}", name, type, lowest, highest);
        line("  ECU_ADDRESS 0x{:X}", can::detail::xcp_topics_address + event * can::detail::xcp_block + part.offset);
        if (!part.extents.empty()) line("  MATRIX_DIM {}", part.extents[0]);
        line(
            "  /begin IF_DATA XCP /begin DAQ_EVENT FIXED_EVENT_LIST EVENT {} /end DAQ_EVENT /end IF_DATA\n/end "
            "MEASUREMENT",
            event);
    }

    void write_parameter(std::size_t index) {
        const model::Task& task = system_.tasks[xcp_.parameters[index].task];
        const model::Parameter& parameter = task.parameters[xcp_.parameters[index].parameter];
        const runtime::detail::Value& value = parameter.initial.value;
        const auto& [min, max, rows, columns, is_live] = parameter.rules;
        const can::ParameterLayout layout = can::layout_of(value);
        const auto [type, lowest, highest] = a2l_type_of(layout.scalar);
        const bool is_duration = std::holds_alternative<Duration>(value);
        const bool is_list = std::holds_alternative<runtime::detail::Numbers>(value) && rows == 0;
        const double scale = is_duration ? 1e9 : 1;
        // Measurements and parameters share their names' space.
        const auto is_alike = [&](const auto& event) { return system_.edges[event.topic].name == task.name; };
        const std::string name =
            task.name + (std::ranges::any_of(xcp_.events, is_alike) ? "._parameters." : ".") + parameter.name;

        line("\n/begin RECORD_LAYOUT {}.layout", name);
        if (rows > 0) line("  FIX_NO_AXIS_PTS_X {} AXIS_PTS_X 1 {} INDEX_INCR DIRECT", rows, type);
        if (columns > 0) line("  FIX_NO_AXIS_PTS_Y {} AXIS_PTS_Y 2 {} INDEX_INCR DIRECT", columns, type);
        line("  FNC_VALUES {} {} COLUMN_DIR DIRECT\n/end RECORD_LAYOUT", 1 + (rows > 0 ? 1 : 0) + (columns > 0 ? 1 : 0),
             type);
        const char* const kind = columns > 0 ? "MAP" : (rows > 0 ? "CURVE" : (is_list ? "VAL_BLK" : "VALUE"));
        line("/begin CHARACTERISTIC {0} \"\" {1} 0x{2:X} {0}.layout 0 NO_COMPU_METHOD {3} {4}", name, kind,
             can::detail::xcp_parameters_address + index * can::detail::xcp_block,
             std::max(min / scale, is_duration ? 0 : lowest),
             std::min(max / scale, std::holds_alternative<bool>(value) ? 1 : highest));
        for (const std::size_t points : {rows, columns}) {
            if (points > 0)
                line(
                    "  /begin AXIS_DESCR STD_AXIS NO_INPUT_QUANTITY NO_COMPU_METHOD {} {} {} MONOTONY STRICT_INCREASE "
                    "/end AXIS_DESCR",
                    points, lowest, highest);
        }
        if (is_list) line("  MATRIX_DIM {}", layout.count);
        if (is_duration || !parameter.unit.empty())
            line("  PHYS_UNIT {}", a2l_quoted(is_duration ? "s" : parameter.unit));
        if (xcp_.config.calibrate.needs == can::detail::Access::Needs::never) line("  READ_ONLY");
        line("/end CHARACTERISTIC");
    }

    const model::System& system_;
    const model::Xcp& xcp_;
    std::string text_;
};

}  // namespace

std::string to_a2l(const model::System& system) { return A2lWriter{system}.write(); }

}  // namespace executor::gen
