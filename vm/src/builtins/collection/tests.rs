//! What the recorded expressions cannot show: shared storage, limits, and unknowns that only hclvm has.

use crate::builtins::{CallError, find};
use crate::context::Context;
use crate::host::Sealed;
use crate::limits::{Halt, Limits};
use crate::types::Type;
use crate::value::{Marks, Origins, Unknown, Value, Wait};

fn try_call(name: &str, args: &[&Value], limits: Limits) -> Result<Value, CallError> {
    find(name).expect("the function exists").call(args, &Context::new(&Sealed, limits))
}

fn call(name: &str, args: &[&Value]) -> Value {
    try_call(name, args, Limits::default()).expect("the call succeeds")
}

fn numbers(count: usize) -> Value {
    Value::list(Type::Number, (0..count).map(Value::from))
}

fn unknown(ty: Type, wait: Wait) -> Unknown {
    Unknown::new(ty, Origins::new("var.x", wait))
}

fn storage(value: &Value) -> *const Value {
    value.elements().expect("a collection").as_ptr()
}

#[test]
fn keys_values_and_tolist_copy_nothing() {
    let map = Value::map(Type::Bool, [("a", true.into()), ("b", false.into())]);
    let set = Value::set(Type::String, vec!["a".into(), "b".into()]);
    assert_eq!(storage(&call("keys", &[&map])), map.as_record().unwrap().shape().keys().as_ptr());
    assert_eq!(storage(&call("values", &[&map])), storage(&map));
    assert_eq!(storage(&call("tolist", &[&set])), storage(&set));
}

#[test]
fn merges_of_like_objects_share_one_shape() {
    let merged =
        |index: usize| call("merge", &[&Value::object([("b", index.into())]), &Value::object([("a", Value::NULL)])]);
    let (first, second) = (merged(1), merged(2));
    assert!(first.as_record().unwrap().shape().is(second.as_record().unwrap().shape()));
    assert_eq!(second, Value::object([("a", Value::NULL), ("b", 2.into())]));
}

#[test]
fn a_result_past_the_limit_is_refused() {
    let (list, limits) = (numbers(100_000), Limits { values: 150_000, ..Limits::default() });
    // The product could not even be built.
    for (name, count) in [("setproduct", 5), ("concat", 2), ("setunion", 2)] {
        let result = try_call(name, &vec![&list; count], limits);
        assert!(matches!(result, Err(CallError::Halt(Halt::Values(_)))), "{name}");
    }
}

#[test]
fn wrong_answers_are_copied_only_where_a_plan_waits_too() {
    let answers = |wait| {
        let (one, number) = (numbers(1), Value::from(unknown(Type::Number, wait)));
        let secret = Value::from(unknown(Type::Dynamic, wait)).marked(Marks::SENSITIVE);
        let short_list = unknown(Type::list(Type::Number), wait).with_length(0, Some(1)).into();
        let set = Value::set(Type::Number, vec![1.into(), number.clone()]);
        [
            call("matchkeys", &[&one, &one, &Value::tuple([number])]).is_known(),
            call("flatten", &[&Value::tuple([secret])]).is_known(),
            call("setproduct", &[&short_list, &one]).is_known(),
            try_call("sort", &[&set], Limits::default()).is_err(),
        ]
    };
    assert_eq!(answers(Wait::UntilApply), [true; 4]);
    assert_eq!(answers(Wait::Offline), [false; 4]);
}

#[test]
fn lookup_and_flatten_see_that_an_open_record_is_an_object() {
    let known = Value::object([("size", "small".into())]);
    let server = Value::from(Unknown::open_record(known, Origins::new("cloud_server.a", Wait::Offline)));
    assert_eq!(call("lookup", &[&server, &"size".into(), &Value::NULL]), "small".into());
    assert!(!call("lookup", &[&server, &"id".into(), &Value::NULL]).is_known());
    assert_eq!(call("flatten", &[&Value::tuple([Value::tuple([server.clone()])])]), Value::tuple([server]));
}
