#include "symbolize/unwind_entries.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "base/cursor.h"

static size_t pointer_size(uint8_t encoding)
{
	return (encoding & 7) == DW_EH_PE_udata4 ? 4 : 8;
}

// Whether the CIE's entries state their range as two 32-bit words, the first relative to itself.
// Every toolchain does so, outside the large code model.
static bool has_usual_ranges(const Dwarf_CIE *cie)
{
	struct cursor data = { .data = cie->augmentation_data,
			       .size = cie->augmentation_data_size };

	for (const char *letter = cie->augmentation; *letter; letter++) {
		if (*letter == 'R')
			return cursor_u8(&data) == (DW_EH_PE_pcrel | DW_EH_PE_sdata4);
		if (*letter == 'L')
			cursor_u8(&data);
		if (*letter == 'P')
			cursor_bytes(&data, pointer_size(cursor_u8(&data)));
	}
	return false;
}

static int compare_starts(const void *left, const void *right)
{
	const struct unwind_entry *a = left, *b = right;

	return COMPARE(a->start, b->start);
}

void unwind_entries_read(const struct elf_file *file, unwind_entry_list *out)
{
	GElf_Shdr header;
	Elf_Data *data = elf_getdata(elf_file_section(file, ".eh_frame", &header), NULL);
	Dwarf_Off cie_offset = -1, next;
	Dwarf_CFI_Entry entry, cie;
	bool is_usual = false;

	for (Dwarf_Off offset = 0;
	     data && !dwarf_next_cfi(file->header.e_ident, data, true, offset, &next, &entry);
	     offset = next) {
		if (dwarf_cfi_cie_p(&entry))
			continue;
		if (entry.fde.CIE_pointer != cie_offset) {
			Dwarf_Off unused;

			cie_offset = entry.fde.CIE_pointer;
			is_usual = !dwarf_next_cfi(file->header.e_ident, data, true, cie_offset,
						   &unused, &cie) &&
				   dwarf_cfi_cie_p(&cie) && has_usual_ranges(&cie.cie);
		}
		struct cursor range = { .data = entry.fde.start,
					.size = entry.fde.end - entry.fde.start };
		uint64_t here = header.sh_addr + (entry.fde.start - (const uint8_t *)data->d_buf);
		uint64_t start = here + (int32_t)cursor_le32(&range);
		uint32_t size = cursor_le32(&range);

		if (is_usual && size)
			vector_push(out, (struct unwind_entry){ start, start + size });
	}
	vector_sort(out, compare_starts);
}

bool unwind_entries_find(const unwind_entry_list *entries, uint64_t address,
			 struct unwind_entry *out)
{
	size_t count = vector_count_up_to(entries, start, address);

	if (count && address < entries->items[count - 1].end) {
		*out = entries->items[count - 1];
		return true;
	}
	out->start = count ? entries->items[count - 1].end : 0;
	out->end = count < entries->count ? entries->items[count].start : UINT64_MAX;
	return false;
}
