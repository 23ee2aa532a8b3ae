use super::*;
use crate::limits::Limits;

#[test]
fn documents_read_and_write_back() {
    let cases = [
        (" [ 1.50 ,-0,\r\n\t1E+2, 12e-3, true,false , null ] ", "[1.5,-0,100,0.012,true,false,null]"),
        ("123456789012345678901234567890", "123456789012345678901234567890"),
        (r#"{"b": {}, "": [], "b": {}, "a": [[{"a": 1}]]}"#, r#"{"":[],"a":[[{"a":1}]],"b":{}}"#),
        (r#""\ud83d\ude00\ud83d\u0041\ude00\/""#, "\"😀\u{fffd}A\u{fffd}/\""),
        (
            r#""\"\\\b\f\n\r\t\u0001\u007f<&>\u2028""#,
            "\"\\\"\\\\\\b\\f\\n\\r\\t\\u0001\x7f\\u003c\\u0026\\u003e\\u2028\"",
        ),
        (r#"[{"b":1,"a":2},{"b":3,"a":4},{"a":5,"b":6}]"#, r#"[{"a":2,"b":1},{"a":4,"b":3},{"a":5,"b":6}]"#),
        (r#"[{"axb":1},{"ayb":2},{"e\u0301":"e\u0301"}]"#, r#"[{"axb":1},{"ayb":2},{"é":"é"}]"#),
    ];
    for (text, expected) in cases {
        assert_eq!(write(&read(text).unwrap()).unwrap(), expected);
    }
}

#[test]
fn faults_have_a_place_and_a_cause() {
    let cases = [
        ("", 0, Problem::Truncated),
        ("[\"a", 3, Problem::Truncated),
        ("[1, ]", 2, Problem::TrailingComma),
        ("[,1]", 1, Problem::ExpectedValue),
        ("[1 2]", 3, Problem::UnclosedArray),
        ("[[] []]", 4, Problem::UnclosedArray),
        ("{a: 1}", 1, Problem::ExpectedKey),
        (r#"{"a" = 1}"#, 5, Problem::ExpectedColon),
        (r#"{"a": 1]"#, 7, Problem::UnclosedObject),
        (r#"{"a": 1, "a": "b"}"#, 17, Problem::RepeatedKey),
        ("1 2", 2, Problem::ExpectedEnd),
        ("// c\n1", 0, Problem::Comment),
        ("\u{feff}1", 0, Problem::ByteOrderMark),
        ("01", 0, Problem::Number),
        ("-", 0, Problem::Number),
        ("1.", 0, Problem::Number),
        ("1e+", 0, Problem::Number),
        ("nul", 0, Problem::ExpectedValue),
        (r#""\u00é""#, 1, Problem::Escape),
        ("\"a\nb\"", 2, Problem::Control),
        (&"[".repeat(Limits::DEPTH + 1), Limits::DEPTH, Problem::TooDeep),
    ];
    for (text, offset, problem) in cases {
        assert_eq!(read(text), Err(Error { offset, problem }), "{text}");
    }
}

#[test]
fn like_objects_share_a_shape() {
    let value = read(r#"[{"b": 1, "a": 2}, {"b": 3, "a": 4}]"#).unwrap();
    let shape = |index: usize| value.elements().unwrap()[index].as_record().unwrap().shape();
    assert!(shape(0).is(shape(1)));
}

#[test]
fn secrets_are_not_written() {
    let secret = Value::from("x").marked(crate::value::Marks::SENSITIVE);
    assert_eq!(write(&Value::tuple([secret])), Err(WriteError::Marked));
}
