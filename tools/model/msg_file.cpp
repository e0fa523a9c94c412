#include "tools/model/msg_file.hpp"

#include <fmt/format.h>

#include "src/support/text.hpp"
#include "src/support/text_file.hpp"

namespace executor::model {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t largest_msg_file = std::size_t{1} << 20U;

/// Nearly every message has these, so they need no file.
std::optional<std::string> built_in_msg(std::string_view name) {
    if (name == "builtin_interfaces/Time" || name == "builtin_interfaces/Duration")
        return "int32 sec\nuint32 nanosec\n";
    if (name == "std_msgs/Header") return "builtin_interfaces/Time stamp\nstring frame_id\n";
    return std::nullopt;
}

/// Several packages have a Point or a Header, so a file whose path names no package counts only for the outermost
/// message's.
std::optional<fs::path> find_msg(const std::string& name, const MsgSearch& search) {
    const fs::path package = name.substr(0, name.find('/'));
    const std::string file = name.substr(name.find('/') + 1) + ".msg";
    const bool is_outermost = package == search.package && !built_in_msg(name);
    for (const fs::path& below : {package / "msg", "share" / package / "msg", package, fs::path{"msg"}, fs::path{}}) {
        for (const fs::path& folder : search.folders) {
            fs::path path = folder / below / file;
            const fs::path holder = path.lexically_normal().parent_path();
            const bool names_it = holder.filename() == package ||
                                  (holder.filename() == "msg" && holder.parent_path().filename() == package);
            if (std::error_code ignored; (names_it || is_outermost) && fs::is_regular_file(path, ignored)) return path;
        }
    }
    return std::nullopt;
}

std::string_view take_word(std::string_view& line) {
    const std::string_view word{line.begin(), std::ranges::find_if(line, is_blank)};
    line = trim(line.substr(word.size()));
    return word;
}

bool is_field_name(std::string_view name) {
    const auto is_small = [](char c) { return c < 'A' || c > 'Z'; };
    return is_identifier(name) && std::ranges::all_of(name, is_small) && !name.ends_with('_') &&
           name.find("__") == std::string_view::npos;
}

Result<void> add_constant(const ros::Declaration& type, std::string_view rest, MsgFile& file) {
    const std::string name{trim(take_until(rest, '='))};
    const ros::Primitive* const primitive = ros::primitive_named(type.element);
    if (primitive == nullptr || type.shape != ros::Declaration::Shape::single || !is_identifier(name))
        return Error{"this is no constant", "write it as in 'uint8 STATIC=1'"};
    if (primitive->scalar.empty() || primitive->scalar == "bool") return {};
    const std::string_view value = trim(take_until(rest, '#'));
    const auto constant = make_constant(name, primitive->scalar, value);
    if (!constant) return Error{fmt::format("'{}' is no {}", excerpt(value), type.element), "give a number that fits"};
    file.constants.push_back(*constant);
    return {};
}

Result<void> read_msg_line(std::string_view line, const std::string& package, const Location& location, MsgFile& file) {
    line = trim(line);
    if (line.empty() || line.starts_with('#')) return {};
    if (line.starts_with("---")) return Error{"this is a service or an action", "name a message"};
    const std::string_view word = take_word(line);
    auto type = ros::Declaration::parse(word);
    if (!type || line.empty() || line.starts_with('#'))
        return Error{"this declares no field", "write it as in 'float64[3] position'"};
    if (type->element == "time" || type->element == "duration")
        return Error{fmt::format("'{}' is a type of ROS 1", type->element), "use the .msg files of ROS 2"};
    if (type->element.starts_with("wstring"))
        return Error{"wide strings are not supported", "use a message with 'string'"};
    std::string_view rest = line;
    const std::string_view name = take_word(rest).substr(0, line.find_first_of("#="));
    if (trim(line.substr(name.size())).starts_with('=')) return add_constant(*type, line, file);
    if (ros::primitive_named(type->element) == nullptr) {
        const auto whole = message_name_of(type->element.find('/') == std::string::npos ? package + "/" + type->element
                                                                                        : type->element);
        if (!whole)
            return Error{fmt::format("there is no type '{}'", excerpt(type->element)),
                         "write float32, Point or geometry_msgs/Point"};
        type->element = *whole;
    }
    if (!is_field_name(name))
        return Error{fmt::format("'{}' cannot be a field's name", excerpt(name)),
                     "use up to 64 small letters and digits, with single underscores between"};
    if (std::ranges::count(file.fields, name, &MsgFile::Field::name) > 0)
        return Error{fmt::format("'{}' is given twice", name), "remove one"};
    file.fields.push_back({std::string{name}, std::move(*type), location});
    return {};
}

}  // namespace

std::optional<std::string> message_name_of(std::string_view text) {
    const std::string_view package = take_until(text, '/');
    if (text.starts_with("msg/")) text.remove_prefix(4);
    if (!is_field_name(package) || !is_identifier(text) || text[0] < 'A' || text[0] > 'Z') return std::nullopt;
    return fmt::format("{}/{}", package, text);
}

std::optional<MsgFile> read_msg_file(const std::string& name, const MsgSearch& search, const Location& named_at,
                                     System& system, Diagnostics& diagnostics) {
    const auto path = find_msg(name, search);
    Result<std::string> text =
        Error{fmt::format("the file of '{}' was not found", name),
              fmt::format("add the folder that holds {}/msg/{}.msg to 'search', such as /opt/ros/jazzy",
                          name.substr(0, name.find('/')), name.substr(name.find('/') + 1))};
    if (name.ends_with("/Header"))
        text = Error{text.error().message,
                     "ROS 2 writes std_msgs/Header in full; if this is of ROS 1, use the .msg files of ROS 2"};
    if (auto known = built_in_msg(name)) text = std::move(*known);
    if (path) text = read_text_file(*path, largest_msg_file);
    if (!text) {
        diagnostics.error(named_at, text.error());
        return std::nullopt;
    }
    if (path && std::ranges::count(system.files, *path) == 0) system.files.push_back(*path);
    const std::size_t errors = diagnostics.errors();
    const auto source = std::make_shared<const SourceFile>(SourceFile{path.value_or(name), std::move(*text)});
    MsgFile file;
    int number = 0;
    for (std::string_view rest = source->text; !rest.empty();) {
        const Location location{source, ++number};
        const auto read = read_msg_line(take_until(rest, '\n'), name.substr(0, name.find('/')), location, file);
        if (!read) diagnostics.error(location, read.error());
    }
    if (file.fields.empty()) file.fields.push_back({std::string{placeholder_field}, {"uint8"}, {source}});
    return diagnostics.errors() == errors ? std::optional{std::move(file)} : std::nullopt;
}

}  // namespace executor::model
