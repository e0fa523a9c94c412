#include "src/iceoryx/broker.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <grp.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include <iostream>
#include <thread>

#include <iceoryx_hoofs/posix_wrapper/posix_access_rights.hpp>
#include <iceoryx_posh/internal/roudi/roudi.hpp>
#include <iceoryx_posh/internal/runtime/posh_runtime_impl.hpp>
#include <iceoryx_posh/roudi/iceoryx_roudi_components.hpp>

#include "src/core/clock.hpp"
#include "src/core/memory.hpp"
#include "src/iceoryx/guard.hpp"
#include "src/support/text.hpp"
#include "src/support/unique_fd.hpp"

namespace executor::ipc {
namespace {

using namespace std::chrono_literals;

constexpr const char* shm_folder = "/dev/shm";
constexpr const char* management_file = "/dev/shm/iceoryx_mgmt";
constexpr const char* roudi_socket = "/tmp/roudi";

/// Unlike initRuntime's static, it ends when told to, before the broker does.
class Runtime final : public iox::runtime::PoshRuntimeImpl {
public:
    Runtime(const iox::RuntimeName_t& name, iox::runtime::RuntimeLocation location)
        : PoshRuntimeImpl{iox::cxx::make_optional<const iox::RuntimeName_t*>(&name), location} {
        current = this;
        // NOLINTNEXTLINE(*-unnecessary-value-param): iceoryx fixes the signature
        setRuntimeFactory([](iox::cxx::optional<const iox::RuntimeName_t*>) -> PoshRuntime& { return *current; });
    }
    ~Runtime() override { setRuntimeFactory(defaultRuntimeFactory); }

private:
    static inline Runtime* current = nullptr;
};

/// iceoryx never forgets where it mapped a segment, so a later runtime of this process would go by the old addresses.
class SegmentAddresses {
public:
    SegmentAddresses() = default;
    SegmentAddresses(const SegmentAddresses&) = delete;
    SegmentAddresses& operator=(const SegmentAddresses&) = delete;
    ~SegmentAddresses() {
        if (are_ours_) iox::rp::BaseRelativePointer::unregisterAll();
    }

private:
    /// Or else a runtime that the program made by itself still needs them.
    bool are_ours_ = iox::rp::BaseRelativePointer::getBasePtr(1) == nullptr;
};

/// RouDi announces its memory and its readiness on the standard streams, whatever the log level.
class Hush {
public:
    Hush() : out_{std::cout.rdbuf(nullptr)}, log_{std::clog.rdbuf(nullptr)} {}
    Hush(const Hush&) = delete;
    Hush& operator=(const Hush&) = delete;
    ~Hush() {
        std::cout.rdbuf(out_);
        std::clog.rdbuf(log_);
    }

private:
    std::streambuf* out_;
    std::streambuf* log_;
};

/// The prefix matters: iceoryx deletes whatever file in /tmp has the runtime's name.
std::string runtime_name(std::string_view system) { return fmt::format("executor-{}", system); }

std::string lock_of(std::string_view name) { return fmt::format("/tmp/{}.lock", name); }

bool is_locked(std::string_view name) {
    const UniqueFd file{::open(lock_of(name).c_str(), O_RDONLY | O_CLOEXEC)};
    if (!file) return errno == EACCES;
    return ::flock(file.get(), LOCK_SH | LOCK_NB) != 0;
}

/// Keeps two systems that start together from both becoming the broker. Locking the folder creates no file.
UniqueFd take_turn() {
    UniqueFd folder{::open(shm_folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
    const Time deadline = monotonic_now() + 700ms;
    while (folder && ::flock(folder.get(), LOCK_EX | LOCK_NB) != 0 && monotonic_now() < deadline) {
        std::this_thread::sleep_for(5ms);
    }
    return folder;
}

struct Group {
    std::string name;
    gid_t id = 0;
};

/// The one that iceoryx's memory belongs to: `wanted`, or else this process's.
Result<Group> find_group(std::string_view wanted) {
    group entry{};
    group* found = nullptr;
    std::vector<char> storage(std::size_t{1} << 20U);
    const std::string name{wanted};
    if (name.empty()) {
        ::getgrgid_r(::getegid(), &entry, storage.data(), storage.size(), &found);
        if (found != nullptr) return Group{entry.gr_name, entry.gr_gid};
        return Error{
            fmt::format("iceoryx names its memory after this process's group, but group {} has no name", ::getegid()),
            fmt::format("add one: groupadd -g {} executor", ::getegid())};
    }
    ::getgrnam_r(name.c_str(), &entry, storage.data(), storage.size(), &found);
    if (found == nullptr)
        return Error{fmt::format("there is no group '{}'", name),
                     fmt::format("sudo groupadd {0}; sudo usermod -aG {0} $USER", name)};
    // iceoryx goes by the user database, even for root.
    for (const auto& own : iox::posix::PosixUser::getUserOfCurrentProcess().getGroups()) {
        if (own.getID() == entry.gr_gid) return Group{name, entry.gr_gid};
    }
    return Error{fmt::format("this user is not in the system's group '{}'", name),
                 fmt::format("sudo usermod -aG {} $USER  # and log in again", name)};
}

/// iceoryx opens its files to this process's group, which many users may share.
void restrict_access(const Group& group, bool is_shared) {
    for (const std::string& path :
         {std::string{management_file}, fmt::format("{}/{}", shm_folder, group.name), std::string{roudi_socket}}) {
        const bool opens = is_shared && ::chown(path.c_str(), static_cast<uid_t>(-1), group.id) == 0;
        ::chmod(path.c_str(), opens ? 0660 : 0600);
    }
}

iox::RouDiConfig_t make_config(std::span<const detail::ChunkPoolConfig> pools, const std::string& group) {
    iox::mepoo::MePooConfig chunks;
    // Never used: iceoryx 2.0 can crash when a loan meets a release while every pool is nearly empty.
    chunks.addMemPool({8, 64});
    for (const auto& pool : pools) {
        chunks.addMemPool({static_cast<std::uint32_t>(pool.size), static_cast<std::uint32_t>(pool.count)});
    }
    chunks.optimize();
    const iox::posix::PosixGroup::string_t name{iox::cxx::TruncateToCapacity, group};
    iox::RouDiConfig_t config;
    config.m_sharedMemorySegments.push_back({name, name, chunks});
    return config;
}

Result<void> check_room(const iox::RouDiConfig_t& config, const std::string& group) {
    // The introspection pools, which the configuration does not list, take 26.4 MiB more.
    const std::uint64_t needed = iox::mepoo::SegmentManager<>::requiredFullMemorySize(config) +
                                 sizeof(iox::roudi::PortPoolData) + (std::uint64_t{27} << 20U);
    struct statvfs space {};
    if (::statvfs(shm_folder, &space) != 0 || ::access(shm_folder, W_OK) != 0) {
        return Error{fmt::format("iceoryx cannot use {}: {}", shm_folder, errno_text(errno)),
                     "mount a writable tmpfs there"};
    }
    std::uint64_t available = std::uint64_t{space.f_bavail} * space.f_frsize;
    for (const std::string& leftover : {std::string{management_file}, fmt::format("{}/{}", shm_folder, group)}) {
        if (struct stat file{}; ::stat(leftover.c_str(), &file) == 0) {
            available += static_cast<std::uint64_t>(file.st_blocks) * 512;  // RouDi replaces it
        }
    }
    if (available >= needed || space.f_blocks == 0) return {};
    const std::uint64_t advice = (needed >> 20U) + 64;
    return Error{
        fmt::format("/dev/shm is too small for iceoryx: it needs {}, and {} is free", format_size(needed),
                    format_size(available)),
        fmt::format("enlarge it: `mount -o remount,size={0}M /dev/shm`, or `--shm-size={0}m` for Docker", advice)};
}

Result<void> check_access() {
    for (const char* path : {roudi_socket, management_file}) {
        if (::access(path, R_OK | W_OK) != 0 && errno == EACCES) {
            return Error{
                fmt::format("a RouDi of another user is running, and {} is closed to this one", path),
                fmt::format(
                    "run as that user, or give the system a 'group' that both are in; for iox-roudi: chgrp GROUP {} {}",
                    roudi_socket, management_file)};
        }
    }
    // RouDi answers through a socket of this process, which has this process's group.
    struct stat roudi {};
    if (::stat(roudi_socket, &roudi) != 0 || roudi.st_uid == 0 || roudi.st_uid == ::geteuid() ||
        roudi.st_gid == ::getegid())
        return {};
    return Error{"the running RouDi is another user's, and could not answer this process",
                 fmt::format("start it in RouDi's group: sg $(stat -c %G {}) -c COMMAND", roudi_socket)};
}

}  // namespace

struct Broker::Parts {
    SegmentAddresses addresses;
    std::unique_ptr<iox::roudi::IceOryxRouDiComponents> components;
    std::unique_ptr<iox::roudi::RouDi> roudi;
    std::unique_ptr<Runtime> runtime;

    void embed(const iox::RouDiConfig_t& config) {
        components = std::make_unique<iox::roudi::IceOryxRouDiComponents>(config);
        // With monitoring, RouDi would evict this very process after a breakpoint.
        // The releases of iceoryx 2.0 lay shared memory out alike, and ROS 2 ships another one than Debian does.
        const iox::roudi::RouDi::RoudiStartupParameters parameters{
            iox::roudi::MonitoringMode::OFF, false, iox::roudi::RouDi::RuntimeMessagesThreadStart::IMMEDIATE,
            iox::version::CompatibilityCheckLevel::MINOR};
        roudi =
            std::make_unique<iox::roudi::RouDi>(components->rouDiMemoryManager, components->portManager, parameters);
        // A runtime that comes before the socket waits 100 ms.
        for (int i = 0; i < 100 && ::access(roudi_socket, F_OK) != 0; ++i) std::this_thread::sleep_for(1ms);
    }
};

bool roudi_is_running() { return is_locked(iox::roudi::ROUDI_LOCK_NAME); }

Result<void> check_embedding(std::span<const detail::ChunkPoolConfig> pools, std::string_view group) {
    const auto found = find_group(group);
    EXECUTOR_TRY(found);
    return check_room(make_config(pools, found->name), found->name);
}

bool system_is_running(std::string_view system) { return is_locked(runtime_name(system)); }

std::vector<std::span<std::byte>> payload_segments() {
    std::vector<std::span<std::byte>> segments;
    for (const MappedRange& range : mapped_ranges()) {
        const bool is_iceoryx = iox::rp::BaseRelativePointer::searchId(range.pages.data()) != 0;
        if (is_iceoryx && range.path.starts_with(shm_folder) && !range.path.starts_with(management_file)) {
            segments.push_back(range.pages);
        }
    }
    return segments;
}

Result<std::unique_ptr<Broker>> Broker::connect(std::string_view system, std::span<const detail::ChunkPoolConfig> pools,
                                                const Embedding& embedding) {
    const std::string name = runtime_name(system);
    const UniqueFd turn = take_turn();
    if (::access(lock_of(name).c_str(), R_OK) != 0 && errno == EACCES) {
        return Error{
            fmt::format("another user is running the system '{}', or was killed while doing so", system),
            "stop it; after a kill, start and stop it once as that user, which removes the files that it left"};
    }
    if (is_locked(name)) {
        return Error{fmt::format("the system '{}' is already running: /tmp/{}.lock is taken", system, name),
                     "stop the other copy; a virtual-time replay without --export can run beside it"};
    }
    const auto owner = find_group(embedding.group);
    EXECUTOR_TRY(owner);
    if (roudi_is_running()) {
        EXECUTOR_TRY(check_access());
        return start(name, {});
    }
    if (embedding.is_forbidden) {
        return Error{"no RouDi is running, and the system file says 'roudi: join'",
                     "start one first: `iox-roudi -m off -x minor -c roudi.toml`, with the file of `executor-gen check "
                     "--roudi`"};
    }
    const iox::RouDiConfig_t config = make_config(pools, owner->name);
    EXECUTOR_TRY(check_room(config, owner->name));
    return start(name, [config, owner = *owner, is_shared = !embedding.group.empty()](Parts& parts) {
        parts.embed(config);
        restrict_access(owner, is_shared);
    });
}

Result<std::unique_ptr<Broker>> Broker::visit() {
    if (!roudi_is_running()) {
        return Error{"no system is running: there is no RouDi",
                     "start one in real time; a system with no topics, or in virtual time, needs --export"};
    }
    EXECUTOR_TRY(check_access());
    // Few names, used again and again: RouDi frees what a killed viewer held when its name comes back.
    const UniqueFd turn = take_turn();
    for (unsigned number = 1;; ++number) {
        const std::string name = fmt::format("executor.viewer-{}-{}", ::getuid(), number);
        if (!is_locked(name)) return start(name, {});
    }
}

Result<std::unique_ptr<Broker>> Broker::start(const std::string& name, std::function<void(Parts&)> embed) {
    const bool join = !embed;

    const Hush hush;
    const auto parts = std::make_shared<Parts>();
    const Error late = join ? Error{"the running RouDi does not answer",
                                    "restart it, with `-x minor` if it is of another iceoryx 2.0 release; or stop it "
                                    "to use the built-in one"}
                            : Error{"the built-in RouDi did not start", "check that /tmp and /dev/shm are writable"};
    EXECUTOR_TRY(run_guarded(join ? 800ms : 30s, late, [parts, embed = std::move(embed), name, join]() -> Result<void> {
        using Location = iox::runtime::RuntimeLocation;
        if (!join) embed(*parts);
        parts->runtime =
            std::make_unique<Runtime>(iox::RuntimeName_t{iox::cxx::TruncateToCapacity, name},
                                      join ? Location::SEPARATE_PROCESS_FROM_ROUDI : Location::SAME_PROCESS_LIKE_ROUDI);
        return {};
    }));
    return std::unique_ptr<Broker>{new Broker{parts}};
}

Broker::~Broker() = default;

bool Broker::is_embedded() const noexcept { return parts_->roudi != nullptr; }

}  // namespace executor::ipc
