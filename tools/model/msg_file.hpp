#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <vector>

#include "src/ros/declaration.hpp"
#include "tools/model/model.hpp"
#include "tools/model/yaml.hpp"

/// Threads: any. Realtime: unsafe.
namespace executor::model {

/// A message type of ROS 2.
struct MsgFile {
    struct Field {
        std::string name;
        ros::Declaration type;  ///< another message's name has its package
        Location location;
    };

    std::vector<Field> fields{};
    std::vector<Constant> constants{};  ///< those that are numbers
};

/// `name` is "package/Type". Nothing after an error; one that is not about a line of the file is reported at
/// `named_at`.
[[nodiscard]] std::optional<MsgFile> read_msg_file(const std::string& name,
                                                   std::span<const std::filesystem::path> folders,
                                                   const Location& named_at, System& system, Diagnostics& diagnostics);

}  // namespace executor::model
