#include "runtimes/script_functions.h"

#include <string.h>
#include <xxhash.h>

void script_functions_deinit(struct script_functions *functions)
{
	vector_each (pooled, &functions->pool)
		free(pooled->function);
	intern_free(&functions->pool);
	strings_free(&functions->strings);
}

static const struct script_function *add(struct script_functions *functions, const char *name,
					 const char *file, uint32_t first_line)
{
	struct strings *strings = &functions->strings;
	AUTO(free)
	char *whole = mem_printf("%s %u %zu %s%s", functions->object_name, first_line, strlen(name),
				 name, file);
	XXH128_hash_t hash = XXH3_128bits(whole, strlen(whole));
	struct pooled_function *pooled = intern_item(&functions->pool, { hash.low64, hash.high64 });

	if (!pooled->function) {
		struct script_function function = {
			pooled->key, functions->object_name,
			strings_text(strings, strings_add(strings, name)),
			strings_text(strings, strings_add(strings, file)), first_line
		};

		pooled->function = mem_copy(&function, sizeof(function));
	}
	return pooled->function;
}

const struct script_function *script_functions_unknown(struct script_functions *functions)
{
	return add(functions, "", "", 0);
}

const struct script_function *script_functions_add(struct script_functions *functions,
						   const char *name, const char *file,
						   uint32_t first_line)
{
	if (functions->pool.count >= MAX_SCRIPT_FUNCTIONS || strlen(name) > MAX_SCRIPT_NAME)
		return script_functions_unknown(functions);
	return add(functions, name, strlen(file) > MAX_SCRIPT_NAME ? "" : file, first_line);
}
