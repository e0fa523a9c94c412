#pragma once

#include "gen/system.hpp"
#include "kernels.h"

struct Ask {
    void run(gen::ask::Io& io) { io.question.write().value = io.bus_question->value; }
};

struct Scale {
    Scale(executor::gpu::Setup&, const gen::scale::Parameters& parameters) : factor{parameters.factor} {}
    void record(executor::gpu::Recorder& recorder, gen::scale::Ports io) {
        recorder.launch(kernels::multiply, {}, io.question, io.answer, factor);
    }
    std::uint32_t factor;
};

struct Reply {
    void run(gen::reply::Io& io) { io.bus_answer.send({.value = static_cast<std::uint8_t>(io.answer->value)}); }
};
