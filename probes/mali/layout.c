#include "probes/mali/layout.h"

#include <errno.h>
#include <string.h>

#include "base/util.h"
#include "probes/offer.h"

/*
 * Capitalized names are Arm's, without the "Mali" in front; the others are ours. A row holds for
 * the layouts from `first` to `last`.
 */
static const struct hardware_counter {
	const char *name;
	enum mali_layout first, last;
	enum mali_block block;
	uint32_t index;
} hardware_counters[] = {
	{ "CSFMCUActiveCy", G710, G1, MALI_FRONTEND, 5 },
	{ "GPUActiveCy", G71, G78, MALI_FRONTEND, 6 },
	{ "GPUActiveCy", G710, G710, MALI_FRONTEND, 4 },
	{ "GPUActiveCy", G715, G715, MALI_FRONTEND, 6 }, /* an erratum spoils 4 */
	{ "GPUActiveCy", G720, G1, MALI_FRONTEND, 4 },
	{ "GPUIRQActiveCy", G71, G78, MALI_FRONTEND, 7 },
	{ "GPUIRQActiveCy", G710, G1, MALI_FRONTEND, 10 },
	{ "FragQueueTask", G71, G78, MALI_FRONTEND, 9 },
	{ "FragQueueTask", G710, G715, MALI_FRONTEND, 34 },
	{ "FragQueueActiveCy", G71, G78, MALI_FRONTEND, 10 },
	{ "VertQueuedCy", G710, G715, MALI_FRONTEND, 16 },
	{ "BinningQueuedCy", G720, G720, MALI_FRONTEND, 16 },
	{ "BinningQueuedCy", G725, G1, MALI_FRONTEND, 64 },
	{ "NonFragQueueActiveCy", G71, G78, MALI_FRONTEND, 18 },
	{ "VertQueueAssignStallCy", G710, G715, MALI_FRONTEND, 22 },
	{ "BinningQueueAssignStallCy", G720, G720, MALI_FRONTEND, 22 },
	{ "BinningQueueAssignStallCy", G725, G1, MALI_FRONTEND, 70 },
	{ "CompQueuedCy", G710, G720, MALI_FRONTEND, 24 },
	{ "CompQueuedCy", G725, G1, MALI_FRONTEND, 32 },
	{ "CompQueueAssignStallCy", G710, G720, MALI_FRONTEND, 30 },
	{ "CompQueueAssignStallCy", G725, G1, MALI_FRONTEND, 38 },
	{ "FragQueuedCy", G710, G715, MALI_FRONTEND, 32 },
	{ "MainQueuedCy", G720, G720, MALI_FRONTEND, 32 },
	{ "MainQueuedCy", G725, G1, MALI_FRONTEND, 48 },
	{ "MainQueueTask", G720, G720, MALI_FRONTEND, 34 },
	{ "MainQueueTask", G725, G1, MALI_FRONTEND, 50 },
	{ "FragQueueAssignStallCy", G710, G715, MALI_FRONTEND, 38 },
	{ "MainQueueAssignStallCy", G720, G720, MALI_FRONTEND, 38 },
	{ "MainQueueAssignStallCy", G725, G1, MALI_FRONTEND, 54 },

	{ "TilerActiveCy", G71, G1, MALI_TILER, 4 },
	{ "GeomTrianglePrim", G71, G1, MALI_TILER, 6 },
	{ "GeomVisiblePrim", G71, G1, MALI_TILER, 11 },
	{ "GeomFaceXYPlaneCullPrim", G71, G710, MALI_TILER, 12 },
	{ "GeomFaceCullPrim", G715, G1, MALI_TILER, 12 },
	{ "GeomZPlaneCullPrim", G71, G710, MALI_TILER, 13 },
	{ "GeomPlaneCullPrim", G715, G1, MALI_TILER, 13 },
	{ "GeomSampleCullPrim", G71, G1, MALI_TILER, 14 },
	{ "GeomPosShadTask", G71, G1, MALI_TILER, 21 },
	{ "TilerPosCacheHit", G71, G710, MALI_TILER, 26 },
	{ "TilerPosCacheMiss", G71, G710, MALI_TILER, 27 },
	{ "GeomVarShadTask", G71, G720, MALI_TILER, 37 },
	{ "GeomVarShadTask", G725, G1, MALI_TILER, 36 },
	{ "GeomScissorCullPrim", G720, G1, MALI_TILER, 70 },

	{ "L2CacheRdLookup", G71, G1, MALI_MEMORY, 26 },
	{ "L2CacheWrLookup", G71, G1, MALI_MEMORY, 27 },
	{ "ExtBusRd", G71, G1, MALI_MEMORY, 29 },
	{ "ExtBusRdBt", G71, G1, MALI_MEMORY, 32 },
	{ "ExtBusRdStallCy", G71, G1, MALI_MEMORY, 33 },
	{ "ExtBusRdLat0", G71, G1, MALI_MEMORY, 37 },
	{ "ExtBusRdLat128", G71, G1, MALI_MEMORY, 38 },
	{ "ExtBusRdLat192", G71, G1, MALI_MEMORY, 39 },
	{ "ExtBusRdLat256", G71, G1, MALI_MEMORY, 40 },
	{ "ExtBusRdLat320", G71, G1, MALI_MEMORY, 41 },
	{ "ExtBusWr", G71, G1, MALI_MEMORY, 42 },
	{ "ExtBusWrBt", G71, G1, MALI_MEMORY, 47 },
	{ "ExtBusWrStallCy", G71, G1, MALI_MEMORY, 48 },

	{ "FragActiveCy", G71, G715, MALI_SHADER, 4 },
	{ "MainActiveCy", G720, G1, MALI_SHADER, 4 },
	{ "EngNarrowInstr", G715, G1, MALI_SHADER, 5 },
	{ "FragWarp", G71, G1, MALI_SHADER, 9 },
	{ "FragRastPartQd", G77, G1, MALI_SHADER, 10 },
	{ "FragRastQd", G71, G1, MALI_SHADER, 11 },
	{ "FragEZSTestQd", G71, G720, MALI_SHADER, 12 },
	{ "FragEZSKillQd", G71, G720, MALI_SHADER, 14 },
	{ "FragLZSTestQd", G71, G1, MALI_SHADER, 15 },
	{ "FragLZSKillQd", G71, G1, MALI_SHADER, 16 },
	{ "CoreAllRegsWarp", G52, G1, MALI_SHADER, 17 },
	{ "FragTile", G71, G1, MALI_SHADER, 18 },
	{ "FragTileKill", G71, G1, MALI_SHADER, 19 },
	{ "CoreFullWarp", G52, G1, MALI_SHADER, 21 },
	{ "NonFragActiveCy", G71, G715, MALI_SHADER, 22 },
	{ "CompOrBinningActiveCy", G720, G1, MALI_SHADER, 22 },
	{ "NonFragWarp", G71, G1, MALI_SHADER, 24 },
	{ "CoreActiveCy", G71, G1, MALI_SHADER, 26 },
	{ "EngFMAInstr", G77, G1, MALI_SHADER, 27 },
	{ "EngInstr", G71, G76, MALI_SHADER, 28 },
	{ "EngCVTInstr", G77, G1, MALI_SHADER, 28 },
	{ "EngDivergedInstr", G71, G76, MALI_SHADER, 29 },
	{ "EngDivergedInstr", G77, G1, MALI_SHADER, 31 },
	{ "EngSFUInstr", G77, G1, MALI_SHADER, 29 },
	{ "EngSWBlendInstr", G77, G1, MALI_SHADER, 34 },
	{ "TexInstr", G71, G72, MALI_SHADER, 35 },
	{ "TexQuads", G51, G76, MALI_SHADER, 35 },
	{ "TexInBt", G720, G1, MALI_SHADER, 35 },
	{ "TexFiltIssueCy", G71, G72, MALI_SHADER, 40 },
	{ "TexFiltIssueCy", G51, G76, MALI_SHADER, 43 },
	{ "TexFiltIssueCy", G77, G1, MALI_SHADER, 39 },
	{ "TexOutMsg", G77, G1, MALI_SHADER, 42 },
	{ "TexOutBt", G720, G1, MALI_SHADER, 43 },
	{ "LSFullRd", G71, G1, MALI_SHADER, 44 },
	{ "LSPartRd", G71, G1, MALI_SHADER, 45 },
	{ "LSFullWr", G71, G1, MALI_SHADER, 46 },
	{ "LSPartWr", G71, G1, MALI_SHADER, 47 },
	{ "LSAtomic", G71, G1, MALI_SHADER, 48 },
	{ "Var32IssueSlot", G71, G1, MALI_SHADER, 50 },
	{ "Var16IssueSlot", G71, G1, MALI_SHADER, 51 },
	{ "AnyActiveCy", G78, G1, MALI_SHADER, 53 },
	{ "SCBusFFEExtRdBt", G71, G1, MALI_SHADER, 55 },
	{ "SCBusLSL2RdBt", G71, G1, MALI_SHADER, 56 },
	{ "SCBusLSExtRdBt", G71, G1, MALI_SHADER, 57 },
	{ "SCBusTexL2RdBt", G71, G1, MALI_SHADER, 58 },
	{ "SCBusTexExtRdBt", G71, G1, MALI_SHADER, 59 },
	{ "SCBusLSWrBt", G71, G72, MALI_SHADER, 61 },
	{ "SCBusLSWrBt", G1, G1, MALI_SHADER, 61 },
	{ "SCBusLSOtherWrBt", G51, G51, MALI_SHADER, 61 },
	{ "SCBusLSOtherWrBt", G31, G52, MALI_SHADER, 63 },
	{ "SCBusLSOtherWrBt", G76, G725, MALI_SHADER, 61 },
	{ "SCBusTileWrBt", G71, G1, MALI_SHADER, 62 },
	{ "SCBusLSWBWrBt", G51, G51, MALI_SHADER, 63 },
	{ "SCBusLSWBWrBt", G31, G52, MALI_SHADER, 61 },
	{ "SCBusLSWBWrBt", G76, G725, MALI_SHADER, 63 },
	{ "FragRastCoarseQd", G715, G1, MALI_SHADER, 68 },
	{ "fragment_thread_quads", G715, G1, MALI_SHADER, 69 },
	{ "RTURay", G715, G1, MALI_SHADER, 84 },
	{ "RTUBoxIssueCy", G715, G725, MALI_SHADER, 85 },
	{ "RTUBoxIssueCy", G1, G1, MALI_SHADER, 78 },
	{ "RTUTriIssueCy", G715, G725, MALI_SHADER, 86 },
	{ "RTUTriIssueCy", G1, G1, MALI_SHADER, 79 },
	{ "TexCacheSimpleLoadCy", G720, G1, MALI_SHADER, 88 },
	{ "TexL1CacheOutputCy", G720, G1, MALI_SHADER, 89 },
	{ "TexL1CacheLookupCy", G720, G1, MALI_SHADER, 90 },
	{ "TexOutSingleMsg", G720, G1, MALI_SHADER, 91 },
	{ "TexCacheLookupCy", G720, G1, MALI_SHADER, 92 },
	{ "TexCacheComplexLoadCy", G720, G1, MALI_SHADER, 93 },
	{ "TexIndexCy", G720, G1, MALI_SHADER, 94 },
	{ "FragPrepassTestQd", G725, G1, MALI_SHADER, 102 },
	{ "FragPrepassKillQd", G725, G1, MALI_SHADER, 103 },
	{ "FragPrepassWarp", G725, G1, MALI_SHADER, 104 },
	{ "FragMainPassStallCy", G725, G1, MALI_SHADER, 105 },
	{ "BlendIssueCy", G1, G1, MALI_SHADER, 107 },
	{ "AttrIssueCy", G1, G1, MALI_SHADER, 108 },
	{ "EngSlot1IssueCy", G725, G1, MALI_SHADER, 118 },
};

/* What differs between layouts in more than its place. A term may use those above it. */
static const struct term {
	const char *name;
	enum mali_layout first, last;
	const char *formula;
} terms[] = {
	/* Sizes */
	{ "GPUWarpSize", G71, G31, "4" },
	{ "GPUWarpSize", G52, G76, "8" },
	{ "GPUWarpSize", G77, G1, "16" },
	{ "GPUGeomTaskSize", G71, G720, "4" },
	{ "GPUGeomTaskSize", G725, G1, "16" },
	{ "VarSlotPerCy", G71, G78, "1" },
	{ "VarSlotPerCy", G710, G710, "2" },
	{ "VarSlotPerCy", G715, G1, "4" },
	{ "fma_per_cycle", G77, G710, "1" },
	{ "fma_per_cycle", G715, G1, "2" },
	{ "cvt_per_cycle", G77, G720, "1" },
	{ "cvt_per_cycle", G725, G1, "2" },

	/* Front end and memory */
	{ "FragQueueActiveCy", G710, G715, "max(0, FragQueuedCy - FragQueueAssignStallCy)" },
	{ "VertQueueActiveCy", G710, G715, "max(0, VertQueuedCy - VertQueueAssignStallCy)" },
	{ "CompQueueActiveCy", G710, G1, "max(0, CompQueuedCy - CompQueueAssignStallCy)" },
	{ "MainQueueActiveCy", G720, G1, "max(0, MainQueuedCy - MainQueueAssignStallCy)" },
	{ "BinningQueueActiveCy", G720, G1, "max(0, BinningQueuedCy - BinningQueueAssignStallCy)" },
	{ "GPUPix", G71, G715, "FragQueueTask * 32 * 32" },
	{ "GPUPix", G720, G1, "MainQueueTask * 64 * 64" },
	{ "ExtBusRdLat384", G71, G1,
	  "ExtBusRdBt - ExtBusRdLat0 - ExtBusRdLat128 - ExtBusRdLat192 - ExtBusRdLat256 - "
	  "ExtBusRdLat320" },
	{ "SCBusLSWrBt", G51, G725, "SCBusLSWBWrBt + SCBusLSOtherWrBt" },

	/* Geometry. The order of the culling tests changed twice. */
	{ "GeomTotalPrim", G71, G710,
	  "GeomVisiblePrim + GeomFaceXYPlaneCullPrim + GeomZPlaneCullPrim + GeomSampleCullPrim" },
	{ "GeomTotalPrim", G715, G715,
	  "GeomVisiblePrim + GeomFaceCullPrim + GeomPlaneCullPrim + GeomSampleCullPrim" },
	{ "GeomTotalPrim", G720, G1,
	  "GeomVisiblePrim + GeomFaceCullPrim + GeomPlaneCullPrim + GeomSampleCullPrim + "
	  "GeomScissorCullPrim" },
	{ "facing_tests", G715, G715, "GeomTotalPrim" },
	{ "facing_tests", G720, G1, "GeomTotalPrim - GeomPlaneCullPrim - GeomScissorCullPrim" },
	{ "frustum_tests", G715, G715, "GeomTotalPrim - GeomFaceCullPrim" },
	{ "frustum_tests", G720, G1, "GeomTotalPrim" },

	/* Fragments. From G725 a prepass rasterizes and shades some of them a second time. */
	{ "FragThread", G71, G710, "FragWarp * GPUWarpSize" },
	{ "FragThread", G715, G1, "4 * fragment_thread_quads" },
	{ "final_fragments", G71, G720, "FragThread" },
	{ "final_fragments", G725, G1, "(FragWarp - FragPrepassWarp) * GPUWarpSize" },
	{ "late_zs_quads", G71, G720, "FragRastQd" },
	{ "late_zs_quads", G725, G1, "4 * FragWarp" },
	{ "FragFPKKillQd", G71, G720, "FragRastQd - FragEZSKillQd - FragWarp * GPUWarpSize / 4" },
	{ "tile_writes", G71, G78, "FragTile" },
	{ "tile_writes", G710, G1, "4 * FragTile" },
	{ "shader_blend_warps", G77, G78, "2 * EngSWBlendInstr" },
	{ "shader_blend_warps", G710, G1, "4 * EngSWBlendInstr" },

	/* Shader cores */
	{ "core_cycles", G71, G77, "cores * GPUActiveCy" },
	{ "core_cycles", G78, G1, "AnyActiveCy" },
	{ "fragment_cycles", G71, G715, "FragActiveCy" },
	{ "fragment_cycles", G720, G1, "MainActiveCy" },
	{ "non_fragment_cycles", G71, G715, "NonFragActiveCy" },
	{ "non_fragment_cycles", G720, G1, "CompOrBinningActiveCy" },
	{ "instructions", G71, G76, "EngInstr" },
	{ "instructions", G77, G1, "EngFMAInstr + EngCVTInstr + EngSFUInstr" },
	{ "ALUIssueCy", G71, G76, "EngInstr" },
	{ "ALUIssueCy", G77, G78, "max(EngFMAInstr, EngCVTInstr, 4 * EngSFUInstr)" },
	{ "ALUIssueCy", G710, G710, "max(instructions, 4 * EngSFUInstr)" },
	{ "ALUIssueCy", G715, G720,
	  "max(EngCVTInstr + EngSFUInstr, instructions / 2, 4 * EngSFUInstr)" },
	{ "ALUIssueCy", G725, G1,
	  "max(instructions - EngSlot1IssueCy, EngSlot1IssueCy, 4 * EngSFUInstr)" },
	{ "TexSample", G71, G72, "TexInstr" },
	{ "TexSample", G51, G76, "4 * TexQuads" },
	{ "TexSample", G77, G78, "4 * TexOutMsg" },
	{ "TexSample", G710, G715, "8 * TexOutMsg" },
	{ "TexSample", G720, G1, "4 * (2 * TexOutMsg - TexOutSingleMsg)" },
	{ "TexIssueCy", G71, G715, "TexFiltIssueCy" },
	{ "TexIssueCy", G720, G1,
	  "max(TexFiltIssueCy, TexCacheLookupCy, TexCacheSimpleLoadCy, TexCacheComplexLoadCy, "
	  "TexInBt, TexOutBt, TexL1CacheOutputCy, TexL1CacheLookupCy, TexIndexCy)" },
};

static const char *const block_names[MALI_BLOCK_COUNT] = { "FRONTEND", "TILER", "MEMORY",
							   "SHADER" };

/* An input without a name is for a raw counter. */
static int add_input(struct source *source, const struct mali_hardware *hardware, const char *name,
		     enum mali_block block, uint32_t index)
{
	if (index < MALI_HEADER_SIZE || index >= hardware->block_sizes[block])
		return -ENOENT;
	struct source_input input = { INPUT_TOTAL, .tag = MALI_TAG(block, index) };
	return name ? source_add_input(source, name, input) : offer_raw_input(source, input);
}

void mali_define_inputs(struct source *source, const struct mali_hardware *hardware,
			enum mali_layout layout)
{
	source_define_number(source, "cores", __builtin_popcountll(hardware->core_mask));
	source_define_number(source, "l2_slices", hardware->l2_slices);
	if (mali_bus_bytes(hardware))
		source_define_number(source, "bus_bytes", mali_bus_bytes(hardware));

	for (size_t i = 0; i < ARRAY_LEN(hardware_counters); i++) {
		const struct hardware_counter *row = &hardware_counters[i];
		if (row->first <= layout && layout <= row->last)
			add_input(source, hardware, row->name, row->block, row->index);
	}
	for (size_t i = 0; i < ARRAY_LEN(terms); i++) {
		if (terms[i].first <= layout && layout <= terms[i].last)
			source_define(source, terms[i].name, terms[i].formula);
	}
}

int mali_add_raw_input(struct source *source, const struct mali_hardware *hardware,
		       const char *block_name, unsigned index)
{
	enum mali_block block = 0;
	while (block < MALI_BLOCK_COUNT && strcmp(block_names[block], block_name) != 0)
		block++;
	return block < MALI_BLOCK_COUNT ? add_input(source, hardware, NULL, block, index) : -ENOENT;
}
