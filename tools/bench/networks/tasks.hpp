#pragma once

#include "gen/system.hpp"
#include "tools/bench/networks/exam.hpp"
#include "tools/bench/stages/stopwatch.hpp"

namespace network_bench {

using executor::bench::exam;
using executor::bench::stopwatch;

template <class Io, auto Port>
struct Ask {
    static void run(Io& io) {
        std::ranges::copy(exam.question, (io.*Port).write().x);
        stopwatch.start();
    }
};

template <class Io, auto Port>
struct See {
    static void run(Io& io) {
        const auto& result = io.*Port;
        stopwatch.keep_to(result.last_frame());
        stopwatch.stop(result.valid());
        stopwatch.wrong += exam.accepts(stopwatch.samples.size() - 1, result->y) ? 0U : 1U;
    }
};

struct AskMlp : Ask<gen::mlp_ask::Io, &gen::mlp_ask::Io::mlp_in> {};
struct SeeMlp : See<gen::mlp_see::Io, &gen::mlp_see::Io::mlp_out> {};
struct AskLstm : Ask<gen::lstm_ask::Io, &gen::lstm_ask::Io::lstm_in> {};
struct SeeLstm : See<gen::lstm_see::Io, &gen::lstm_see::Io::lstm_out> {};
struct AskCnn : Ask<gen::cnn_ask::Io, &gen::cnn_ask::Io::cnn_in> {};
struct SeeCnn : See<gen::cnn_see::Io, &gen::cnn_see::Io::cnn_out> {};
struct AskAttention : Ask<gen::attention_ask::Io, &gen::attention_ask::Io::attention_in> {};
struct SeeAttention : See<gen::attention_see::Io, &gen::attention_see::Io::attention_out> {};

}  // namespace network_bench
