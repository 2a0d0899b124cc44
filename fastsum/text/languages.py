"""The languages that have a list of stop words."""

_NAMES = """
    af:afrikaans ar:arabic bg:bulgarian bn:bengali br:breton ca:catalan cs:czech da:danish de:german el:greek
    en:english eo:esperanto es:spanish et:estonian eu:basque fa:persian fi:finnish fr:french ga:irish gl:galician
    gu:gujarati ha:hausa he:hebrew hi:hindi hr:croatian hu:hungarian hy:armenian id:indonesian it:italian ja:japanese
    ko:korean ku:kurdish la:latin lt:lithuanian lv:latvian mr:marathi ms:malay nl:dutch no:norwegian pl:polish
    pt:portuguese ro:romanian ru:russian sk:slovak sl:slovenian so:somali st:sotho sv:swedish sw:swahili th:thai
    tl:tagalog tr:turkish uk:ukrainian ur:urdu vi:vietnamese yo:yoruba zh:chinese zu:zulu
"""
LANGUAGE_NAMES = {pair[:2]: pair[3:].title() for pair in _NAMES.split()}
"""The English name for each code."""

LANGUAGE_CODES = {code: code for code in LANGUAGE_NAMES} | {name.lower(): code for code, name in LANGUAGE_NAMES.items()}
"""The code for each code and English name."""

EVERYDAY_CODES = frozenset({"el", "et", "eu", "ha", "he", "hi", "id", "it", "la", "no", "so", "st"})
"""The codes that, in a list of stop words, are more likely to be meant as words."""
