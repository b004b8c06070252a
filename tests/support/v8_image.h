// tests/support/v8_image.h: a small, made-up heap of V8, laid out as in node 24.
//
// Its script app.js has `outer`, whose line 2 calls `inner`, whose work is on line 5.
#pragma once

#include "runtimes/v8/code_cache.h"

struct v8_image;

struct v8_image *v8_image_create(void);
void v8_image_destroy(struct v8_image *image);
DEFINE_AUTO(struct v8_image *, v8_image_destroy);

// Takes three bytes at a time: an offset in the heap, and its new value.
void v8_image_damage(struct v8_image *image, struct bytes changes);
// Lays the heap out again, at the same addresses, for a new script whose `outer` has this name.
void v8_image_replace_script(struct v8_image *image, const char *name);
// The same in two steps. After the first, the new script lies among the old one's dead functions.
void v8_image_begin_script(struct v8_image *image);
void v8_image_finish_script(struct v8_image *image, const char *name);
// The same once the heap has been read so many times, which may be in the middle of a function.
void v8_image_replace_script_after(struct v8_image *image, unsigned reads, const char *name);
bool v8_image_awaits_reads(const struct v8_image *image);
void v8_image_overwrite_closure(struct v8_image *image);
void v8_image_exit(struct v8_image *image);

// The frames that a sample at that time has in `outer`: interpreted, in baseline code, in Maglev's
// and in TurboFan's. Each is as "outer:2;inner:5", or "?". Lends the text until the next call.
const char *v8_image_frames(struct v8_image *image, uint64_t time);
