#include "unwind/analysis/listing.h"

#include "symbolize/plt.h"

enum {
	WORD = 8,
	MAX_KEPT = 1 << 15,
	// The dynamic linker's resolver is found through this slot of .got.plt. It pops the two
	// words that the PLT has pushed for it.
	RESOLVER_SLOT = 2 * WORD,
	RESOLVER_ARGUMENTS = 2 * WORD,
};

bool listing_begin(struct listing *listing, size_t budget)
{
	if (!listing->has_tried_decoder)
		listing->decoder = listing->arch->decoder->create();
	listing->has_tried_decoder = true;
	if (!listing->binary || listing->decoded.count > MAX_KEPT)
		intern_clear(&listing->decoded); // Generated code may have changed.
	listing->budget = budget;
	return listing->decoder;
}

void listing_deinit(struct listing *listing)
{
	if (listing->decoder)
		listing->arch->decoder->destroy(listing->decoder);
	intern_free(&listing->decoded);
}

static bool enters_resolver(const struct elf_file *file, uint64_t address, uint64_t slot)
{
	GElf_Shdr got, dynamic;

	// The PLT of a static program has no header.
	return (plt_header_holds(file, address) && elf_file_section(file, ".dynamic", &dynamic)) ||
	       (elf_file_section(file, ".got.plt", &got) && slot == got.sh_addr + RESOLVER_SLOT);
}

// In a file, a jump in the PLT or through a variable goes to the start of a function.
static void recognize_tail_call(const struct listing *listing, uint64_t address,
				struct instruction *jump)
{
	const struct arch *arch = listing->arch;
	const struct elf_file *file = listing->binary->file;

	if (!jump->target && !plt_holds(file, address))
		return;
	int64_t popped = enters_resolver(file, address, jump->target) ? RESOLVER_ARGUMENTS : 0;

	*jump = (struct instruction){ jump->size, FLOW_TAIL_CALL,
				      .target_register = arch->return_address };
	if (!arch->has_link_register) {
		instruction_add(jump, (struct effect){ EFFECT_LOAD, arch->return_address, arch->sp,
						       .offset = popped });
		popped += WORD;
	}
	instruction_add(jump, (struct effect){ EFFECT_SET, arch->sp, arch->sp, .offset = popped });
}

static struct instruction decode(const struct listing *listing, uint64_t address)
{
	uint8_t code[MAX_INSTRUCTION_SIZE];
	size_t size = listing->read(listing->context, address, code, sizeof(code));
	struct instruction instruction = listing->arch->decoder->decode(
		listing->decoder, (struct bytes){ code, size }, address, DECODE_EFFECTS);

	if (instruction.flow == FLOW_INDIRECT_JUMP && listing->binary)
		recognize_tail_call(listing, address, &instruction);
	return instruction;
}

struct instruction listing_at(struct listing *listing, uint64_t address)
{
	if (!listing->budget)
		return (struct instruction){ .flow = FLOW_STOP };
	listing->budget--;

	struct instruction *instruction = &intern_item(&listing->decoded, address)->instruction;

	if (!instruction->size)
		*instruction = decode(listing, address);
	return *instruction;
}

uint64_t listing_skip_padding(struct listing *listing, uint64_t address)
{
	struct instruction instruction;

	while ((instruction = listing_at(listing, address)).flow == FLOW_PADDING)
		address += instruction.size;
	return address;
}

uint64_t listing_callee_before(struct listing *listing, uint64_t return_address)
{
	uint8_t code[MAX_CALL_SIZE], probe;
	size_t size =
		listing->read(listing->context, return_address - sizeof(code), code, sizeof(code));
	int32_t distance;

	// Code cannot be decoded backwards for sure, but a false target is rarely even mapped.
	return size == sizeof(code) &&
			       listing->arch->ends_with_direct_call((struct bytes){ code, size },
								    &distance) &&
			       listing->read(listing->context, return_address + distance, &probe, 1)
		       ? return_address + distance
		       : 0;
}
