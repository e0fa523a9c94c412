executor_add_module(iceoryx broker.cpp exporter.cpp guard.cpp inlet.cpp outlet.cpp status_publisher.cpp viewer.cpp)
target_link_libraries(executor_iceoryx
    PUBLIC executor_rt executor_topic
    PRIVATE iceoryx_posh::iceoryx_posh iceoryx_posh::iceoryx_posh_roudi)
