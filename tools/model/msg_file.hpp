#pragma once

#include <filesystem>
#include <optional>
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

struct MsgSearch {
    std::vector<std::filesystem::path> folders{};
    std::string package{};  ///< of the outermost message
};

/// `name` is "package/Type". Nothing after an error; one that is not about a line of the file is reported at
/// `named_at`.
[[nodiscard]] std::optional<MsgFile> read_msg_file(const std::string& name, const MsgSearch& search,
                                                   const Location& named_at, System& system, Diagnostics& diagnostics);

}  // namespace executor::model
