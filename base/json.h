// base/json.h: writes JSON as it goes. The result is valid UTF-8 whatever the text holds.
//
// Start from { .out = file }. A value's `key` is NULL unless it is a member of an object.
#pragma once

#include <stdio.h>

#include "base/guard.h"

struct json {
	FILE *out;
	unsigned depth;
	bool after_value;
};

void json_begin_object(struct json *json, const char *key);
void json_end_object(struct json *json);
void json_begin_array(struct json *json, const char *key);
void json_end_array(struct json *json);

void json_text(struct json *json, const char *key, const char *text); // Bad bytes become U+FFFD.
void json_count(struct json *json, const char *key, uint64_t count);
void json_real(struct json *json, const char *key, double number); // null unless finite.
void json_bool(struct json *json, const char *key, bool value);
