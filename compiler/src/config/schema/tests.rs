use std::collections::BTreeMap;

use hclvm_vm::types::Type;

use super::packed::SECTIONS;
use super::*;

/// A snapshot of version 1, which every later release must read. It has each kind of member.
const SAMPLE: &str = include_str!("snapshot-v1.json");

fn read(text: &str) -> Result<SchemaFile, hclvm_vm::diagnostic::Diagnostic> {
    SchemaFile::read("a.json", text.as_bytes())
}

#[test]
fn the_kept_snapshot_is_read() {
    let file = read(SAMPLE).unwrap();
    let [provider] = &file.providers[..] else { panic!("one provider") };
    assert!(file.is_snapshot);
    assert_eq!((&*provider.source, provider.version.as_deref()), ("example/shop", Some("1.2.3")));
    let order = provider.schema(Mode::Managed, "shop_order").unwrap().unwrap();
    let expected = "object({card = string, id = string, line = set(object({price = number, sku = string})), \
        notes = map(object({text = string})), pin = string, ports = list(number)})";
    assert_eq!(order.ty().to_string(), expected);
    assert_eq!(order.member("line").unwrap().usage, Usage::Blocks { min: 1, max: Some(3) });
    assert!(order.member("card").unwrap().is_sensitive && order.member("pin").unwrap().is_write_only);
    // It does not say which parameters take null.
    let variadic = provider.signature("total").unwrap().unwrap().variadic;
    assert_eq!(variadic, Some(Parameter { ty: Type::Number, is_nullable: true }));
}

#[test]
fn a_snapshot_is_written_as_it_was_read() {
    let file = read(SAMPLE).unwrap();
    assert_eq!(file.snapshot(&BTreeMap::new(), |_, _| true).unwrap(), SAMPLE);
    let cut = read(&file.snapshot(&BTreeMap::new(), |mode, _| mode == Mode::Data).unwrap()).unwrap();
    assert_eq!(SECTIONS.map(|section| cut.providers[0].type_names(section).len()), [0, 1, 0, 0, 0, 0]);
}

#[test]
fn packing_loses_nothing() {
    let given = read(SAMPLE).unwrap().providers;
    let (before, after) = (&given[0], &Provider::unpack(pack(&given).unwrap().leak())[0]);
    assert_eq!((&before.source, &before.version), (&after.source, &after.version));
    assert_eq!(before.signature("total"), after.signature("total"));
    for section in SECTIONS {
        assert_eq!(before.type_names(section), after.type_names(section));
        for name in before.type_names(section) {
            assert_eq!(before.schema(section, &name), after.schema(section, &name));
        }
    }
    assert_eq!(after.schema(Mode::Data, "shop_order"), Ok(None));
}

#[test]
fn other_files_are_refused() {
    let cases = [
        (r#"{"format_version": "1.0", "valid": true}"#, "its form is wrong at line 1"),
        (r#"{"format_version": "2.0", "provider_schemas": {}}"#, "its format_version is \"2.0\""),
        (r#"{"hclvm_snapshot_version": 2, "format_version": "1.0", "provider_schemas": {}}"#, "of version 2"),
    ];
    for (text, cause) in cases {
        assert!(read(text).unwrap_err().detail.contains(cause), "{text}");
    }
}

#[test]
fn sources_have_one_spelling() {
    for written in
        ["aws", "HashiCorp/AWS", "registry.terraform.io/hashicorp/aws", "registry.opentofu.org/hashicorp/aws"]
    {
        assert_eq!(canonical_source(written), "hashicorp/aws");
    }
    assert_eq!(canonical_source("example.com/hashicorp/aws"), "example.com/hashicorp/aws");
}

#[test]
fn snapshots_and_packed_files_keep_every_section() {
    let text = r#"{"format_version": "1.0", "provider_schemas": {"example/shop": {
        "provider": {"block": {"attributes": {"url": {"type": "string", "required": true}}}},
        "action_schemas": {"shop_ship": {"block": {"attributes": {"to": {"type": "string", "required": true}}}}},
        "resource_identity_schemas": {"shop_order": {"attributes": {"id": {"type": "number", "required_for_import": true}}}},
        "functions": {"total": {"return_type": "number", "parameters": [{"type": "bool"}, {"type": "bool", "is_nullable": true}]}}
    }}}"#;
    let snapshot = read(&read(text).unwrap().snapshot(&BTreeMap::new(), |_, _| true).unwrap()).unwrap();
    let provider = &Provider::unpack(pack(&snapshot.providers).unwrap().leak())[0];
    let usage = |section, name, member| provider.schema(section, name).unwrap().unwrap().member(member).unwrap().usage;
    assert_eq!(usage(Section::Configuration, "", "url"), Usage::Optional);
    assert_eq!(usage(Section::Types(Mode::Action), "shop_ship", "to"), Usage::Required);
    assert_eq!(usage(Section::Identities, "shop_order", "id"), Usage::Required);
    let parameters = provider.signature("total").unwrap().unwrap().parameters;
    assert_eq!(Vec::from_iter(parameters.iter().map(|it| it.is_nullable)), [false, true]);
}
