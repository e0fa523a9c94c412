#include <fmt/format.h>

#include "src/support/text.hpp"
#include "tools/model/msg_file.hpp"
#include "tools/model/sections.hpp"
#include "tools/model/type_builder.hpp"

namespace executor::model {
namespace {

/// Makes a message into types of a fixed size.
class RosTypeReader {
public:
    RosTypeReader(const Entry& entry, System& system, Diagnostics& diagnostics)
        : entry_{entry},
          system_{system},
          diagnostics_{diagnostics},
          keys_{entry.value, fmt::format("type '{}'", entry.name), all_keys().ros_type},
          bounds_{keys_["bounds"].entries()} {
        for (const Node& item : keys_["search"].items()) {
            const std::filesystem::path& folder = search_.folders.emplace_back(path_beside(item, item.text()));
            if (std::error_code ignored; !std::filesystem::is_directory(folder, ignored))
                item.error(fmt::format("there is no folder '{}'", folder.string()),
                           "the path counts from this file's folder");
        }
    }

    void read() {
        const std::size_t errors = diagnostics_.errors();
        const Node node = keys_["ros"];
        const auto name = message_name_of(node.text());
        if (!name) node.error("this names no message of ROS 2", "write it as in sensor_msgs/msg/Imu");
        if (name) search_.package = name->substr(0, name->find('/'));
        if (!name || add_message(*name, "", node.location()).empty())
            TypeBuilder{{entry_.name, entry_.key.location()}, system_}.finish();
        if (diagnostics_.errors() == errors) check_bounds();
    }

private:
    static constexpr std::size_t deepest = 32;
    static constexpr std::size_t most_fields = 10'000;

    void check_bounds() const {
        for (const Entry& bound : bounds_) {
            if (std::ranges::count(paths_, bound.name) == 0)
                bound.key.error(fmt::format("this type has no string or sequence '{}'", bound.name),
                                suggest(bound.name, paths_));
        }
        if (unbounded_.empty()) return;
        const auto example = [](const std::string& path) {
            return path.ends_with(']') ? '"' + path + "\": 32" : path + ": 32";
        };
        std::vector<std::string> examples(unbounded_.size());
        std::ranges::transform(unbounded_, examples.begin(), example);
        entry_.key.error(
            fmt::format("a type has a fixed size, and nothing bounds {}", fmt::join(unbounded_, ", ")),
            fmt::format("add the most elements or bytes of each, as in 'bounds: {{{}}}'", fmt::join(examples, ", ")));
    }

    /// `declared` is the file's own, or zero. The type's name gets it too, since others may be bounded differently.
    std::size_t bound_of(const std::string& path, std::size_t declared, std::string& suffix) {
        paths_.push_back(path);
        std::size_t bound = declared;
        if (const auto given = index_named(bounds_, path)) {
            const Node& node = bounds_[*given].value;
            const std::size_t most = declared > 0 ? declared : largest_type;
            bound = parse_typed_number<std::size_t>(node.text()).value_or(0);
            if (bound == 0 || bound > most)
                node.error(fmt::format("'{}' cannot be this bound", node.text()),
                           fmt::format("give a whole number from 1 to {}", most));
        } else if (declared == 0) {
            unbounded_.push_back(path);
        }
        bound = std::clamp<std::size_t>(bound, 1, largest_type);
        suffix += fmt::format("_{}", bound);
        return bound;
    }

    /// Returns the name of its element's type, or nothing after an error.
    // NOLINTNEXTLINE(misc-no-recursion): bounded
    std::string add_element(const MsgFile::Field& field, const std::string& path, std::string& suffix) {
        const ros::Declaration& type = field.type;
        const ros::Primitive* const primitive = ros::primitive_named(type.element);
        if (primitive != nullptr && !primitive->scalar.empty()) return std::string{primitive->scalar};
        if (primitive != nullptr) {
            const bool is_single = type.shape == ros::Declaration::Shape::single;
            return add_text(entry_.key, bound_of(is_single ? path : path + "[]", type.longest_string, suffix), system_);
        }
        std::string name = add_message(type.element, path + ".", field.location);
        if (!name.empty()) suffix += name.substr(type.element.size());
        return name;
    }

    /// Returns the name of its type, or nothing after an error. `prefix` is empty for the outermost.
    // NOLINTNEXTLINE(misc-no-recursion): bounded
    std::string add_message(const std::string& message, const std::string& prefix, const Location& named_at) {
        if (std::cmp_greater(std::ranges::count(prefix, '.'), deepest) || fields_ > most_fields) {
            diagnostics_.error(
                named_at,
                {fmt::format("messages hold each other in a circle, more than {} deep, or have over {} fields", deepest,
                             most_fields),
                 "such a message has no fixed size"});
            return {};
        }
        const auto file = read_msg_file(message, search_, named_at, system_, diagnostics_);
        if (!file) return {};
        std::string suffix;
        std::vector<std::string> elements;
        for (const MsgFile::Field& field : file->fields) {
            using enum ros::Declaration::Shape;
            ++fields_;
            std::string element = add_element(field, prefix + field.name, suffix);
            if (element.empty()) return {};
            const bool is_list = field.type.shape == bounded || field.type.shape == unbounded;
            elements.push_back(is_list ? add_list(entry_.key, element,
                                                  bound_of(prefix + field.name, field.type.count, suffix), system_)
                                       : element);
        }
        std::string name = message + suffix;
        std::ranges::replace(name, '/', '_');
        if (prefix.empty()) name = entry_.name;
        if (const auto known = prefix.empty() ? std::nullopt : index_named(system_.types, name)) {
            if (system_.types[*known].ros_name != message)
                entry_.key.error(fmt::format("this type needs the name '{}'", name), "rename the type that has it");
            return name;
        }
        TypeBuilder builder{{name, entry_.key.location()}, system_};
        for (std::size_t i = 0; i < elements.size(); ++i) {
            const auto& [field, type, location] = file->fields[i];
            const bool is_array = type.shape == ros::Declaration::Shape::array;
            builder.add(field, elements[i],
                        is_array ? std::vector{std::min(type.count, largest_type + 1)} : std::vector<std::size_t>{},
                        type.text());
        }
        Type& built = builder.finish();
        built.ros_name = message;
        built.constants = file->constants;
        return name;
    }

    const Entry& entry_;
    System& system_;
    Diagnostics& diagnostics_;
    Mapping keys_;
    std::vector<Entry> bounds_;
    MsgSearch search_;
    std::vector<std::string> paths_;  // of every string and sequence
    std::vector<std::string> unbounded_;
    std::size_t fields_ = 0;
};

}  // namespace

void read_ros_type(const Entry& entry, System& system, Diagnostics& diagnostics) {
    RosTypeReader{entry, system, diagnostics}.read();
}

}  // namespace executor::model
