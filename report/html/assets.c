#include "report/html/assets.h"

#define BEGIN(name) ".globl " #name "\n.hidden " #name "\n" #name ":\n"
#define TEXT(text) ".ascii \"" text "\"\n"
#define ASSET(name) ".incbin \"report/html/web/" name "\"\n"
#define END ".byte 0\n"

// clang-format off
__asm__(".pushsection .rodata\n"
	BEGIN(page_before_data)
	ASSET("page.html")
	TEXT("<style>")
	ASSET("theme.css")
	ASSET("layout.css")
	ASSET("tables.css")
	TEXT("</style><script>'use strict';")
	ASSET("numbers.js")
	ASSET("names.js")
	ASSET("dom.js")
	ASSET("data.js")
	ASSET("calls.js")
	ASSET("samples.js")
	ASSET("boxes.js")
	ASSET("state.js")
	ASSET("search.js")
	ASSET("surface.js")
	ASSET("flame.js")
	ASSET("tracks.js")
	ASSET("memory.js")
	ASSET("timeline.js")
	ASSET("table.js")
	ASSET("details.js")
	ASSET("waits.js")
	ASSET("source.js")
	ASSET("profile.js")
	ASSET("diff.js")
	ASSET("controls.js")
	ASSET("main.js")
	TEXT("</script><script id='data' type='application/json'>")
	END
	".popsection\n");
// clang-format on
