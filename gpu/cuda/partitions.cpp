#include "gpu/cuda/partitions.hpp"

#include <algorithm>
#include <optional>

#include <fmt/format.h>

#include "gpu/cuda/driver.hpp"

namespace executor::gpu::cuda {

#if CUDART_VERSION >= 12050
namespace {

// NOLINTBEGIN(bugprone-macro-parentheses)
#define EXECUTOR_DRIVER_FUNCTIONS(X) \
    X(cuDeviceGet)                   \
    X(cuDeviceGetDevResource)        \
    X(cuDevSmResourceSplitByCount)   \
    X(cuDevResourceGenerateDesc)     \
    X(cuGreenCtxCreate)              \
    X(cuGreenCtxDestroy)             \
    X(cuCtxFromGreenCtx)             \
    X(cuCtxPushCurrent)              \
    X(cuCtxPopCurrent)

/// The runtime has no green contexts before CUDA 13.1.
struct Driver {
#define EXECUTOR_DRIVER_MEMBER(name) decltype(&::name) name = nullptr;
    EXECUTOR_DRIVER_FUNCTIONS(EXECUTOR_DRIVER_MEMBER)
#undef EXECUTOR_DRIVER_MEMBER
};
// NOLINTEND(bugprone-macro-parentheses)

std::optional<Driver> find_driver() {
    Driver found;
    bool complete = true;
    const auto find = [&]<class Function>(Function& function, const char* name) {
        function = reinterpret_cast<Function>(find_in_driver(name));
        complete = complete && function != nullptr;
    };
#define EXECUTOR_DRIVER_FIND(name) find(found.name, #name);
    EXECUTOR_DRIVER_FUNCTIONS(EXECUTOR_DRIVER_FIND)
#undef EXECUTOR_DRIVER_FIND
    return complete ? std::optional{found} : std::nullopt;
}

const std::optional<Driver>& driver() {
    static const std::optional<Driver> found = find_driver();
    return found;
}

Result<void> checked(CUresult code, std::string_view action) {
    return cuda::checked(code, action, "remove 'reserve_sms'");
}

/// The device's SMs in the smallest groups that it allows, and then those that are left over, if any.
Result<std::vector<CUdevResource>> split(CUdevice device) {
    CUdevResource all{};
    EXECUTOR_TRY(checked(driver()->cuDeviceGetDevResource(device, &all, CU_DEV_RESOURCE_TYPE_SM), "count the SMs"));
    unsigned count = all.sm.smCount;
    std::vector<CUdevResource> groups(count);
    CUdevResource rest{};
    EXECUTOR_TRY(
        checked(driver()->cuDevSmResourceSplitByCount(groups.data(), &count, &all, &rest, 0, 1), "split the SMs"));
    groups.resize(count);
    if (rest.type == CU_DEV_RESOURCE_TYPE_SM && rest.sm.smCount > 0) groups.push_back(rest);
    return groups;
}

unsigned sms_in(std::span<const CUdevResource> groups) {
    unsigned count = 0;
    for (const CUdevResource& group : groups) count += group.sm.smCount;
    return count;
}

}  // namespace

struct Partitions::Partition {
    CUgreenCtx green = nullptr;
    CUcontext context = nullptr;
    unsigned sms = 0;

    Result<void> create(CUdevice device, std::span<CUdevResource> groups) {
        sms = sms_in(groups);
        CUdevResourceDesc description = nullptr;
        EXECUTOR_TRY(checked(
            driver()->cuDevResourceGenerateDesc(&description, groups.data(), static_cast<unsigned>(groups.size())),
            "group the SMs"));
        EXECUTOR_TRY(checked(driver()->cuGreenCtxCreate(&green, description, device, CU_GREEN_CTX_DEFAULT_STREAM),
                             "create a green context"));
        return checked(driver()->cuCtxFromGreenCtx(&context, green), "use a green context");
    }
};

bool Partitions::is_supported() { return driver().has_value(); }

Result<std::unique_ptr<Partitions>> Partitions::create(int device, std::span<const unsigned> wanted) {
    CUdevice handle{};
    EXECUTOR_TRY(checked(driver()->cuDeviceGet(&handle, device), "find the device"));
    auto groups = split(handle);
    EXECUTOR_TRY(groups);
    std::unique_ptr<Partitions> self{new Partitions};
    self->partitions_.resize(1 + wanted.size());
    std::span<CUdevResource> left{*groups};
    for (std::size_t i = 0; i < wanted.size(); ++i) {
        std::size_t count = 1;
        while (count < left.size() && sms_in(left.first(count)) < wanted[i]) ++count;
        if (count >= left.size()) {
            return Error{fmt::format("reserving {} of its {} SMs, in groups of {}, leaves none for other work",
                                     fmt::join(wanted, " + "), sms_in(*groups), sms_in(std::span{*groups}.first(1))),
                         "lower 'reserve_sms'"};
        }
        EXECUTOR_TRY(self->partitions_[1 + i].create(handle, left.first(count)));
        left = left.subspan(count);
    }
    EXECUTOR_TRY(self->partitions_[0].create(handle, left));
    return self;
}

Partitions::~Partitions() {
    for (const Partition& partition : partitions_) {
        if (partition.green != nullptr) driver()->cuGreenCtxDestroy(partition.green);
    }
}

void Partitions::push(std::size_t partition) const noexcept {
    driver()->cuCtxPushCurrent(partitions_[partition].context);
}

void Partitions::pop() noexcept {
    CUcontext left = nullptr;
    driver()->cuCtxPopCurrent(&left);
}

#else

struct Partitions::Partition {
    unsigned sms = 0;
};

bool Partitions::is_supported() { return false; }
Result<std::unique_ptr<Partitions>> Partitions::create(int /*device*/, std::span<const unsigned> /*wanted*/) {
    return Error{"this program was built with a CUDA older than 12.5"};
}
Partitions::~Partitions() = default;
void Partitions::push(std::size_t /*partition*/) const noexcept {}
void Partitions::pop() noexcept {}

#endif

Partitions::Partitions() = default;

std::vector<unsigned> Partitions::sizes() const {
    std::vector<unsigned> sizes(partitions_.size());
    std::ranges::transform(partitions_, sizes.begin(), &Partition::sms);
    return sizes;
}

}  // namespace executor::gpu::cuda
