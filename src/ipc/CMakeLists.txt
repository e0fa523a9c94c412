executor_add_module(ipc broker.cpp bulletin.cpp exporter.cpp guard.cpp inlet.cpp outlet.cpp topic.cpp viewer.cpp)
target_link_libraries(executor_ipc
    PUBLIC executor_monitor executor_rt
    PRIVATE iceoryx_posh::iceoryx_posh iceoryx_posh::iceoryx_posh_roudi)
