#include "tools/ctl/uds.hpp"

#include <fmt/format.h>

#include "can/service/fault_status.hpp"
#include "can/service/parameter_bytes.hpp"
#include "can/service/uds.hpp"
#include "src/support/text.hpp"
#include "tools/ctl/system_file.hpp"
#include "tools/ctl/uds_session.hpp"
#include "tools/model/fields.hpp"
#include "tools/tester/exchange.hpp"
#include "tools/tester/uds_names.hpp"

namespace executor::ctl {
namespace {

class UdsCommands {
public:
    UdsCommands(const UdsOptions& options, const model::System& system, UdsSession& session, const WriteText& write)
        : options_{options}, system_{system}, services_{system.services}, session_{session}, write_{write} {}

    Result<void> read() {
        std::vector<model::Data> chosen;
        for (const std::string& name : options_.arguments) {
            auto data = find_data(name);
            EXECUTOR_TRY(data);
            chosen.push_back(std::move(*data));
        }
        const bool reads_all = chosen.empty();
        for (const model::Data& data : reads_all ? services_.data : chosen) {
            const auto bytes = read_bytes(data);
            // With no names given, one that is refused does not hide the others.
            const bool is_refused = !bytes && !bytes.error().message.starts_with("no response");
            if (!reads_all || !is_refused) EXECUTOR_TRY(bytes);
            EXECUTOR_TRY(write_(line_of(data, bytes ? text_of(data, *bytes) : "(" + bytes.error().message + ")")));
        }
        return {};
    }

    Result<void> write() {
        if (options_.arguments.size() != 2)
            return Error{"write takes a name and a value", "as in: write brake.ttc 1.5"};
        const auto data = find_data(options_.arguments[0]);
        EXECUTOR_TRY(data);
        if (data->config.write.needs == can::detail::Access::Needs::never)
            return Error{fmt::format("the system file lets no one write {}", options_.arguments[0]),
                         "give its entry in 'data' a 'write', or use raw"};
        const model::Parameter& parameter = parameter_of(*data);
        // An axis that is not given stays as it is.
        const auto bytes = parameter.rules.rows > 0 ? read_bytes(*data) : Error{};
        const auto present = bytes ? value_of(*data, *bytes) : std::nullopt;
        const auto value =
            parse_parameter(options_.arguments[1], present.value_or(parameter.initial).value, parameter.rules);
        if (!value)
            return Error{fmt::format("{} cannot be '{}'", data->name, excerpt(options_.arguments[1])),
                         value.error().hint};
        UdsSession::Message request{can::uds::write_data};
        can::Packer{request}.big(data->config.id, 2);
        can::append_parameter(request, value->value, std::endian::big);
        EXECUTOR_TRY(session_.gain(data->config.write));
        EXECUTOR_TRY(session_.ask(request));
        return write_(line_of(*data, text_of(*data, can::Bytes{request}.subspan(3))));
    }

    Result<void> faults() {
        namespace status = can::fault_status;
        if (!options_.arguments.empty()) return Error{"faults takes no argument", "it lists all that are stored"};
        const auto list =
            session_.ask({can::uds::read_faults, 2, status::failed | status::pending | status::confirmed}, 3);
        EXECUTOR_TRY(list);
        if (list->size() == 3) return write_("no fault is stored\n");
        for (can::Bytes rest = can::Bytes{*list}.subspan(3); rest.size() >= 4; rest = rest.subspan(4)) {
            const std::uint32_t code = can::big_endian(rest.first(3));
            const auto fault =
                std::ranges::find(services_.faults, code, [](const model::Fault& each) { return each.config.code; });
            const bool is_known = fault != services_.faults.end();
            EXECUTOR_TRY(write_(fmt::format("0x{:06X} {}{}: status {}\n{}", code, tester::code_text(code),
                                            is_known ? " " + fault->name : "", status::text_of(rest[3]),
                                            is_known && !fault->snapshot.empty() ? snapshot_of(rest.first(3)) : "")));
        }
        return {};
    }

    Result<void> clear() {
        std::vector<std::uint32_t> codes;
        for (const std::string& name : options_.arguments) {
            const auto code = model::find_fault_code(services_, name);
            EXECUTOR_TRY(code);
            codes.push_back(*code);
        }
        if (codes.empty()) codes.push_back(can::uds::all_faults);
        EXECUTOR_TRY(session_.gain(services_.uds->clear));
        for (const std::uint32_t code : codes) {
            UdsSession::Message request{can::uds::clear_faults};
            can::Packer{request}.big(code, 3);
            EXECUTOR_TRY(session_.ask(request));
        }
        return write_("cleared\n");
    }

    Result<void> raw() {
        const auto request = parse_hex_bytes(fmt::to_string(fmt::join(options_.arguments, " ")));
        EXECUTOR_TRY(request);
        if (request->empty() || request->size() > 0xFFFF)
            return Error{"a request has from 1 to 65535 bytes", "as in: raw 22 F1 90"};
        if (options_.is_functional && !services_.uds->link.functional)
            return Error{"the system file has no 'functional' id", "add it, or leave --functional out"};
        if (!options_.key_program.empty()) EXECUTOR_TRY(session_.gain({can::detail::Access::Needs::unlocked}));
        const auto response = session_.exchange(*request, options_.is_functional);
        EXECUTOR_TRY(response);
        if (response->empty()) return {};
        EXECUTOR_TRY(write_(format_hex_bytes(*response) + "\n"));
        return (*response)[0] == can::uds::negative_response ? refusal_of(*response) : Result<void>{};
    }

private:
    /// An identifier that the file lacks is still asked for.
    [[nodiscard]] Result<model::Data> find_data(const std::string& name) const {
        std::vector<std::string> names;
        const auto id =
            parse_typed_number<std::uint16_t>(name.starts_with("0x") || name.size() != 4 ? name : "0x" + name);
        for (const model::Data& data : services_.data) {
            if (data.name == name || data.config.id == id) return data;
            names.push_back(data.name.empty() ? fmt::format("0x{:04X}", data.config.id) : data.name);
        }
        if (id) return model::Data{{}, {.id = *id}};
        return Error{fmt::format("'data' has no '{}'", excerpt(name)), suggest(name, names)};
    }

    [[nodiscard]] Result<UdsSession::Message> read_bytes(const model::Data& data) {
        EXECUTOR_TRY(session_.gain(data.config.read));
        auto response =
            session_.ask({can::uds::read_data, can::byte_of(data.config.id, 1), can::byte_of(data.config.id)}, 3);
        if (response) response->erase(response->begin(), response->begin() + 3);
        return response;
    }

    [[nodiscard]] const model::Parameter& parameter_of(const model::Data& data) const {
        return system_.tasks[data.config.parameter.task].parameters[data.config.parameter.parameter];
    }

    [[nodiscard]] std::optional<OwnedValue> value_of(const model::Data& data, can::Bytes bytes) const {
        if (data.config.kind != can::detail::DataConfig::Kind::parameter || bytes.size() != data.config.size)
            return std::nullopt;
        return can::parameter_from(bytes, parameter_of(data).initial.value, std::endian::big);
    }

    [[nodiscard]] std::string text_of(const model::Data& data, can::Bytes bytes) const {
        if (data.is_text) return excerpt(std::string{bytes.begin(), bytes.end()}, bytes.size());
        if (const auto value = value_of(data, bytes)) return format_parameter(value->value, parameter_of(data).rules);
        if (data.scalar.empty() || bytes.size() != data.config.size) return format_hex_bytes(bytes);
        std::vector<std::string> numbers;
        for (const std::size_t size = data.config.element_size; !bytes.empty(); bytes = bytes.subspan(size))
            numbers.push_back(model::scalar_text(data.scalar, can::big_endian<std::uint64_t>(bytes.first(size))));
        return numbers.size() == 1 ? numbers[0] : fmt::format("[{}]", fmt::join(numbers, ", "));
    }

    [[nodiscard]] static std::string line_of(const model::Data& data, const std::string& value) {
        return fmt::format("0x{:04X}{}: {}\n", data.config.id, data.name.empty() ? "" : " " + excerpt(data.name),
                           value);
    }

    [[nodiscard]] std::string snapshot_of(can::Bytes code) {
        constexpr std::size_t heading = 8;
        const auto response = session_.ask({can::uds::read_faults, 4, code[0], code[1], code[2], 1});
        if (!response) return "  (" + response.error().message + ")\n";
        std::string text;
        for (can::Bytes rest = can::Bytes{*response}.subspan(std::min(heading, response->size())); rest.size() > 2;) {
            const model::Data data = *find_data(fmt::format("0x{:X}", can::big_endian(rest.first(2))));
            const std::size_t size =
                data.config.size == 0 ? rest.size() - 2 : std::min(data.config.size, rest.size() - 2);
            text += "  " + line_of(data, text_of(data, rest.subspan(2, size)));
            rest = rest.subspan(2 + size);
        }
        return text;
    }

    const UdsOptions& options_;
    const model::System& system_;
    const model::Services& services_;
    UdsSession& session_;
    const WriteText& write_;
};

}  // namespace

Result<void> talk_uds(const UdsOptions& options, const OpenBus& open, const WriteText& write) {
    const auto system = load_system_file(options.system);
    EXECUTOR_TRY(system);
    const auto& server = system->services.uds;
    if (!server)
        return Error{fmt::format("'{}' has no UDS server", options.system),
                     "add 'diagnostics', with a channel and its ids"};
    const model::Channel& channel = system->channels[system->endpoints[server->endpoint].channel];
    std::string interface = options.interface.empty() ? channel.interface : options.interface;
    if (interface.starts_with(channel.name + "=")) interface.erase(0, channel.name.size() + 1);
    const auto bus = open(interface);
    EXECUTOR_TRY(bus);
    UdsSession session{options, *server, interface, **bus};
    UdsCommands commands{options, *system, session, write};
    if (options.verb == "raw") return commands.raw();
    Result<void> done;
    if (options.verb == "read") done = commands.read();
    if (options.verb == "write") done = commands.write();
    if (options.verb == "faults") done = commands.faults();
    if (options.verb == "clear") done = commands.clear();
    session.leave();
    return done;
}

}  // namespace executor::ctl
