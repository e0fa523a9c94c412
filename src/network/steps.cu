#define EXECUTOR_DETAIL_REGISTER_RESIDENT_KERNELS
#include "src/network/steps.h"

namespace executor::network {

/// Naming it links this file, whose kernel registers itself.
extern const bool has_cuda_steps = true;

}  // namespace executor::network
