#include "tools/model/key_table.hpp"

namespace executor::model {

void fill_dds(Keys& all) {
    using enum Key::Kind;
    KeyTable{all.ros_type}
        .add("ros", text, "A message of ROS 2")
        .required("sensor_msgs/msg/Imu")
        .add("search", text, "Folders with its .msg file, and those of its parts")
        .or_list()
        .add("bounds", values, "The most elements or bytes of each sequence and string, by its path");
    for (Section* endpoint : {&all.publication, &all.subscription}) {
        KeyTable{*endpoint}
            .add("name", text, "Of the topic, as ROS 2 writes it")
            .required("/vehicle/speed")
            .one_of("reliability", {"reliable", "best_effort"}, "Whether what is lost is sent again")
            .one_of("durability", {"volatile", "transient_local"}, "Whether a late subscriber gets earlier samples")
            .number("depth", 1, 1000, "How many samples DDS keeps");
    }
    KeyTable{all.subscription}
        .add("period", duration, "The time between its samples; twice as many are taken in, at most")
        .add("timeout", duration, "After this silence, readers get an invalid sample")
        .add("network_delay", duration, "In place of the general one")
        .scheduling();
    KeyTable{all.dds}
        .add("interface", text, "The only network interface that is used")
        .required("eth0")
        .number("domain", 0, 232, "As ROS_DOMAIN_ID")
        .add("package", text, "Of the system's own message types")
        .add("config", text, "A configuration of Cyclone DDS, such as for fixed peers or security")
        .number("cpu", 0, 1023, "The core to pin its ordinary threads to")
        .add("network_delay", duration,
             "The longest that a sample takes from its writer to this board, for the analysis")
        .nest("publish", named, all.publication, "Topics, received messages and scans that other boards get")
        .nest("subscribe", named, all.subscription, "Topics and transmitted messages that come from other boards");
    KeyTable{all.system}.nest("dds", section, all.dds, "Topics beyond this board, over DDS and so to ROS 2");
}

}  // namespace executor::model
