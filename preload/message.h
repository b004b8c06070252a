// preload/message.h: writes messages to the recorder. All of it is async-signal-safe.
#pragma once

#include "preload/library.h"

struct message_writer {
	struct message *message; // NULL if the region was full; that has been counted.
	pid_t owner;
	uint32_t first, last, page_count;
	bool has_deep_script; // Capturing its Python frames has been costly.
};

// Fills in the ids, and the name of the calling thread.
struct message_writer message_begin(enum message_kind kind, const struct sampled_thread *thread);
void message_set_name(struct message_writer *writer, const char *path); // To that of a program.

// Adds an empty page to the body, whose link the caller then fills in. NULL if there is no room.
uint8_t *message_add_page(struct message_writer *writer, struct page_link **link);
bool message_add_bytes(struct message_writer *writer, const void *data, size_t size);

uint64_t message_send(struct message_writer *writer); // Returns its sequence number.
// False if the recorder has not dealt with it within ADOPTION_TIMEOUT_NS.
bool message_send_and_wait(struct message_writer *writer);
// Until fewer than that many pages are taken. False if the recorder is stopped or gone; only the
// first call to find that out waits.
bool message_wait_for_room(uint32_t pages);
void message_count_drop(enum message_kind kind);
void message_wake_recorder(void);
void message_discard(struct message_writer *writer); // Counts it as dropped.

// `program` is a path, or NULL for the calling thread.
void message_send_omission(enum omission omission, const char *program);
