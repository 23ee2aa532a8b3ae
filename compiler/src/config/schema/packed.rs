//! Reads the compact form in which schemas are built into the binary. [`super::packer`] writes it.
//!
//! Nothing is compressed, so one type is decoded without touching the others. Equal parts are stored once and
//! referred to by offset, which turns the 2.5 MB tree of a WAF rule into a few hundred nodes. Numbers are LEB128.
//!
//! | part | contents |
//! | --- | --- |
//! | file | the directory's offset in 4 bytes, texts, nodes, the directory |
//! | directory | a count; for each provider its source, its version, and a table for each section and for functions |
//! | table | a count, and the offset of as many 4-byte offsets of entries, sorted by name |
//! | entry | a name, then a schema's offset or a signature |
//! | signature | two counted lists of parameters, each a type and whether it is nullable; the result's type |
//! | name | its `_`-separated words: twice the offset of each text, plus 1 if another follows |
//! | schema | a count; for each member its name, its flags, and a type or a nesting with a schema's offset |
//! | type | a position in [`PRIMITIVES`], or the offset of a [`Tag`] and its parts |

use std::sync::{Arc, Mutex, PoisonError};

use foldhash::HashMap;
use hclvm_vm::types::Type;
use hclvm_vm::value::Value;

use super::{Member, Mode, Nested, Nesting, Parameter, Schema, Section, Signature, Usage};

pub(super) const SECTIONS: [Section; 6] = [
    Section::Types(Mode::Managed),
    Section::Types(Mode::Data),
    Section::Types(Mode::Ephemeral),
    Section::Types(Mode::Action),
    Section::Identities,
    Section::Configuration,
];
pub(super) const PRIMITIVES: [Type; 4] = [Type::String, Type::Number, Type::Bool, Type::Dynamic];
pub(super) const NESTINGS: [Nesting; 5] = [Nesting::Single, Nesting::Group, Nesting::List, Nesting::Set, Nesting::Map];
pub(super) const USAGES: [Usage; 4] = [Usage::Required, Usage::Optional, Usage::OptionalComputed, Usage::Computed];

/// A member's flags. The lowest two bits are a position in [`USAGES`], unless it is a kind of block.
pub(super) mod flag {
    pub const USAGE: usize = 0b11;
    pub const BLOCKS: usize = 1 << 2;
    pub const NESTED: usize = 1 << 3;
    pub const SENSITIVE: usize = 1 << 4;
    pub const WRITE_ONLY: usize = 1 << 5;
}

/// The kinds of type that have parts.
#[derive(Clone, Copy)]
pub(super) enum Tag {
    List,
    Set,
    Map,
    Tuple,
    Object,
}

/// One provider in a packed file.
#[derive(Debug)]
pub(super) struct Packed {
    pub source: &'static str,
    pub version: &'static str,
    types: [Table; SECTIONS.len()],
    functions: Table,
    decoded: Mutex<Decoded>,
}

/// The nodes that are decoded already, by offset.
#[derive(Debug, Default)]
struct Decoded {
    schemas: HashMap<usize, Arc<Schema>>,
    types: HashMap<usize, Type>,
    /// The types that were asked for. Each root of a repository asks for much the same.
    by_name: HashMap<(Section, String), Arc<Schema>>,
}

impl Packed {
    /// The providers in a file that [`super::packer::pack`] wrote.
    pub fn directory(bytes: &'static [u8]) -> Vec<Self> {
        let mut cursor = Cursor { bytes, at: 0 }.follow_fixed(0);
        let count = cursor.number();
        let provider = |_| Self {
            source: cursor.text(),
            version: cursor.text(),
            types: SECTIONS.map(|_| cursor.table()),
            functions: cursor.table(),
            decoded: Mutex::default(),
        };
        (0..count).map(provider).collect()
    }

    pub fn schema(&self, section: Section, name: &str) -> Option<Arc<Schema>> {
        let (mut decoded, key) =
            (self.decoded.lock().unwrap_or_else(PoisonError::into_inner), (section, name.to_owned()));
        if let Some(known) = decoded.by_name.get(&key) {
            return Some(known.clone());
        }
        let schema = decoded.schema(&mut self.table(section).find(name)?);
        Some(decoded.by_name.entry(key).or_insert(schema).clone())
    }

    pub fn configuration(&self, is_written: impl Fn(&str) -> bool) -> Option<Arc<Schema>> {
        let mut entry = self.table(Section::Configuration).find("")?;
        let (offset, mut decoded) = (entry.number(), self.decoded.lock().unwrap_or_else(PoisonError::into_inner));
        let mut node = entry.moved_to(offset);
        let count = node.number();
        let member = |_| {
            let name = node.name();
            let member = decoded.member(&mut node, is_written(&name));
            (Value::from(name), member)
        };
        Some(Arc::new(Schema::new((0..count).map(member).collect())))
    }

    pub fn signature(&self, name: &str) -> Option<Signature> {
        let (mut entry, mut decoded) = (self.functions.find(name)?, Decoded::default());
        let parameters = decoded.parameters(&mut entry);
        let variadic = decoded.parameters(&mut entry).pop();
        Some(Signature { parameters, variadic, result: decoded.ty(&mut entry) })
    }

    pub fn type_names(&self, section: Section) -> Vec<String> {
        self.table(section).names()
    }

    pub fn function_names(&self) -> Vec<String> {
        self.functions.names()
    }

    fn table(&self, section: Section) -> &Table {
        &self.types[SECTIONS.iter().position(|&own| own == section).expect("every section is listed")]
    }
}

#[derive(Debug)]
struct Table {
    offsets: &'static [[u8; 4]],
    file: Cursor,
}

impl Table {
    /// What follows the name in an entry.
    fn find(&self, name: &str) -> Option<Cursor> {
        let position = self.offsets.binary_search_by(|offset| self.entry(offset).name().as_str().cmp(name)).ok()?;
        let mut entry = self.entry(&self.offsets[position]);
        entry.name();
        Some(entry)
    }

    fn names(&self) -> Vec<String> {
        self.offsets.iter().map(|offset| self.entry(offset).name()).collect()
    }

    fn entry(&self, offset: &[u8; 4]) -> Cursor {
        self.file.moved_to(u32::from_le_bytes(*offset) as usize)
    }
}

impl Decoded {
    fn schema(&mut self, reference: &mut Cursor) -> Arc<Schema> {
        let offset = reference.number();
        if let Some(known) = self.schemas.get(&offset) {
            return known.clone();
        }
        let mut node = reference.moved_to(offset);
        let members = (0..node.number()).map(|_| (Value::from(node.name()), self.member(&mut node, true))).collect();
        let schema = Arc::new(Schema::new(members));
        self.schemas.insert(offset, schema.clone());
        schema
    }

    /// Optional blocks that are not wanted are left undecoded, and stand as an attribute of any type.
    fn member(&mut self, node: &mut Cursor, is_wanted: bool) -> Member {
        let flags = node.number();
        let has = |flag| flags & flag != 0;
        let usage = if has(flag::BLOCKS) {
            Usage::Blocks { min: node.number() as u32, max: Some(node.number() as u32).filter(|&max| max > 0) }
        } else {
            USAGES[flags & flag::USAGE]
        };
        let member = if !is_wanted && matches!(usage, Usage::Blocks { min: 0, .. }) {
            let (_nesting, _schema) = (node.number(), node.number());
            Member::plain(Type::Dynamic, Usage::Optional)
        } else if has(flag::NESTED) {
            Member::holding(Nested { nesting: NESTINGS[node.number()], schema: self.schema(node) }, usage)
        } else {
            Member::plain(self.ty(node), usage)
        };
        member.flagged(has(flag::SENSITIVE), has(flag::WRITE_ONLY))
    }

    fn ty(&mut self, reference: &mut Cursor) -> Type {
        const TAGS: [Tag; 5] = [Tag::List, Tag::Set, Tag::Map, Tag::Tuple, Tag::Object];
        let offset = reference.number();
        if let Some(known) = PRIMITIVES.get(offset).or_else(|| self.types.get(&offset)) {
            return known.clone();
        }
        let node = &mut reference.moved_to(offset);
        let ty = match TAGS[node.number()] {
            Tag::List => Type::list(self.ty(node)),
            Tag::Set => Type::set(self.ty(node)),
            Tag::Map => Type::map(self.ty(node)),
            Tag::Tuple => Type::tuple(self.types(node)),
            Tag::Object => Type::object((0..node.number()).map(|_| (node.name(), self.ty(node)))),
        };
        self.types.insert(offset, ty.clone());
        ty
    }

    fn parameters(&mut self, node: &mut Cursor) -> Vec<Parameter> {
        (0..node.number()).map(|_| Parameter { ty: self.ty(node), is_nullable: node.number() == 1 }).collect()
    }

    fn types(&mut self, node: &mut Cursor) -> Vec<Type> {
        (0..node.number()).map(|_| self.ty(node)).collect()
    }
}

/// A place in the file. It indexes without care, since the only file is our own and a test decodes all of it.
#[derive(Clone, Copy)]
struct Cursor {
    bytes: &'static [u8],
    at: usize,
}

impl Cursor {
    fn moved_to(&self, at: usize) -> Self {
        Self { at, ..*self }
    }

    fn follow_fixed(&self, at: usize) -> Self {
        self.moved_to(u32::from_le_bytes(self.bytes[at..].as_chunks().0[0]) as usize)
    }

    fn number(&mut self) -> usize {
        let (mut number, mut shift) = (0, 0);
        loop {
            let byte = self.bytes[self.at];
            self.at += 1;
            number |= usize::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return number;
            }
            shift += 7;
        }
    }

    fn text(&mut self) -> &'static str {
        let length = self.number();
        self.at += length;
        str::from_utf8(&self.bytes[self.at - length..self.at]).expect("the packer writes whole strings")
    }

    fn name(&mut self) -> String {
        let mut name = String::with_capacity(48);
        loop {
            let word = self.number();
            name.push_str(self.moved_to(word / 2).text());
            if word.is_multiple_of(2) {
                return name;
            }
            name.push('_');
        }
    }

    fn table(&mut self) -> Table {
        let (count, start) = (self.number(), self.number());
        Table { offsets: &self.bytes[start..].as_chunks().0[..count], file: *self }
    }
}

impl std::fmt::Debug for Cursor {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "offset {}", self.at)
    }
}
