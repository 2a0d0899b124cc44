"""The words that state a number or a negation, and those that are codes.

All languages' lists apply to every post. A word that is listed by mistake only keeps two near-copies apart.
"""

import pyarrow as pa
import pyarrow.compute as pc

from fastsum._util.arrays import Bools
from fastsum.text.folding import fold

# The tokenizer splits at an apostrophe, so "t" is what is left of "isn't", and "n" of "n'est".
NEGATIONS = {
    "en": """
        no not never none nor neither nobody nothing nowhere without non cannot t aint arent cant couldnt didnt doesnt
        dont hadnt hasnt havent isnt mustnt neednt shouldnt wasnt werent wont wouldnt
    """,
    "es": "no ni nunca jamás jamas nada nadie ningún ningun ninguno ninguna tampoco sin",
    "pt": "não nao ñ nem nunca jamais nada ninguém ninguem nenhum nenhuma sem",
    "fr": "ne n pas non ni jamais rien aucun aucune sans",
    "de": "nicht nichts nein nie niemals niemand kein keine keinem keinen keiner keines weder ohne",
    "it": "non né mai niente nulla nessun nessuno nessuna neanche nemmeno senza",
    "nl": "niet geen nooit niets niemand zonder",
    "sv, da, no": "inte ikke ej ingen aldrig aldri",
    "pl": "nie nigdy bez",
    "ru, uk": "не нет ни ні немає никогда ніколи нельзя без",
    "tr": "değil değildir yok yoktur asla hiç",
    "id, ms": "tidak tak bukan belum jangan tanpa gak nggak",
    "tl": "hindi wala walang huwag",
    "vi": "không chưa chẳng đừng",
    "ar": "لا لم لن ما ليس ليست غير بدون ولا ولم ولن",
    "fa, ur": "نه نیست نہیں نہ",
    "he": "לא אין בלי",
    "hi": "नहीं नही न ना मत बिना",
    "ko": "안 못",
}
_NEGATION_PATTERNS = [
    r"^un\pL{4}",  # unsafe, unsicher
    "[不没沒无無未非别別勿否]",
    "^(ない|なか|なく|せん)$|ず",
    "[않없]|^(아니|아닙|아닌|못)",
    "^ไม่$",
]
_FALSE_NEGATION_PATTERN = "^(under|uni[oqtv])"  # understand, union, united

# Words that are also articles, such as "un" and "eine", are left out: one of two different numbers is enough.
NUMBERS = {
    "en": """
        zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen
        eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred hundreds thousand thousands
        million millions billion billions trillion trillions bn lakh crore dozen dozens half twice
        first second third fourth fifth sixth seventh eighth ninth tenth
    """,
    "es": """
        cero uno dos tres cuatro cinco seis siete ocho nueve diez once doce trece catorce quince dieciséis diecisiete
        dieciocho diecinueve veinte treinta cuarenta cincuenta sesenta setenta ochenta noventa cien ciento cientos
        quinientos mil miles millón millones
    """,
    "pt": """
        dois duas três quatro cinco seis sete oito nove dez onze doze treze catorze quinze dezesseis dezessete dezoito
        dezenove vinte trinta quarenta cinquenta sessenta setenta oitenta noventa cem cento duzentos trezentos
        quinhentos mil milhão milhões bilhão bilhões
    """,
    "fr": """
        zéro deux trois quatre cinq six sept huit neuf dix onze douze treize quatorze quinze seize vingt vingts trente
        quarante cinquante soixante cent cents mille million millions milliard milliards
    """,
    "de": """
        null eins zwei drei vier fünf sechs sieben acht neun zehn elf zwölf sechzehn siebzehn zwanzig dreißig vierzig
        fünfzig sechzig siebzig achtzig neunzig hundert tausend million millionen milliarde milliarden
    """,
    "it": """
        uno due tre quattro cinque sei sette otto nove dieci undici dodici tredici quattordici quindici sedici
        diciassette diciotto diciannove venti trenta quaranta cinquanta sessanta settanta ottanta novanta cento mille
        mila milione milioni miliardo miliardi
    """,
}
_NUMBER_WORD = "|".join(fold(" ".join(NUMBERS.values())).split())
_NUMBER_PATTERNS = [
    # Digits and a unit, as in 5k, 3rd, 14days and 1h30. Longer mixtures are codes.
    r"^\pN(\PL*[\pL\pM]{0,8}|\pN*(\pL\pN+)+\pL?)$",
    # Several languages write a number as one word: doscientos, einundzwanzig, duemila.
    rf"^(ein|einund|veinti)?(({_NUMBER_WORD})(und)?)+$",
    "[〇零一二两兩三四五六七八九十百千万萬亿億๐-๙]",
]
_NUMBERED_PATTERN = r"^\pL{1,3}\pN+\pL{0,2}$"
_MIN_CODE_LENGTH = 8


def _matching(words: pa.Array, patterns: list[str]) -> Bools:
    found: Bools = pc.match_substring_regex(words, "|".join(patterns)).to_numpy(zero_copy_only=False)
    return found


def find_negations(words: pa.Array) -> Bools:
    """Return which of these folded words negate."""
    listed = "|".join(fold(" ".join(NEGATIONS.values())).split())
    return _matching(words, [f"^({listed})$", *_NEGATION_PATTERNS]) & ~_matching(words, [_FALSE_NEGATION_PATTERN])


def find_numbers(words: pa.Array) -> Bools:
    """Return which of these folded words are a number, in digits or spelled out."""
    return _matching(words, _NUMBER_PATTERNS)


def find_numbered(words: pa.Array) -> Bools:
    """Return which of these folded words have a number after a few letters, as Rs500, Q3 and M25 do."""
    return _matching(words, [_NUMBERED_PATTERN])


def find_codes(words: pa.Array) -> Bools:
    """Return which of these words are long and have a digit inside, as referral codes and wallet addresses do."""
    is_long: Bools = pc.utf8_length(words).to_numpy() >= _MIN_CODE_LENGTH
    return is_long & _matching(words, [r"\d[a-z]"])
