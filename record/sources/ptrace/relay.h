// record/sources/ptrace/relay.h: carries observations from the helper process to the recorder.
//
// An observation is packed into a buffer that both have at the same address, since it was allocated
// before the fork. So its pointers hold on the other side.
#pragma once

#include "record/observation.h"

struct relay {
	int socket; // A stream.
	uint8_t *buffer;
};

uint8_t *relay_allocate_buffer(void);

// Closes a mapping's descriptor. Does nothing more if the other side is gone.
void relay_send(const struct relay *relay, const struct observation *observed);
// Lends it until the next call. NULL at the end of the stream, or if it would not fit the buffer.
const struct observation *relay_receive(const struct relay *relay);
