#pragma once

#include "can/codec/dbc.hpp"

namespace executor::can::dbc {

/// Of the signals of one name in a message.
inline constexpr std::size_t most_namesakes = 256;

/// Gives multiplexed signals their multiplexor where no statement did, and notes the flaws of the message as a whole.
void complete(Message& message);

/// Takes out the signals of more than 64 bits, which are blocks of bytes and no numbers. The others then move.
void remove_wide_signals(Message& message);

}  // namespace executor::can::dbc
