"""Scapy's UDS and XCP clients as peers of the cruise example. Takes its interface and its A2L file."""

import re
import struct
import sys
import time
from pathlib import Path

from scapy.config import conf

conf.contribs["ISOTP"] = {"use-can-isotp-kernel-module": True}
conf.contribs["CANSocket"] = {"use-python-can": False}

# Each of these reads the settings above as it is imported.
# ruff: noqa: E402
from scapy.contrib.automotive import uds
from scapy.contrib.automotive.xcp import cto_commands_master as master
from scapy.contrib.automotive.xcp.xcp import CTORequest, XCPOnCAN
from scapy.contrib.cansocket_native import NativeCANSocket
from scapy.contrib.isotp import ISOTPNativeSocket
from scapy.layers.can import CAN
from scapy.packet import Packet

interface, a2l = sys.argv[1], Path(sys.argv[2]).read_text()


def key_for(seed: bytes) -> bytes:
    return (int.from_bytes(seed, "big") ^ 0x5EC2E7A5).to_bytes(4, "big")


def ask(request: Packet) -> Packet:
    response = link.sr1(uds.UDS() / request, timeout=20, verbose=False)
    assert response is not None and response.service != 0x7F, (request, response)
    return response


def command(request: Packet) -> bytes:
    bus.send(XCPOnCAN(identifier=0x7F0) / CTORequest() / request)
    while (frame := bus.recv()).identifier != 0x7F1 or bytes(frame.payload)[0] < 0xFE:
        pass
    assert frame.packet_code == 0xFF, (request, frame)
    return bytes(frame.payload)[1:]


bus = NativeCANSocket(interface, basecls=XCPOnCAN)
bus.ins.settimeout(20)
link = ISOTPNativeSocket(interface, tx_id=0x7E4, rx_id=0x7EC, padding=True, basecls=uds.UDS)

# With the ignition on and no other node, its inputs time out.
bus.send(CAN(identifier=0x220, data=b"\x01"))
assert bytes(ask(uds.UDS_RDBI(identifiers=[0xF190])))[3:] == b"EXAMPLE0000000001"
for _ in range(100):
    if b"\xc1\x21\x00\x2f" in bytes(ask(uds.UDS_RDTCI(reportType=2, DTCStatusMask=0x08))):
        break
    time.sleep(0.2)
else:
    raise AssertionError("SpeedLost is not stored")
ask(uds.UDS_DSC(diagnosticSessionType=3))
seed = ask(uds.UDS_SA(securityAccessType=1)).securitySeed
ask(uds.UDS_SA(securityAccessType=2, securityKey=key_for(seed)))
bus.send(CAN(identifier=0x220, data=b"\x00"))  # no write is allowed in the mode "fault"
ask(uds.UDS_WDBI(dataIdentifier=0x0201) / struct.pack(">f", 2.5))

bus.send(CAN(identifier=0x220, data=b"\x01"))
command(master.Connect())
conf.contribs["XCP"].update(byte_order=0, Address_Granularity_Byte=1, MAX_CTO=8, MAX_DTO=8)
seed = command(master.GetSeed(mode=0, resource=1))[1:5]
command(master.Unlock(len=4, seed=key_for(seed)))
gain = int(re.findall(r'follow.gain "" CURVE (\w+)', a2l)[0], 16)
for index, value in enumerate([0.9, 0.6]):
    command(master.SetMta(address=gain + 12 + 4 * index))
    command(master.Download(nr_of_data_elements=4, data_elements=struct.pack("<f", value)))
assert command(master.ShortUpload(nr_of_data_elements=4, address=gain + 12)) == struct.pack("<f", 0.9)

time_gap = int(re.findall(r"MEASUREMENT settings.time_gap .*\s+ECU_ADDRESS (\w+)", a2l)[0], 16)
for request in [
    master.FreeDaq(),
    master.AllocDaq(daq_count=1),
    master.AllocOdt(daq_list_num=0, odt_count=1),
    master.AllocOdtEntry(daq_list_num=0, odt_num=0, odt_entries_count=1),
    master.SetDaqPtr(daq_list_num=0, odt_num=0, odt_entry_num=0),
    master.WriteDaq(bit_offset=0xFF, size_of_daq_element=7, address=time_gap + 1),
    master.SetDaqListMode(mode=0, daq_list_num=0, event_channel_num=1, transmission_rate_prescaler=1),
    master.StartStopDaqList(mode=1, daq_list_number=0),
]:
    command(request)
while True:
    bus.send(CAN(identifier=0x210, data=b"\x00"))
    if (frame := bus.recv()).identifier == 0x7F1 and bytes(frame.payload)[1:] == struct.pack("<d", 1.8)[1:]:
        break
command(master.Disconnect())
