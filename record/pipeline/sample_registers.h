// record/pipeline/sample_registers.h: a sample's registers, as the unwinder numbers them.
#pragma once

#include "record/observation.h"
#include "unwind/arch.h"

struct registers sample_registers(const struct arch *arch, const struct observed_sample *sample);
