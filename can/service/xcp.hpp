#pragma once

#include <cstdint>

/// The numbers of ASAM MCD-1 XCP.
namespace executor::can::xcp {

enum Command : std::uint8_t {
    connect = 0xFF,
    disconnect = 0xFE,
    get_status = 0xFD,
    synch = 0xFC,
    get_comm_mode_info = 0xFB,
    get_id = 0xFA,
    get_seed = 0xF8,
    unlock = 0xF7,
    set_mta = 0xF6,
    upload = 0xF5,
    short_upload = 0xF4,
    build_checksum = 0xF3,
    download = 0xF0,
    short_download = 0xED,
    set_cal_page = 0xEB,
    get_cal_page = 0xEA,
    clear_daq_list = 0xE3,
    set_daq_ptr = 0xE2,
    write_daq = 0xE1,
    set_daq_list_mode = 0xE0,
    get_daq_list_mode = 0xDF,
    start_stop_daq_list = 0xDE,
    start_stop_synch = 0xDD,
    get_daq_clock = 0xDC,
    get_daq_processor_info = 0xDA,
    get_daq_resolution_info = 0xD9,
    get_daq_event_info = 0xD7,
    free_daq = 0xD6,
    alloc_daq = 0xD5,
    alloc_odt = 0xD4,
    alloc_odt_entry = 0xD3
};

enum Packet : std::uint8_t { response_packet = 0xFF, error_packet = 0xFE, event_packet = 0xFD };

enum class Refusal : std::uint8_t {
    synchronised = 0x00,
    daq_active = 0x11,
    unknown_command = 0x20,
    bad_syntax = 0x21,
    out_of_range = 0x22,
    write_protected = 0x23,
    access_denied = 0x24,
    access_locked = 0x25,
    bad_page = 0x26,
    bad_mode = 0x27,
    bad_segment = 0x28,
    bad_sequence = 0x29,
    bad_daq_config = 0x2A,
    no_memory = 0x30,
    not_now = 0x33,
    none = 0xFF
};

}  // namespace executor::can::xcp
