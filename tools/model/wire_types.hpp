#pragma once

#include <deque>

#include "src/ros/wire_type.hpp"
#include "tools/model/model.hpp"

/// Threads: one at a time. Realtime: unsafe.
namespace executor::model {

/// The rows of the tables. They point into `system`.
[[nodiscard]] inline std::vector<ipc::detail::FieldConfig> field_configs(const System& system) {
    std::vector<ipc::detail::FieldConfig> rows;
    for (const Type& type : system.types) {
        for (const Field& field : type.fields) {
            std::size_t count = field.extents.empty() ? 0 : 1;
            for (const std::size_t extent : field.extents) count *= extent;
            const Type* nested = field.type ? &system.types[*field.type] : nullptr;
            rows.push_back({type.name, field.name, nested != nullptr ? nested->name : field.scalar, field.offset, count,
                            nested != nullptr ? nested->size : 0, type.capacity > 0 && count > 0, type.ros_name,
                            field.declared});
        }
    }
    return rows;
}

/// The messages of a system that has `dds`, as its program will make them. `system` must outlive this.
class WireTypes {
public:
    explicit WireTypes(const System& system)
        : system_{system},
          fields_{field_configs(system)},
          layouts_{ros::Layouts::in_package(system.dds->package, fields_)} {}

    const ros::WireType& of(const DdsEndpoint& endpoint) {
        const Type& type = system_.types[endpoint.type];
        return types_.emplace_back(layouts_.of(type.name, type.size));
    }

private:
    const System& system_;
    std::vector<ipc::detail::FieldConfig> fields_;
    ros::Layouts layouts_;
    std::deque<ros::WireType> types_;
};

}  // namespace executor::model
