#pragma once

#include "gen/system.hpp"

namespace echo {

struct Doubler {
    static void run(gen::answer::Io& io) {
        if (io.question.valid()) io.answer.send({.value = 2U * io.question->value});
    }
};

}  // namespace echo
