#include "tools/bench/stages/variants.hpp"

#include "gen/types.h"
#include "tools/bench/sides.hpp"
#include "tools/bench/stages/stopwatch.hpp"

namespace executor::bench {

StageFigures measure_stages() {
    constexpr int blocks = 3;
    const runtime::detail::SystemConfig& system = runtime::detail::generated_system;
    const auto against = [&](const Comparison& comparison, std::unique_ptr<IBaseline> (*make)()) {
        return Comparison{comparison.ours, once(Bare{system, make}), comparison.lost};
    };
    StageFigures figures;
    figures.armed = counted(alternate(blocks, Variant{system, "tiny"}, Bare{system, make_bare_graph}));
    figures.usual = against(figures.armed, make_usual_tiny);
    figures.armed_tight = against(figures.armed, make_tight_graph);
    figures.resident = counted(alternate(blocks, Variant{system, "small"}, Bare{system, make_bare_mailbox}));
    const Background computing = make_computing_background();
    figures.reserved = counted(alternate(blocks, Variant{system, "risk", {}, computing}, Variant{system, "risk"}));
    figures.reserved_streaming =
        counted({once(Variant{system, "risk", {}, make_streaming_background()}), figures.reserved.baseline});
    const auto unreserve = [](runtime::detail::TaskConfig& stage) { stage.reserve_sms = 0; };
    figures.unreserved =
        counted({once(Variant{system, "risk", unreserve, computing}), once(Variant{system, "risk", unreserve})});
    const std::vector<std::string> producer{"bin/executor-bench-source",
                                            "stage_bench",
                                            "image",
                                            std::to_string(sizeof(Image)),
                                            std::to_string(image_stride),
                                            std::to_string(Image_layout_hash),
                                            "1000"};
    figures.large = counted(alternate(1, Variant{system, "large", {}, {}, producer}, Bare{system, make_pageable_copy}));
    figures.large_pinned = against(figures.large, make_pinned_in_place);
    return figures;
}

}  // namespace executor::bench
