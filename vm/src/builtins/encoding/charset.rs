//! Character encodings, under their IANA names.
//!
//! `encoding_rs` has the tables, but its names are the web's, where `ISO-8859-1` means windows-1252.

use encoding_rs::Encoding;

#[derive(Clone, Copy)]
pub(super) enum Charset {
    Ascii,
    Latin1,
    /// Latin-1 with the six letters of [`TURKISH`] replaced.
    Latin5,
    /// Written big-endian after a byte order mark. Read as its mark says, or big-endian if it has none.
    Utf16,
    Utf16Be,
    Utf16Le,
    Table(&'static Encoding),
    /// Terraform has it, and we do not.
    Unsupported,
}

const TURKISH: [(u8, char); 6] = [(0xd0, 'Ğ'), (0xdd, 'İ'), (0xde, 'Ş'), (0xf0, 'ğ'), (0xfd, 'ı'), (0xfe, 'ş')];

#[rustfmt::skip]
static NAMES: &[(Charset, &str)] = {
    use Charset::*;
    use encoding_rs::*;
    &[
        (Table(&UTF_8_INIT), "UTF-8 csUTF8"),
        (Utf16, "UTF-16 csUTF16"),
        (Utf16Be, "UTF-16BE csUTF16BE"),
        (Utf16Le, "UTF-16LE csUTF16LE"),
        (Ascii, "US-ASCII us iso-ir-6 ANSI_X3.4-1968 ANSI_X3.4-1986 ISO_646.irv:1991 ISO646-US IBM367 cp367 csASCII"),
        (Latin1, "ISO-8859-1 ISO_8859-1 ISO_8859-1:1987 iso-ir-100 latin1 l1 IBM819 CP819 csISOLatin1"),
        (Table(&ISO_8859_2_INIT), "ISO-8859-2 ISO_8859-2 ISO_8859-2:1987 iso-ir-101 latin2 l2 csISOLatin2"),
        (Table(&ISO_8859_3_INIT), "ISO-8859-3 ISO_8859-3 ISO_8859-3:1988 iso-ir-109 latin3 l3 csISOLatin3"),
        (Table(&ISO_8859_4_INIT), "ISO-8859-4 ISO_8859-4 ISO_8859-4:1988 iso-ir-110 latin4 l4 csISOLatin4"),
        (Table(&ISO_8859_5_INIT), "ISO-8859-5 ISO_8859-5 ISO_8859-5:1988 iso-ir-144 cyrillic csISOLatinCyrillic"),
        (Table(&ISO_8859_6_INIT), "ISO-8859-6 ISO_8859-6 ISO_8859-6:1987 iso-ir-127 ECMA-114 ASMO-708 arabic"),
        (Table(&ISO_8859_6_INIT), "csISOLatinArabic ISO-8859-6-E ISO_8859-6-E ISO-8859-6-I ISO_8859-6-I"),
        (Table(&ISO_8859_7_INIT), "ISO-8859-7 ISO_8859-7 ISO_8859-7:1987 iso-ir-126 ELOT_928 ECMA-118 greek greek8"),
        (Table(&ISO_8859_8_INIT), "ISO-8859-8 ISO_8859-8 ISO_8859-8:1988 iso-ir-138 hebrew csISOLatinHebrew"),
        (Table(&ISO_8859_8_INIT), "ISO-8859-8-E ISO_8859-8-E ISO-8859-8-I ISO_8859-8-I"),
        (Latin5, "ISO-8859-9 ISO_8859-9 ISO_8859-9:1989 iso-ir-148 latin5 l5 csISOLatin5"),
        (Table(&ISO_8859_10_INIT), "ISO-8859-10 ISO_8859-10:1992 iso-ir-157 latin6 l6 csISOLatin6"),
        (Table(&ISO_8859_13_INIT), "ISO-8859-13 csISO885913"),
        (Table(&ISO_8859_14_INIT), "ISO-8859-14 ISO_8859-14 ISO_8859-14:1998 iso-ir-199 latin8 l8 iso-celtic"),
        (Table(&ISO_8859_15_INIT), "ISO-8859-15 ISO_8859-15 Latin-9 csISO885915"),
        (Table(&ISO_8859_16_INIT), "ISO-8859-16 ISO_8859-16 ISO_8859-16:2001 iso-ir-226 latin10 l10 csISO885916"),
        (Table(&WINDOWS_874_INIT), "windows-874 cswindows874"),
        (Table(&WINDOWS_1250_INIT), "windows-1250 cswindows1250"),
        (Table(&WINDOWS_1251_INIT), "windows-1251 cswindows1251"),
        (Table(&WINDOWS_1252_INIT), "windows-1252 cswindows1252"),
        (Table(&WINDOWS_1253_INIT), "windows-1253 cswindows1253"),
        (Table(&WINDOWS_1254_INIT), "windows-1254 cswindows1254"),
        (Table(&WINDOWS_1255_INIT), "windows-1255 cswindows1255"),
        (Table(&WINDOWS_1256_INIT), "windows-1256 cswindows1256"),
        (Table(&WINDOWS_1257_INIT), "windows-1257 cswindows1257"),
        (Table(&WINDOWS_1258_INIT), "windows-1258 cswindows1258"),
        (Table(&KOI8_R_INIT), "KOI8-R csKOI8R"),
        (Table(&KOI8_U_INIT), "KOI8-U csKOI8U"),
        (Table(&IBM866_INIT), "IBM866 cp866 866 csIBM866"),
        (Table(&MACINTOSH_INIT), "macintosh mac csMacintosh"),
        (Table(&SHIFT_JIS_INIT), "Shift_JIS MS_Kanji csShiftJIS"),
        (Table(&EUC_JP_INIT), "EUC-JP csEUCPkdFmtJapanese Extended_UNIX_Code_Packed_Format_for_Japanese"),
        (Table(&ISO_2022_JP_INIT), "ISO-2022-JP csISO2022JP"),
        (Table(&EUC_KR_INIT), "EUC-KR csEUCKR"),
        (Table(&GBK_INIT), "GBK CP936 MS936 windows-936 csGBK"),
        (Table(&GB18030_INIT), "GB18030 csGB18030"),
        (Table(&BIG5_INIT), "Big5 csBig5"),
        (Unsupported, "IBM437 cp437 437 IBM850 cp850 850 IBM852 cp852 852 IBM855 cp855 855 IBM00858 CP00858"),
        (Unsupported, "IBM860 cp860 860 IBM862 cp862 862 IBM863 cp863 863 IBM865 cp865 865"),
        (Unsupported, "IBM037 cp037 ebcdic-cp-us IBM1047 IBM-1047 IBM01140 CP01140 HZ-GB-2312"),
    ]
};

impl Charset {
    pub fn named(name: &str) -> Option<Self> {
        let is_wanted = |alias: &str| alias.eq_ignore_ascii_case(name.trim());
        NAMES.iter().find(|(_, aliases)| aliases.split(' ').any(is_wanted)).map(|(charset, _)| *charset)
    }

    /// Whether Terraform can write characters in it that the web's encoders leave out.
    pub fn has_extensions(self) -> bool {
        matches!(self, Self::Table(table) if [encoding_rs::EUC_JP, encoding_rs::ISO_2022_JP, encoding_rs::BIG5].contains(&table))
    }

    /// The text's bytes, if the encoding has all of its characters.
    pub fn encode(self, text: &str) -> Option<Vec<u8>> {
        match self {
            Self::Ascii => text.is_ascii().then(|| text.into()),
            Self::Latin1 => text.chars().map(|c| c.try_into().ok()).collect(),
            Self::Latin5 => text.chars().map(latin5_byte).collect(),
            Self::Utf16 => Self::Utf16Be.encode(&format!("\u{feff}{text}")),
            Self::Utf16Be => Some(text.encode_utf16().flat_map(u16::to_be_bytes).collect()),
            Self::Utf16Le => Some(text.encode_utf16().flat_map(u16::to_le_bytes).collect()),
            Self::Table(table) => {
                // The library substitutes for a missing character, as `\` for `¥`, so the bytes are read back.
                let (bytes, ..) = table.encode(text);
                (table.decode_without_bom_handling(&bytes).0 == text && !fills_gap(table, text)).then(|| bytes.into())
            }
            Self::Unsupported => None,
        }
    }

    /// The text, if every byte is part of a character.
    pub fn decode(self, bytes: &[u8]) -> Option<String> {
        match (self, bytes) {
            (Self::Ascii, _) => Self::Latin1.decode(bytes).filter(|text| text.is_ascii()),
            (Self::Latin1, _) => Some(bytes.iter().copied().map(char::from).collect()),
            (Self::Latin5, _) => Some(bytes.iter().copied().map(latin5_char).collect()),
            (Self::Utf16, [0xff, 0xfe, rest @ ..]) => Self::Utf16Le.decode(rest),
            (Self::Utf16, [0xfe, 0xff, rest @ ..] | rest) => Self::Utf16Be.decode(rest),
            (Self::Utf16Be, _) => Self::Table(encoding_rs::UTF_16BE).decode(bytes),
            (Self::Utf16Le, _) => Self::Table(encoding_rs::UTF_16LE).decode(bytes),
            (Self::Table(table), _) => {
                // Terraform finds bad bytes by their replacement character, and so refuses a real one too.
                let (text, _) = table.decode_without_bom_handling(bytes);
                (!text.contains(char::REPLACEMENT_CHARACTER) && !fills_gap(table, &text)).then(|| text.into())
            }
            (Self::Unsupported, _) => None,
        }
    }
}

/// Whether the text has one of the control characters with which the web fills the gaps in a code page.
fn fills_gap(table: &'static Encoding, text: &str) -> bool {
    table.is_single_byte() && text.contains(|c| ('\u{80}'..'\u{a0}').contains(&c))
}

fn latin5_char(byte: u8) -> char {
    TURKISH.iter().find(|pair| pair.0 == byte).map_or(byte.into(), |pair| pair.1)
}

fn latin5_byte(c: char) -> Option<u8> {
    let byte = TURKISH.iter().find(|pair| pair.1 == c).map_or(c.try_into().ok(), |pair| Some(pair.0))?;
    (latin5_char(byte) == c).then_some(byte)
}
