#include "src/support/output_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <ctime>

#include "src/support/file.hpp"
#include "src/support/text.hpp"

namespace executor {
namespace {

std::atomic<bool> awaits_disk{true};

namespace fs = std::filesystem;

/// Such as /dev/stdout, which may lead to a file that the shell has open.
bool is_stream(const fs::path& path) {
    std::error_code ignored;
    const std::string& name = path.native();
    return fs::is_other(path, ignored) || name.starts_with("/proc/") || name.starts_with("/dev/fd/") ||
           name.starts_with("/dev/std");
}

/// Not in a folder that is closed to this user, nor a file that is mounted, as into a container.
bool can_rename(const fs::path& path) {
    struct statx status {};
    ::statx(AT_FDCWD, path.c_str(), 0, 0, &status);
    return ::access(path.parent_path().c_str(), W_OK) == 0 && (status.stx_attributes & STATX_ATTR_MOUNT_ROOT) == 0;
}

std::string opening_of_file(const fs::path& path) {
    std::array<char, 256> bytes{};
    const UniqueFd file{::open(path.c_str(), O_RDONLY | O_CLOEXEC)};
    return {bytes.data(),
            static_cast<std::size_t>(std::max<ssize_t>(::read(file.get(), bytes.data(), bytes.size()), 0))};
}

Result<void> check_replaceable(const fs::path& path, std::string_view kind, std::span<const fs::path> inputs,
                               const auto& is_of_kind) {
    for (const fs::path& input : inputs) {
        if (is_same_file(input, path))
            return Error{fmt::format("writing '{}' would overwrite the input", path.string()), "name another file"};
    }
    std::error_code ignored;
    if (fs::is_directory(path, ignored)) return write_error(path, EISDIR);
    const bool exists = fs::exists(path, ignored);
    if (::access((exists ? path : path.parent_path() / ".").c_str(), W_OK) != 0) return write_error(path, errno);
    if (!exists || is_stream(path) || trim(opening_of_file(path)).empty() || is_of_kind(path)) return {};
    return Error{fmt::format("writing '{}' would overwrite a file that is no {}", path.string(), kind),
                 "name another file, or remove that one"};
}

}  // namespace

Result<void> check_output(const fs::path& path, const FileKind& kind, std::span<const fs::path> inputs) {
    return check_replaceable(path, kind.name, inputs,
                             [&](const fs::path& old) { return opening_of_file(old).starts_with(kind.opening); });
}

Result<void> check_output(const fs::path& path, std::string_view kind_name, bool (*is_of_kind)(const fs::path&),
                          std::span<const fs::path> inputs) {
    return check_replaceable(path, kind_name, inputs, is_of_kind);
}

bool is_same_file(const fs::path& left, const fs::path& right) {
    std::error_code ignored;
    if (left.empty() || right.empty() || fs::is_other(left, ignored)) return false;
    return fs::equivalent(left, right, ignored) || fs::weakly_canonical(fs::absolute(left, ignored), ignored) ==
                                                       fs::weakly_canonical(fs::absolute(right, ignored), ignored);
}

Result<OutputFile> OutputFile::create(const fs::path& path, OldFile old) {
    OutputFile output{path};
    std::error_code ignored;
    output.target_ = fs::weakly_canonical(fs::absolute(path, ignored), ignored);
    struct stat before {};
    const bool exists = ::stat(path.c_str(), &before) == 0;
    const bool is_fixed = is_stream(path) || !can_rename(output.target_);
    if (!is_fixed && old == OldFile::is_set_aside && before.st_size > 0) EXECUTOR_TRY(output.set_old_aside());
    if (!is_fixed && (old == OldFile::stays_until_commit || (old == OldFile::stays_if_any && before.st_size > 0)))
        output.part_ =
            output.target_.parent_path() / fmt::format(".{:.100}.{}.part", path.filename().string(), ::gettid());
    const char* const name = output.part_.empty() ? path.c_str() : output.part_.c_str();
    output.file_ =
        UniqueFd{::open(name, O_WRONLY | O_CREAT | O_CLOEXEC | (is_stream(path) ? O_APPEND : O_TRUNC), 0666)};
    if (!output.file_) return write_error(path, errno);
    if (exists && !is_fixed) ::fchmod(output.file_.get(), before.st_mode & ACCESSPERMS);
    return output;
}

OutputFile::OutputFile(OutputFile&& other) noexcept
    : path_{std::move(other.path_)},
      target_{std::move(other.target_)},
      part_{std::exchange(other.part_, {})},
      note_{std::move(other.note_)},
      file_{std::move(other.file_)} {}

OutputFile::~OutputFile() {
    if (!part_.empty()) ::unlink(part_.c_str());
}

Result<void> OutputFile::set_old_aside() {
    struct stat old {};
    if (::stat(target_.c_str(), &old) != 0 || !S_ISREG(old.st_mode)) return write_error(path_, EISDIR);
    const fs::path aside = dated_name(target_, old.st_mtime);
    if (::rename(target_.c_str(), aside.c_str()) != 0) return write_error(aside, errno);
    note_ = fmt::format("the earlier '{}' is now '{}'", path_.string(), aside.filename().string());
    return {};
}

Result<void> OutputFile::commit() {
    if (part_.empty()) return {};
    if (awaits_disk && ::fsync(file_.get()) != 0) return write_error(path_, errno);
    if (::rename(part_.c_str(), target_.c_str()) != 0) return write_error(path_, errno);
    part_.clear();
    return {};
}

bool OutputFile::salvage() {
    std::error_code ignored;
    return part_.empty() || (!fs::exists(target_, ignored) && commit());
}

fs::path dated_name(const fs::path& path, std::time_t time) {
    std::tm utc{};
    std::array<char, 32> date{};
    std::strftime(date.data(), date.size(), "%Y%m%dT%H%M%SZ", ::gmtime_r(&time, &utc));
    for (unsigned number = 1;; ++number) {
        fs::path dated = path.parent_path() / fmt::format("{}-{}-{}{}", path.stem().string(), date.data(), number,
                                                          path.extension().string());
        if (std::error_code ignored; !fs::exists(dated, ignored)) return dated;
    }
}

void stop_awaiting_disk() noexcept { awaits_disk = false; }

Result<void> write_file(const fs::path& path, std::string_view bytes) {
    auto output = OutputFile::create(path, OldFile::stays_until_commit);
    EXECUTOR_TRY(output);
    if (const int code = write_all(output->descriptor(), bytes); code != 0) return write_error(path, code);
    return output->commit();
}

}  // namespace executor
