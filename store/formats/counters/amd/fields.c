#include "formats/counters/amd/fields.h"

#include "base/alloc.h"

/* A name that starts with _ is an ending. The first row that matches applies. */
static const struct {
	const char *names, *unit;
	unsigned flags;
} fields[] = {
	{ "power_usage socket_power max_power", "W" },
	{ "total_energy_consumption", "J", METRIC_CUMULATIVE },
	{ "hotspot_temperature memory_temperature edge hotspot", "C" },
	{ "_clk gfx_clock mem_clock vclock dclock", "MHz" },
	{ "_voltage", "mV" },
	{ "_activity gfx mem encoder decoder vram_percent", "%" },
	{ "vram_used vram_free vram_total _vram _gtt", "MiB" },
	{ "_bit_ecc pcie_replay replay_count _correctable_count _uncorrectable_count", "",
	  METRIC_CUMULATIVE },
	{ "pcie_bw", "Mb/s" },
};

bool amd_describe(struct metric *metric)
{
	struct slice name;

	for (size_t i = 0; i < COUNT_OF(fields); i++) {
		for (struct slice rest = slice_of(fields[i].names);
		     slice_next(&rest, ' ', &name);) {
			if (*name.ptr == '_' ? !slice_ends(metric->name, name)
					     : !slice_eq(metric->name, name))
				continue;
			metric->unit = slice_of(fields[i].unit);
			metric->flags = fields[i].flags;
			return true;
		}
	}
	return false;
}
