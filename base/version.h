// base/version.h: the release of hwprof. The trace format has a version of its own.
#pragma once

#define HWPROF_VERSION "0.1.0"
