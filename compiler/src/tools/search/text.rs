//! Made-up texts: plain words, the formats that functions parse, and small changes to a text.

use hclvm_vm::builtins::Function;
use hclvm_vm::json;
use hclvm_vm::value::Value;
use rand::RngExt;
use rand::seq::IndexedRandom;

use super::generator::Dice;
use super::space::with_element;

pub const WORDS: [&str; 12] = ["a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k", "l"];
/// As long as the [`WORDS`], but inside hardly any name.
pub const RARE_WORD: &str = "q";

/// A kind of text that a function parses, or that converts to another type.
#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Base64,
    Bool,
    Duration,
    /// JSON, which is YAML too.
    Json,
    Network,
    Number,
    Timestamp,
}

impl Format {
    /// The first arguments of a function, if it parses them, each with its format if texts of it can be made up.
    pub fn of_arguments(function: Function) -> &'static [Option<Self>] {
        use Function::*;
        match function {
            CidrHost | CidrNetmask | CidrSubnet | CidrSubnets => &[Some(Self::Network)],
            JsonDecode | YamlDecode => &[Some(Self::Json)],
            Base64Decode | TextDecodeBase64 => &[Some(Self::Base64)],
            ParseInt => &[Some(Self::Number)],
            TimeAdd => &[Some(Self::Timestamp), Some(Self::Duration)],
            TimeCmp => &[Some(Self::Timestamp), Some(Self::Timestamp)],
            FormatDate => &[None, Some(Self::Timestamp)],
            FileSet | RsaDecrypt => &[None, None],
            TemplateString | CsvDecode | DecodeTfvars => &[None],
            _ if reads_files(function) => &[None],
            _ => &[],
        }
    }

    /// Whether a text is one of the samples of a network that has room for hosts.
    pub fn is_usual_network(text: &str) -> bool {
        Self::Network.samples()[..8].contains(&text)
    }

    /// Well-formed texts, the plainest first.
    pub fn samples(self) -> &'static [&'static str] {
        match self {
            Self::Base64 => &["YQ==", "e30=", "/w=="],
            Self::Bool => &["true", "false"],
            Self::Duration => &["1h", "30m", "0s", "-1h", "720h"],
            Self::Json => &[
                "{}",
                r#"{"a":"b"}"#,
                r#"{"a":1}"#,
                r#"{"a":["b"]}"#,
                r#"{"a":{"b":"c"}}"#,
                r#"{"a":null}"#,
                "[]",
                r#"["a"]"#,
                r#"[{"a":"b"}]"#,
                "1",
            ],
            Self::Network => &[
                "10.0.0.0/16",
                "10.1.0.0/16",
                "10.0.0.0/8",
                "10.2.0.0/20",
                "10.0.1.0/24",
                "10.0.2.0/24",
                "10.0.3.0/26",
                "10.0.4.0/28",
                "10.0.5.0/30",
                "10.0.6.1/32",
                "0.0.0.0/0",
                "2001:db8::/56",
            ],
            Self::Number => &["1", "0", "2", "10", "80", "443", "8080"],
            Self::Timestamp => &["2030-01-01T00:00:00Z", "2020-02-29T23:59:59+02:00"],
        }
    }
}

/// Whether the first argument of a function is a path.
pub fn reads_files(function: Function) -> bool {
    use Function::*;
    let digests = [FileBase64Sha256, FileBase64Sha512, FileMd5, FileSha1, FileSha256, FileSha512];
    digests.contains(&function)
        || matches!(function, File | FileBase64 | FileExists | FileSet | PathExpand | TemplateFile)
}

pub fn word(dice: &mut Dice) -> &'static str {
    // The first few come most often, so that separate parts often agree.
    let words = if dice.random_bool(0.7) { &WORDS[..3] } else { &WORDS };
    words.choose(dice).expect("there are words")
}

/// A text cut to this many characters, or stretched by repeating one of its letters or digits.
pub fn of_length(text: &str, length: usize, dice: &mut Dice) -> String {
    let choices = Vec::from_iter(text.char_indices().filter(|(_, character)| character.is_ascii_alphanumeric()));
    let (at, filler) = choices.choose(dice).copied().unwrap_or((text.len(), 'a'));
    let filling = std::iter::repeat_n(filler, length.saturating_sub(text.chars().count()));
    text[..at].chars().chain(filling).chain(text[at..].chars()).take(length).collect()
}

/// A JSON document with one thing in it left out, wrapped in a list, unwrapped, or replaced.
pub fn near_document(text: &str, dice: &mut Dice) -> Option<String> {
    json::write(&altered(&json::read(text).ok()?, dice)).ok()
}

fn altered(value: &Value, dice: &mut Dice) -> Value {
    let elements = value.elements().unwrap_or_default();
    let position = dice.random_range(0..elements.len().max(1));
    match (dice.random_range(0..8), elements.get(position)) {
        (0..4, Some(element)) => with_element(value, position, Some(altered(element, dice))),
        (4 | 5, Some(_)) => with_element(value, position, None),
        (6, Some(element)) => element.clone(),
        (0 | 1, _) => word(dice).into(),
        (2, _) => 1.into(),
        _ => Value::tuple([value.clone()]),
    }
}

/// A text that a careless key or pattern would take for `text`.
pub fn near(text: &str, dice: &mut Dice) -> String {
    const SEPARATORS: [&str; 6] = ["-", "_", ".", "/", ":", " "];
    let separator = SEPARATORS.choose(dice).expect("there are separators");
    let is_separator = |character: char| !character.is_alphanumeric();
    let mut characters = text.chars();
    let last = characters.next_back();
    match dice.random_range(0..7) {
        0 => text.to_uppercase(),
        1 => text.replacen(is_separator, separator, 1),
        2 => text.rsplit_once(is_separator).map_or(text, |(start, _)| start).to_owned(),
        3 => format!("{text}{separator}{}", word(dice)),
        4 => format!("{text}{}", word(dice)),
        _ if last.is_some_and(|last| last.is_ascii_digit()) => {
            format!("{}{}", characters.as_str(), dice.random_range(0..10))
        }
        _ => format!("{}{}", characters.as_str(), word(dice)),
    }
}
