use super::*;
use crate::host::Sealed;
use crate::limits::Limits;

fn all<'a>(pattern: &str, text: &'a str) -> Vec<&'a str> {
    let regex = compile(pattern).expect("a valid pattern");
    let found: Vec<_> = regex.matches(text.as_bytes()).map(|found| &text[found.range()]).collect();
    assert_eq!(regex.is_match(text.as_bytes()), !found.is_empty());
    found
}

#[test]
fn follows_the_re2_dialect() {
    assert_eq!(all(r"[\w-\.]+", "a-b.c é"), ["a-b.c"]);
    assert_eq!(all("x{,2}", "xx x{,2}"), ["x{,2}"]);
    assert_eq!(all(r"\Q.*\E+", "a.**"), [".**"]);
    assert_eq!(all("a|", "ab"), ["a", ""]);
    assert_eq!(all("", "é世"), ["", "", ""]);
    assert_eq!(all(r"(?i)\x{17f}", "sS"), ["s", "S"]);
    assert_eq!(all("b(a){0}", "b"), ["b"]);
}

#[test]
fn one_pattern_serves_text_in_many_scripts() {
    for word in ["abc", "été", "à", "λόγος", "世界", "слово", "𐌀", "été"] {
        assert_eq!(all(r"\pL{1,9}", &format!("1 {word}—")), [word]);
    }
}

#[test]
fn finds_matches_in_long_text() {
    let text = "ab".repeat(300_000);
    assert_eq!(all("(?:(a)|(b))+", &text), [&text]);
    assert_eq!(all("b", &text).len(), 300_000);
}

#[test]
fn searches_are_charged_and_read_no_text_again_and_again() {
    let text = "0".repeat(50_000);
    let count = |pattern, steps| {
        let context = Context::new(&Sealed, Limits { steps, ..Limits::default() });
        compile(pattern)
            .unwrap()
            .search(text.as_bytes(), Some(&context))
            .try_fold(0, |count, found| found.map(|_| count + 1))
    };
    for pattern in ["0*b|0", "(000)*b|0"] {
        assert_eq!(count(pattern, 100 * text.len() as u64), Ok(text.len()), "{pattern}");
    }
    assert_eq!(count("1", 1000), Err(Halt::Steps(1000)));
}

#[test]
fn errors_give_a_place() {
    let error = |pattern: &str| compile(pattern).expect_err("an invalid pattern").to_string();
    assert_eq!(error("é(a(b)"), "at character 2, a group has no closing `)`");
    assert_eq!(error("^(?!-)"), "at character 2, RE2 syntax has no look-ahead or look-behind");
    assert!(error(&r"\pL{1000}".repeat(9)).contains("too large"));
}

#[test]
fn nesting_is_bounded() {
    let nested = |open: &str, close: &str, depth| open.repeat(depth) + "a" + &close.repeat(depth);
    assert_eq!(all(&nested("(", ")", 999), "a"), ["a"]);
    assert_eq!(all(&nested("(?:", ")*", 999), "a"), ["a"]);
    assert_eq!(all(&nested("(?:", ")", 100_000), "a"), ["a"]);
    assert!(compile(&nested("(", ")", 100_000)).is_err());
}
