use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::Config;

use crate::builtins::{CallError, find};
use crate::context::Context;
use crate::host::Sealed;
use crate::limits::{Halt, Limits};
use crate::value::Value;

fn call(name: &str, argument: &Value) -> Result<Value, CallError> {
    find(name).unwrap().call(&[argument], &Context::new(&Sealed, Limits::default()))
}

fn decode(text: &str) -> Result<Value, CallError> {
    call("yamldecode", &text.into())
}

fn text_of(pieces: &'static [&'static str]) -> impl Strategy<Value = String> {
    prop::collection::vec(select(pieces), 0..12).prop_map(|pieces| pieces.concat())
}

#[rustfmt::skip]
const SYNTAX: &[&str] = &[
    "a", "1", "é", " ", "\t", "\n", "\n ", "\r", "\u{85}", "\u{2028}", "\u{feff}", "\0", ":", ": ", "- ", "? ", "?", ",",
    "[", "[", "]", "{", "}", "\"", "'", "\\", "\\x", "|", ">+", "|2", "#", "&x", "*x", "!", "!!", "!!str", "!<", ">",
    "%", "%c3", "%TAG ", "%YAML 1.", "---", "...", "<<",
];

#[rustfmt::skip]
const LINE_STARTS: &[&str] = &[
    "a: ", "b:", "- ", "-", "- a: ", "- - ", "\"c\": ", "no : ", "1.0: ", "~: ", "'<<': ", "", "", "# ", "---", "- b:",
    "a: &x ", "- &x ", "<<: *x", "- <<: *x", "b: *x", "- *x",
];
#[rustfmt::skip]
const LINE_ENDS: &[&str] = &[
    "", "", "", "x", "x", "x y", "12", "-1", "yes", "é", "'x'", "\"1\"", "[a, [1], {}]", "{a: b, n: [~]}", "[]", " ", " # c", "#",
    ":", ": ", "a:b", ",", "]", "[a", "{a}", "{a: }", "?", "!,", "\\'", "- ", ".nan", "2001-01-01",
    "|", "|\n  x", "|-\n   1", ">\n  x", ">-\n  y", "\n", "\n  ", "\n  z", "'a''\\'", "\"\\\"\\n\\\\'\"", "–😀\u{a0}", "1e", "1.e+2",
    "\r", "&x ", "*x", "[&x a, *x]", "{a: b}",
    "[", "[a,", "{a: b,", "}", "b]", "[\n a,\n]", ".", "...", "--a", "(a)", "<<", "=", "+1", "x\n   y", "\n    - z", "\n    y: 1",
];

/// Lines that often make a document, and often just fail to.
fn lines() -> impl Strategy<Value = String> {
    let line =
        (select(&[0, 0, 0, 1, 2, 2, 4][..]), select(LINE_STARTS), prop::collection::vec(select(LINE_ENDS), 0..3));
    let line = line.prop_map(|(indent, start, end)| format!("{:indent$}{start}{}", "", end.concat()));
    prop::collection::vec(line, 1..5).prop_map(|lines| lines.join("\n"))
}

fn parse(text: &str) -> Option<Value> {
    super::decode::parse(text, &Context::new(&Sealed, Limits::default())).ok()
}

const PROSE: &[&str] = &["a", "yes", " ", "  ", "\n", "\t", "\"", "\\", "/", "'", "!,", ":]", "😀", LONG_WORD];
const LONG_WORD: &str = "supercalifragilisticexpialidocious";

proptest! {
    #![proptest_config(Config::with_cases(4000))]

    /// The library has panics, and a release build cannot catch them.
    #[test]
    fn any_text_gives_a_value_or_an_ordinary_error(text in text_of(SYNTAX)) {
        prop_assert!(matches!(decode(&text), Ok(_) | Err(CallError::Failed(_))));
    }

    #[test]
    fn the_fast_path_agrees_with_the_parser(text in prop_oneof![4 => lines(), 1 => text_of(SYNTAX)]) {
        if let Some(value) = super::simple::read(&text) {
            prop_assert_eq!(Some(value), parse(&text));
        }
    }

    #[test]
    fn strings_come_back_as_they_went(key in text_of(PROSE), text in text_of(PROSE)) {
        let value = Value::object([(key, Value::tuple([text.into()]))]);
        prop_assert_eq!(call("yamldecode", &call("yamlencode", &value).unwrap()).unwrap(), value);
    }
}

#[test]
fn the_inputs_on_which_the_library_panics_have_answers() {
    assert_eq!(decode("|\n a").unwrap(), "a".into());
    for text in ["\"a\\", "[!!str, a]", "[!, a]", "{!<a>, b}", "[!<a,b>, c]"] {
        assert!(matches!(decode(text), Err(CallError::Failed(_))), "{text}");
    }
}

#[test]
fn the_fast_path_takes_an_ordinary_file() {
    let text = "# Teams\n---\nteams:\n- name: Zoë # lead\n  on: [a, {b: 'c'}]\n\n  url: a://b#c\n-\n  - 1.5\nrun: |\n  a – \"b\"\n\n   c\nsay: \"\\n\"\nempty:\nlast:\n  x";
    let shared = "base: &base\r\n  a: &n 1\r\n  b: [*n]\r\nown:\r\n  b: 2\r\n  <<: *base\r\n  a: 3\r\n";
    let wrapped = "a: one\n  two - three\n   'four'\npath: ../x\nlist:\n  [\n    --flag, # why\n    (b),\n  ]\n";
    for text in [text, shared, wrapped] {
        assert_eq!(super::simple::read(text), Some(parse(text).unwrap()));
    }
}

#[test]
fn a_noncharacter_is_kept_or_refused() {
    assert_eq!(decode("a\u{fdd1}").ok(), Some("a\u{fdd1}".into()));
    assert!(matches!(decode("[a:, \u{fdd1}]"), Err(CallError::Halt(_))));
}

#[test]
fn depth_is_limited() {
    for opener in ["[", "{a: ", "- "] {
        assert!(matches!(decode(&opener.repeat(100_000)), Err(CallError::Halt(Halt::Depth))), "{opener}");
    }
}

#[test]
fn aliases_count_at_their_full_size() {
    let level = |n: usize| format!("- &a{n} [{}]\n", format!("*a{}, ", n - 1).repeat(9));
    let text = "- &a0 x\n".to_owned() + &(1..=10).map(level).collect::<String>();
    assert!(matches!(decode(&text), Err(CallError::Halt(Halt::Values(_)))));
}

#[test]
fn errors_name_their_place() {
    let Err(CallError::Failed(message)) = decode("a: 1\nb: *missing") else { panic!("it has no such anchor") };
    assert_eq!(message, "on line 2, column 4 of the YAML, the alias names no earlier anchor");
}

#[test]
fn a_remembered_document_is_its_own_and_costs_the_same() {
    let document = |last: u8| format!("{}- {last}\n", "- some words that need a block\n".repeat(200));
    let decode = |last| crate::work::measure(|| decode(&document(last)).unwrap());
    let [first, other, again] = [1, 2, 1].map(decode);
    assert!(first.0.is_identical(&again.0) && first.1 == again.1);
    assert_eq!(other.0.elements().unwrap().last(), Some(&2.into()));
}
