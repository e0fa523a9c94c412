#pragma once

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <random>

#include "cmake/precompiled.hpp"
