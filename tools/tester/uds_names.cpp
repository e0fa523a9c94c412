#include "tools/tester/uds_names.hpp"

#include <fmt/core.h>

#include "can/service/uds.hpp"

namespace executor::tester {
namespace {

using Name = std::pair<std::uint8_t, std::string_view>;

constexpr auto services = std::to_array<Name>({{0x01, "OBD CurrentData"},
                                               {0x02, "OBD FreezeFrame"},
                                               {0x03, "OBD StoredCodes"},
                                               {0x04, "OBD ClearCodes"},
                                               {0x06, "OBD MonitorResults"},
                                               {0x07, "OBD PendingCodes"},
                                               {0x09, "OBD VehicleInformation"},
                                               {0x0A, "OBD PermanentCodes"},
                                               {0x10, "DiagnosticSessionControl"},
                                               {0x11, "ECUReset"},
                                               {0x14, "ClearDiagnosticInformation"},
                                               {0x19, "ReadDTCInformation"},
                                               {0x22, "ReadDataByIdentifier"},
                                               {0x23, "ReadMemoryByAddress"},
                                               {0x24, "ReadScalingDataByIdentifier"},
                                               {0x27, "SecurityAccess"},
                                               {0x28, "CommunicationControl"},
                                               {0x29, "Authentication"},
                                               {0x2A, "ReadDataByPeriodicIdentifier"},
                                               {0x2C, "DynamicallyDefineDataIdentifier"},
                                               {0x2E, "WriteDataByIdentifier"},
                                               {0x2F, "InputOutputControlByIdentifier"},
                                               {0x31, "RoutineControl"},
                                               {0x34, "RequestDownload"},
                                               {0x35, "RequestUpload"},
                                               {0x36, "TransferData"},
                                               {0x37, "RequestTransferExit"},
                                               {0x38, "RequestFileTransfer"},
                                               {0x3D, "WriteMemoryByAddress"},
                                               {0x3E, "TesterPresent"},
                                               {0x83, "AccessTimingParameter"},
                                               {0x84, "SecuredDataTransmission"},
                                               {0x85, "ControlDTCSetting"},
                                               {0x86, "ResponseOnEvent"},
                                               {0x87, "LinkControl"}});

constexpr auto refusals = std::to_array<Name>({{0x10, "generalReject"},
                                               {0x11, "serviceNotSupported"},
                                               {0x12, "subFunctionNotSupported"},
                                               {0x13, "incorrectMessageLengthOrInvalidFormat"},
                                               {0x14, "responseTooLong"},
                                               {0x21, "busyRepeatRequest"},
                                               {0x22, "conditionsNotCorrect"},
                                               {0x24, "requestSequenceError"},
                                               {0x31, "requestOutOfRange"},
                                               {0x33, "securityAccessDenied"},
                                               {0x34, "authenticationRequired"},
                                               {0x35, "invalidKey"},
                                               {0x36, "exceededNumberOfAttempts"},
                                               {0x37, "requiredTimeDelayNotExpired"},
                                               {0x70, "uploadDownloadNotAccepted"},
                                               {0x71, "transferDataSuspended"},
                                               {0x72, "generalProgrammingFailure"},
                                               {0x73, "wrongBlockSequenceCounter"},
                                               {0x7E, "subFunctionNotSupportedInActiveSession"},
                                               {0x7F, "serviceNotSupportedInActiveSession"}});

std::string name_among(std::span<const Name> names, const char* kind, unsigned code) {
    const auto found = std::ranges::find(names, code, &Name::first);
    return found != names.end() ? std::string{found->second} : fmt::format("{} 0x{:02X}", kind, code);
}

}  // namespace

std::string describe(can::Bytes message) {
    namespace uds = can::uds;
    if (message[0] != uds::negative_response || message.size() < 3) {
        return name_among(services, "service", message[0] & ~unsigned{uds::positive}) +
               ((message[0] & uds::positive) != 0 ? " response" : "");
    }
    const bool is_pending = uds::Refusal{message[2]} == uds::Refusal::response_pending;
    return name_among(services, "service", message[1]) +
           (is_pending ? " pending" : " refused: " + name_among(refusals, "code", message[2]));
}

std::string code_text(std::uint32_t code) {
    return fmt::format("{}{:04X}-{:02X}", "PCBU"[code >> 22U & 3U], code >> 8U & 0x3FFFU, code & 0xFFU);
}

}  // namespace executor::tester
