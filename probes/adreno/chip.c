#include "probes/adreno/chip.h"

#include "base/util.h"

#define REVISION_MASK 0xffu
#define RAYS true
#define NO_RAYS false

static const struct adreno_chip chips[] = {
	{ "Adreno 605", 0x06000500, ADRENO_A6XX, 1, NO_RAYS },
	{ "Adreno 608", 0x06000800, ADRENO_A6XX, 1, NO_RAYS },
	{ "Adreno 610", 0x06010000, ADRENO_A6XX, 1, NO_RAYS },
	{ "Adreno 612", 0x06010200, ADRENO_A6XX, 1, NO_RAYS },
	{ "Adreno 615", 0x06010500, ADRENO_A6XX, 1, NO_RAYS },
	{ "Adreno 616", 0x06010600, ADRENO_A6XX, 1, NO_RAYS },
	{ "Adreno 618", 0x06010800, ADRENO_A6XX, 1, NO_RAYS },
	{ "Adreno 619", 0x06010900, ADRENO_A6XX, 1, NO_RAYS },
	{ "Adreno 620", 0x06020000, ADRENO_A6XX, 1, NO_RAYS },
	{ "Adreno 621", 0x06020100, ADRENO_A6XX, 2, NO_RAYS },
	{ "Adreno 623", 0x06020300, ADRENO_A6XX, 0, NO_RAYS },
	{ "Adreno 630", 0x06030000, ADRENO_A630, 2, NO_RAYS },
	{ "Adreno 643", 0x06030500, ADRENO_A6XX, 2, NO_RAYS },
	{ "Adreno 640", 0x06040000, ADRENO_A6XX, 2, NO_RAYS },
	{ "Adreno 650", 0x06050000, ADRENO_A6XX, 3, NO_RAYS },
	{ "Adreno 660", 0x06060000, ADRENO_A6XX, 3, NO_RAYS },
	{ "Adreno 644", 0x06060200, ADRENO_A6XX, 3, NO_RAYS },
	{ "Adreno 663", 0x06060300, ADRENO_A6XX, 3, NO_RAYS },
	{ "Adreno 680", 0x06080000, ADRENO_A6XX, 4, NO_RAYS },
	{ "Adreno 690", 0x06090000, ADRENO_A6XX, 8, NO_RAYS },
	{ "Adreno 702", 0x07000200, ADRENO_A6XX, 0, NO_RAYS },
	{ "Adreno 710", 0x07010000, ADRENO_A7XX, 0, NO_RAYS },
	{ "Adreno 720", 0x43020000, ADRENO_A7XX, 0, NO_RAYS },
	{ "Adreno 730", 0x07030001, ADRENO_A7XX, 4, NO_RAYS },
	{ "Adreno 725", 0x07030002, ADRENO_A7XX, 4, NO_RAYS },
	{ "Adreno 735", 0x43030b00, ADRENO_A7XX, 3, NO_RAYS },
	{ "Adreno 740", 0x43050a01, ADRENO_A7XX, 6, RAYS },
	{ "Adreno A32", 0x43050a00, ADRENO_A7XX, 6, RAYS },
	{ "Adreno 740v3", 0x43050b00, ADRENO_A7XX, 6, RAYS },
	{ "Adreno X1-85", 0x43050c01, ADRENO_A7XX, 6, RAYS },
	{ "Adreno 750", 0x43051401, ADRENO_A7XX, 6, RAYS },
	{ "Adreno 810", 0x44010000, ADRENO_A8XX, 0, NO_RAYS },
	{ "Adreno 825", 0x44030000, ADRENO_A8XX, 4, NO_RAYS },
	{ "Adreno 829", 0x44030a20, ADRENO_A8XX, 4, NO_RAYS },
	{ "Adreno 830", 0x44050001, ADRENO_A8XX, 6, RAYS },
	{ "Adreno 840", 0x44050a01, ADRENO_A8XX, 6, RAYS },
	{ "Adreno X2-85", 0x44070001, ADRENO_A8XX, 8, RAYS },
};

const struct adreno_chip *adreno_chip_find(uint32_t id)
{
	const struct adreno_chip *other_revision = NULL;
	for (const struct adreno_chip *chip = chips; chip < chips + ARRAY_LEN(chips); chip++) {
		if (chip->id == id)
			return chip;
		if (!other_revision && (chip->id | REVISION_MASK) == (id | REVISION_MASK))
			other_revision = chip;
	}
	return other_revision;
}
