#include "src/support/exit_status.hpp"
#include "tools/network/network.hpp"

namespace executor::network {
namespace {

Error lacks_onnx() {
    return {"this executor was built without ONNX, so it reads no network",
            "install libonnx-dev and libprotobuf-dev, and build executor again"};
}

}  // namespace

Result<std::unique_ptr<Network>> read_network(const std::filesystem::path& /*path*/, const Dimensions& /*dimensions*/) {
    return lacks_onnx();
}

Result<std::string> with_cuda_kernel(const Compiled& /*compiled*/, const CudaBuild& /*build*/) { return lacks_onnx(); }

int answer(const Inquiry& /*inquiry*/) { return complain(lacks_onnx()); }

std::string steps_source() { return {}; }

}  // namespace executor::network
