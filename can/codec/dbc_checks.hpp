#pragma once

#include "can/codec/dbc.hpp"

namespace executor::can::dbc {

/// Gives multiplexed signals their multiplexor where no statement did, and notes the flaws of the message as a whole.
void complete(Message& message);

}  // namespace executor::can::dbc
