// tests/support/jvm_image.h: the memory of a small, made-up JVM, and one sample of it.
//
// The sample is in compiled code. With lines, its stack is
// call_stub;shop.Main.main:10;shop.Main.outer:20;shop.Main.inner:31
#pragma once

#include "runtimes/runtime.h"

struct jvm_image;

// The version is 17 or 25. The code is x86-64's, whatever the arch.
struct jvm_image *jvm_image_create(unsigned version, const struct arch *arch);
void jvm_image_destroy(struct jvm_image *image);
DEFINE_AUTO(struct jvm_image *, jvm_image_destroy);

// Takes three bytes at a time: an offset in the memory or the sample, and its new value.
void jvm_image_damage(struct jvm_image *image, struct bytes changes);
// Puts a class of another name in its place, with new code at the same address.
void jvm_image_replace_class(struct jvm_image *image, const char *name);
// Counts a collection, which the next jvm_image_replace_class() ends.
void jvm_image_start_collection(struct jvm_image *image);
void jvm_image_exit(struct jvm_image *image);
// Moves the sample to the instruction after the call in `inner`, or to a jump there.
void jvm_image_skip_call(struct jvm_image *image, bool is_at_jump);

// Unwinds the sample, as if it was taken at that time. Lends the text until the next call.
const char *jvm_image_stack(struct jvm_image *image, uint64_t time);
