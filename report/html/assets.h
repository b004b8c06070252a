// report/html/assets.h: the files of report/html/web/, embedded when hwprof is built.
#pragma once

// The page is these two, with the data as JSON between them.
extern const char page_before_data[], page_after_data[];
