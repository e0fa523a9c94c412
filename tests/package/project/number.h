#pragma once

typedef struct Number {
    uint32_t value;
} Number;
