#include "tools/hil/frame_spool.hpp"

#include <cerrno>

#include "can/codec/log/candump.hpp"
#include "src/support/file.hpp"
#include "src/support/text.hpp"

namespace executor::hil {
namespace {

constexpr std::size_t frames_in_a_half = 2'000'000;
constexpr std::size_t spool_block = std::size_t{1} << 20U;

}  // namespace

void FrameSpool::add(const can::LogEntry& entry) {
    if (newer_.frames == frames_in_a_half) {
        spill();
        if (older_.frames > 0) cut_at_ = newer_.start;
        older_ = std::exchange(newer_, {});
    }
    if (newer_.frames++ == 0) newer_.start = entry.frame.time;
    can::append_candump_line(text_, entry);
    if (text_.size() >= spool_block) spill();
}

void FrameSpool::spill() {
    if (!newer_.file) newer_.file.reset(std::tmpfile());
    if (failure_ == 0) failure_ = newer_.file ? write_all(::fileno(newer_.file.get()), text_) : errno;
    text_.clear();
}

int FrameSpool::read(const std::function<int(std::string_view)>& take) {
    int code = 0;
    std::string block(spool_block, '\0');
    for (const Half* half : {&older_, &newer_}) {
        for (off_t at = 0; half->file && code == 0;) {
            const ssize_t count = ::pread(::fileno(half->file.get()), block.data(), block.size(), at);
            if (count == 0) break;
            code = count < 0 ? errno : take({block.data(), static_cast<std::size_t>(count)});
            at += count;
        }
    }
    return code == 0 ? take(text_) : code;
}

Result<void> FrameSpool::copy_to(const OutputFile& output) {
    if (failure_ != 0) return write_error(P_tmpdir, failure_);
    const int code = read([&](std::string_view block) { return write_all(output.descriptor(), block); });
    return code == 0 ? Result<void>{} : write_error(output.path(), code);
}

void FrameSpool::visit(const std::function<void(const can::LogEntry&)>& visit) {
    std::string text;
    static_cast<void>(read([&](std::string_view block) {
        const std::size_t whole = text.append(block).rfind('\n') + 1;
        for (std::string_view rest{text.data(), whole}; !rest.empty();) {
            if (const auto entry = can::parse_candump_line(take_until(rest, '\n'))) visit(*entry);
        }
        text.erase(0, whole);
        return 0;
    }));
}

}  // namespace executor::hil
