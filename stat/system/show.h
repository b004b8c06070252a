// stat/system/show.h: a panel's last interval, as tables, separated fields or JSON.
#pragma once

#include "stat/system/panel.h"

// `time` is the interval's end, since counting began.
void panel_show(const struct panel *panel, uint64_t time, const struct layout *layout);
void panel_show_field_names(const struct layout *layout);
