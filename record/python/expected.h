// record/python/expected.h: tells, before a recording, whether what it is aimed at runs Python.
#pragma once

#include "record/settings.h"

// For a command this is a guess, from its program, or from its arguments if that is a program such
// as `env`. A running process counts only if this user may trace it.
bool python_is_expected(const struct record_settings *settings);
