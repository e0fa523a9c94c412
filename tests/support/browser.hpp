#pragma once

#include "tests/support/files.hpp"
#include "tests/support/process.hpp"

namespace executor::test {

/// The title that a page has once Chromium has loaded it. No name resolves, so the page must hold all that it needs.
inline std::string title_in_browser(const std::string& page, const TempDir& folder) {
    std::vector<std::string> command{"chromium",
                                     "--headless",
                                     "--disable-gpu",
                                     "--window-size=1400,800",
                                     "--host-resolver-rules=MAP * ~NOTFOUND",
                                     "--user-data-dir=" + folder / "profile",
                                     "--dump-dom",
                                     "file://" + page};
    if (::geteuid() == 0) command.emplace_back("--no-sandbox");  // which does not start as root
    const std::string shown = run(command).output;
    const std::size_t begin = shown.find("<title>");
    return begin == std::string::npos ? shown.substr(0, 1000)
                                      : shown.substr(begin + 7, shown.find("</title>") - begin - 7);
}

}  // namespace executor::test
