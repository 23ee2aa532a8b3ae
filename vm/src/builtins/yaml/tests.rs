use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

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

const PROSE: &[&str] = &["a", "yes", " ", "  ", "\n", "\t", "\"", "\\", "/", "'", "!,", ":]", "😀", LONG_WORD];
const LONG_WORD: &str = "supercalifragilisticexpialidocious";

proptest! {
    #![proptest_config(Config { cases: 4000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    /// The library has panics, and a release build cannot catch them.
    #[test]
    fn any_text_gives_a_value_or_an_ordinary_error(text in text_of(SYNTAX)) {
        prop_assert!(matches!(decode(&text), Ok(_) | Err(CallError::Failed(_))));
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
