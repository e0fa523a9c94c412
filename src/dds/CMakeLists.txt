executor_add_module(dds
    endpoint.cpp inlet.cpp link.cpp participant.cpp peers.cpp publisher.cpp raw_message.cpp subscriber.cpp)
# A system that has 'dds' names these two libraries itself, so that no other needs them.
target_link_libraries(executor_dds PUBLIC executor_ros executor_rt executor_topic executor_support)
target_include_directories(executor_dds SYSTEM PUBLIC $<BUILD_INTERFACE:${EXECUTOR_CYCLONE_INCLUDE_DIR}>)
