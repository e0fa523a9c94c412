#pragma once

#include "tools/model/model.hpp"
#include "tools/model/yaml.hpp"

/// Threads: one at a time. Realtime: unsafe.
namespace executor::model {

/// Builds a struct, a field at a time.
class TypeBuilder {
public:
    TypeBuilder(Named named, System& system) : type_{std::move(named)}, system_{system} {}

    /// Returns false if there is no type `element`. `declared` is what a .msg file says of the field.
    bool add(std::string name, std::string element, std::vector<std::size_t> extents = {}, std::string declared = {});
    /// Adds it to the system.
    Type& finish();

private:
    Type type_;
    System& system_;
    std::string description_;  // being part of the sample format, this text must not change
};

/// Returns the name of the type that "Object[<=64]" stands for, which all such fields share.
std::string add_list(const Node& at, const std::string& element, std::size_t capacity, System& system);
/// The same for a string of up to so many bytes.
std::string add_text(const Node& at, std::size_t capacity, System& system);
/// Adds the type of that entry, which has the key `ros`, and before it those that it is made of.
void read_ros_type(const Entry& entry, System& system, Diagnostics& diagnostics);

}  // namespace executor::model
