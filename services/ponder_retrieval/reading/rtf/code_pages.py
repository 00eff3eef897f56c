"""The encodings that rich text and Outlook name by number."""

import codecs

# By a font's character set.
CODE_PAGES = {0: 1252, 77: 10000, 78: 932, 79: 949, 80: 936, 81: 950, 84: 10004, 85: 10006}
CODE_PAGES |= {86: 10081, 87: 874, 88: 10029, 89: 10007, 128: 932, 129: 949, 130: 1361, 134: 936}
CODE_PAGES |= {136: 950, 161: 1253, 162: 1254, 163: 1258, 177: 1255, 178: 1256, 186: 1257}
CODE_PAGES |= {204: 1251, 222: 874, 238: 1250, 254: 437, 255: 850}
STANDARD_NAMES = {28590 + part: f"iso-8859-{part}" for part in range(1, 16)}
STANDARD_NAMES |= {20866: "koi8-r", 21866: "koi8-u", 50220: "iso-2022-jp", 51932: "euc-jp"}
STANDARD_NAMES |= {51949: "euc-kr", 54936: "gb18030", 65001: "utf-8"}
_CODECS = {10000: "mac_roman", 10001: "cp932", 10002: "cp950", 10003: "cp949", 10004: "mac_arabic"}
_CODECS |= {10006: "mac_greek", 10007: "mac_cyrillic", 10008: "gbk", 10029: "mac_latin2"}
_CODECS |= STANDARD_NAMES | {10081: "mac_turkish", 936: "gb18030", 28591: "cp1252"}


def codec_of(page: int) -> str:
    try:
        return codecs.lookup(_CODECS.get(page, f"cp{page}")).name
    except LookupError:
        return "cp1252"
