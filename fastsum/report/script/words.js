// The report's common words, and a text split into words as the posts were.

const WORDS = new Map(DATA.words.flatMap((word) => word.forms.map((form) => [form, word])));

/** The scripts that are written without spaces. Their words are pairs of characters. */
const UNSPACED = [
  "\\u0e00-\\u0eff\\u1000-\\u109f\\u1780-\\u17ff", // Thai and Lao, Burmese, Khmer
  "\\u3005-\\u30ff\\u31f0-\\u31ff", // kana
  "\\u3400-\\u9fff\\uf900-\\ufaff\\u{20000}-\\u{3ffff}", // Han
].join("");
const IGNORED_MARKS = /[\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0640\u00ad\u200c-\u200f]/g;
const LETTER = "[\\p{L}\\p{N}]\\p{M}*";
const RUN = new RegExp(`((?:(?=[${UNSPACED}])${LETTER})+)|(?:(?![${UNSPACED}])${LETTER})+`, "gu");

/** The form in which words are compared: without case, accents, the points of Arabic and Hebrew, or a leading sign. */
function plain(text) {
  const bare = text.normalize("NFKD").replace(IGNORED_MARKS, "");
  return bare.normalize("NFC").toLowerCase().replaceAll("ß", "ss").replaceAll("ς", "σ").replace(/^[#$]/, "");
}

function wordsOf(text) {
  return [...plain(text).matchAll(RUN)].flatMap(([run, unspaced]) => {
    const letters = unspaced ? run.match(new RegExp(LETTER, "gu")) : [run];
    return letters.length > 1 ? letters.slice(1).map((letter, at) => letters[at] + letter) : letters;
  });
}
