#include <fmt/format.h>

#include <set>

#include "src/support/text.hpp"
#include "tools/model/sections.hpp"

namespace executor::model {

void read_pages(const Node& node, Edge& scan) {
    constexpr std::size_t most_pages = 256;
    if (!node || scan.messages.empty()) return;
    const can::dbc::Message& message = *scan.messages[0];
    if (std::ranges::count_if(message.signals, &can::dbc::Signal::is_multiplexor) != 1) {
        return node.error(fmt::format("'{}' does not have exactly one multiplexor", message.name),
                          "remove 'pages', or mark the signal with M in the DBC");
    }
    scan.multiplexor = &*std::ranges::find_if(message.signals, &can::dbc::Signal::is_multiplexor);
    std::set<std::uint64_t> known;
    for (const can::dbc::Signal& signal : message.signals) {
        for (const auto [first, last] : signal.selected_by) {
            for (std::uint64_t step = 0; step <= std::min<std::uint64_t>(last - first, most_pages); ++step)
                known.insert(first + step);
        }
    }
    std::set<std::uint64_t> pages;
    for (const Node& item : node.items()) {
        const auto page = parse_typed_number<std::uint64_t>(item.text());
        if (item.text() == "all") {
            pages.insert(known.begin(), known.end());
        } else if (page && known.contains(*page)) {
            pages.insert(*page);
        } else {
            return item.error(fmt::format("'{}' has no page '{}'", message.name, item.text()),
                              "write 'all', or list some of " + excerpt(fmt::to_string(fmt::join(known, ", "))));
        }
    }
    if (pages.empty() || pages.size() > most_pages)
        return node.error(fmt::format("a scan has 1 to {} pages", most_pages), "list those that are sent");
    scan.pages.assign(pages.begin(), pages.end());
}

}  // namespace executor::model
