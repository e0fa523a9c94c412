#include "can/codec/dbc_text.hpp"

#include <iconv.h>

#include <algorithm>
#include <cstdint>

#include "src/support/text.hpp"

namespace executor::can::dbc {
namespace {

bool is_ascii(char c) { return static_cast<unsigned char>(c) < 0x80; }
bool is_letter(char c) { return (c >= 'A' && c <= 'Z') || (c >= 'a' && c <= 'z'); }

/// What is not in `encoding` becomes a question mark, and is counted.
struct Converted {
    std::string text;
    std::size_t faults = 0;
};

Converted convert(std::string bytes, const char* encoding) {
    Converted result{std::string(bytes.size() * 3, '\0')};
    iconv_t converter = ::iconv_open("UTF-8", encoding);
    const bool known = reinterpret_cast<std::intptr_t>(converter) != -1;
    char* in = bytes.data();
    char* out = result.text.data();
    std::size_t room = result.text.size();
    for (std::size_t left = bytes.size(); left > 0; ++in, --left, --room, ++result.faults) {
        if (known) ::iconv(converter, &in, &left, &out, &room);
        if (left == 0 || room == 0) break;
        *out++ = is_ascii(*in) ? *in : '?';
    }
    if (known) ::iconv_close(converter);
    result.text.resize(result.text.size() - room);
    return result;
}

/// Both encodings accept nearly any bytes. But Chinese comes in runs, and Western letters stand alone or inside words.
bool looks_chinese(std::string_view bytes) {
    std::ptrdiff_t balance = 0;
    for (std::size_t begin = 0, end = 0; begin < bytes.size(); begin = end + 1) {
        for (end = begin; end < bytes.size() && !is_ascii(bytes[end]);) ++end;
        const auto run = static_cast<std::ptrdiff_t>(end - begin);
        const bool in_word =
            (begin > 0 && is_letter(bytes[begin - 1])) || (end < bytes.size() && is_letter(bytes[end]));
        balance += run > 2 || (run == 2 && !in_word) ? run : -run;
    }
    return balance > 0;
}

std::string to_utf8(std::string_view bytes) {
    const std::string copy{without_bom(bytes)};
    if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) return convert(copy, "UTF-16").text;
    Converted utf8 = convert(copy, "UTF-8");
    if (utf8.faults == 0) return std::move(utf8.text);
    return convert(copy, looks_chinese(copy) ? "GBK" : "CP1252").text;
}

}  // namespace

std::string to_text(std::string_view bytes) {
    std::string text = to_utf8(bytes);
    if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
    std::size_t kept = 0;
    for (std::size_t i = 0; i < text.size(); ++i) {
        const bool ends_in_feed = text[i] == '\r' && (text[i + 1] == '\n' || text[i + 1] == '\r');
        if (!ends_in_feed) text[kept++] = text[i] == '\r' ? '\n' : text[i];
    }
    text.resize(kept);
    return text;
}

}  // namespace executor::can::dbc
