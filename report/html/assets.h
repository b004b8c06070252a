// report/html/assets.h: the files of report/html/web/, embedded when hwprof is built.
#pragma once

// It ends by opening the element for the data. As the data comes last, a page that was cut short
// still has the code to say so.
extern const char page_before_data[];
