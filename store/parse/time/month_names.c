#include "parse/time/month_names.h"

#include "base/alloc.h"
#include "parse/time/scan.h"

enum { LONGEST = 24 }; /* bytes */

/*
 * As glibc's locales abbreviate them, without a last dot, for most languages of Europe and for
 * Arabic, Hebrew, Hindi, Indonesian, Thai and Turkish. Croatian is left out, as three of its names
 * are those of other months in Czech or Polish.
 */
/* clang-format off */
static const char *const names[] = {
	"jan jän janv ene gen tammi sty led ian jaan saus oca яну янв Янв "
	"січ јан Ιαν ינו ينا जन॰ ม.ค",
	"feb févr fev helmi lut úno febr veebr vas Şub фев Фев лют феб "
	"Φεβ פבר فبر फ़र॰ ก.พ",
	"mar mär mars mrt maalis bře márc märts kov мар Мар бер Μαρ "
	"Μάρ מרץ مار मार्च มี.ค",
	"apr april avr avril abr huhti kwi dub ápr bal nis апр Апр кві "
	"Απρ אפר أبر अप्रैल เม.ย",
	"mai maj mei mag may touko kvě máj geg maí май мая Мая Май "
	"тра мај Μαΐ Μάι מאי ماي मई พ.ค",
	"jun juni juin giu kesä cze čen jún iun juuni jūn birž haz юни июн "
	"Июн чер јун Ιουν Ιούν יונ يون जून มิ.ย",
	"jul juli juil lug heinä lip čec júl iul juuli jūl liep tem юли июл "
	"Июл лип јул Ιουλ Ιούλ יול يول जुल॰ ก.ค",
	"aug août ago elo sie srp avg rugp ágú agu ağu авг Авг сер "
	"Αυγ Αύγ אוג أغس अग॰ ส.ค",
	"sep sept set syys wrz zář szept rugs eyl сеп сен Сен вер "
	"Σεπ ספט سبت सित॰ ก.ย",
	"okt oct ott out loka paź říj spal eki окт Окт жов Οκτ אוק "
	"أكت अक्तू॰ ต.ค",
	"nov marras lis lapkr nóv kas ное ноя Ноя лис нов Νοε "
	"Νοέ נוב نوف नव॰ พ.ย",
	"dec dez déc des dic joulu gru pro dets gruod ara дек Дек гру "
	"дец Δεκ דצמ ديس दिस॰ ธ.ค",
};
/* clang-format on */

int month_take_foreign(struct slice *in)
{
	struct slice rest = slice_head(*in, LONGEST + sizeof("    25 11:"));
	struct slice word = slice_take_until_space(&rest);
	size_t length = word.len;
	int day;

	if (!skip_spaces(&rest) || !slice_take_int(&rest, 1, 2, &day))
		return 0;
	skip_char(&rest, ',');
	if (!skip_char(&rest, ' ') || count_digits(rest) < 1)
		return 0;
	slice_chop(&word, S("."));
	for (size_t i = 0; i < COUNT_OF(names); i++) {
		if (slice_is_among(word, slice_of(names[i]), ' ')) {
			*in = slice_from(*in, length);
			return (int)i + 1;
		}
	}
	return 0;
}

bool month_is_also_word(struct slice name)
{
	return slice_is_among(
		name, S("gen set out ago mag led dub lip lis pro avg bal elo tem ara nis"), ' ');
}
