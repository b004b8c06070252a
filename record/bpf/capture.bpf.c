// The BPF object for a recording without waits.
#include "record/bpf/capture.bpf.h"
