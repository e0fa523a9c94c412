#include "src/support/text_file.hpp"

#include <fmt/core.h>
#include <iconv.h>
#include <uchardet/uchardet.h>

#include <algorithm>
#include <memory>

#include "src/support/file.hpp"
#include "src/support/text.hpp"

namespace executor {
namespace {

/// To UTF-8. A byte that is not of `encoding` becomes a question mark.
std::string convert(std::string bytes, const std::string& encoding) {
    std::string text(bytes.size() * 3, '\0');
    iconv_t converter = ::iconv_open("UTF-8", encoding.c_str());
    char* in = bytes.data();
    char* out = text.data();
    std::size_t room = text.size();
    for (std::size_t left = bytes.size();
         ::iconv(converter, &in, &left, &out, &room) == SIZE_MAX && left > 0 && room > 0; ++in, --left, --room)
        *out++ = '?';
    ::iconv_close(converter);
    text.resize(text.size() - room);
    return text;
}

/// Of bytes that are not UTF-8. The Western code pages cannot be told apart by a few units, so all count as cp1252.
std::string encoding_of(std::string_view bytes) {
    const std::unique_ptr<uchardet, decltype(&uchardet_delete)> detector{uchardet_new(), uchardet_delete};
    // Several times, since it names no encoding on fewer than five characters, and many files have no more.
    for (int round = 0; round < 5; ++round) uchardet_handle_data(detector.get(), bytes.data(), bytes.size());
    uchardet_data_end(detector.get());
    const std::string found = uchardet_get_charset(detector.get());
    return found == "GB18030" || found == "UTF-16" || found == "UTF-32" ? found : "CP1252";
}

std::string with_line_feeds(std::string text) {
    if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
    std::size_t kept = 0;
    for (std::size_t i = 0; i < text.size(); ++i) {
        const bool ends_in_feed = text[i] == '\r' && (text[i + 1] == '\n' || text[i + 1] == '\r');
        if (!ends_in_feed) text[kept++] = text[i] == '\r' ? '\n' : text[i];
    }
    text.resize(kept);
    return text;
}

}  // namespace

std::string decode_text(std::string_view bytes) {
    const std::string body{without_bom(bytes)};
    return with_line_feeds(convert(body, "UTF-8") == body ? body : convert(body, encoding_of(body)));
}

Result<std::string> read_text_file(const std::filesystem::path& path, std::size_t limit) {
    const auto bytes = read_file(path, limit);
    EXECUTOR_TRY(bytes);
    return decode_text(*bytes);
}

std::string escape_markup(std::string_view text, std::size_t limit) {
    std::string escaped;
    for (const char c : convert(excerpt(text, limit), "UTF-8")) {
        const bool is_markup = std::string_view{"<>&\"'"}.find(c) != std::string_view::npos;
        escaped += is_markup ? fmt::format("&#{};", int{c}) : std::string(1, c);
    }
    return escaped;
}

}  // namespace executor
