#include <nlohmann/json.hpp>

#include "src/support/text.hpp"

namespace executor {

std::string json_quoted(std::string_view text) {
    return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace executor
