//! Writes the compact form that [`super::packed`] describes and reads.

use std::cmp::Reverse;

use foldhash::HashMap;
use hclvm_vm::types::Type;

use super::packed::{NESTINGS, PRIMITIVES, SECTIONS, Tag, USAGES, flag};
use super::{Member, Parameter, Provider, Schema, Signature, Usage};

/// One file with all that these providers offer. The same schemas always give the same bytes.
pub fn pack(providers: &[Provider]) -> Result<Vec<u8>, String> {
    // The first pass counts the words, so that the second can give the commonest the shortest offsets.
    let mut counting = Packer::new();
    counting.directory(providers)?;
    let mut words: Vec<_> = counting.words.into_iter().map(|(word, found)| (Reverse(found.uses), word)).collect();
    words.sort();

    let mut packer = Packer::new();
    for (_, word) in words {
        packer.word(&word);
    }
    let directory = packer.directory(providers)?;
    let offset = fixed(packer.node(directory));
    packer.bytes[..offset.len()].copy_from_slice(&offset);
    Ok(packer.bytes)
}

struct Packer {
    bytes: Vec<u8>,
    words: HashMap<String, Word>,
    /// The offset of each node, by its bytes.
    nodes: HashMap<Vec<u8>, usize>,
}

struct Word {
    offset: usize,
    uses: usize,
}

/// The bytes of one node, while it is written.
#[derive(Default)]
struct Node(Vec<u8>);

impl Packer {
    /// The header also keeps every offset above the positions of the primitive types.
    fn new() -> Self {
        Self { bytes: fixed(0).to_vec(), words: HashMap::default(), nodes: HashMap::default() }
    }

    fn directory(&mut self, providers: &[Provider]) -> Result<Node, String> {
        let mut directory = Node::default();
        directory.number(providers.len());
        for provider in providers {
            directory.text(&provider.source);
            directory.text(provider.version.as_deref().unwrap_or_default());
            for section in SECTIONS {
                self.table(&mut directory, provider.type_names(section), |packer, entry, name| {
                    let schema = provider.schema(section, name)?.expect("the name was listed");
                    entry.number(packer.schema(&schema));
                    Ok(())
                })?;
            }
            self.table(&mut directory, provider.function_names(), |packer, entry, name| {
                let Signature { parameters, variadic, result } =
                    provider.signature(name)?.expect("the name was listed");
                packer.parameters(entry, &parameters);
                packer.parameters(entry, variadic.as_slice());
                entry.number(packer.ty(&result));
                Ok(())
            })?;
        }
        Ok(directory)
    }

    fn table(
        &mut self,
        directory: &mut Node,
        sorted_names: Vec<String>,
        write: impl Fn(&mut Self, &mut Node, &str) -> Result<(), String>,
    ) -> Result<(), String> {
        let mut offsets = Node::default();
        for name in &sorted_names {
            let mut entry = Node::default();
            self.name(&mut entry, name);
            write(self, &mut entry, name)?;
            offsets.0.extend(fixed(self.node(entry)));
        }
        directory.number(sorted_names.len());
        directory.number(self.node(offsets));
        Ok(())
    }

    fn schema(&mut self, schema: &Schema) -> usize {
        let mut node = Node::default();
        node.number(schema.members().len());
        for (name, member) in schema.members() {
            self.name(&mut node, name);
            self.member(&mut node, member);
        }
        self.node(node)
    }

    fn member(&mut self, node: &mut Node, member: &Member) {
        let usage = USAGES.iter().position(|&usage| usage == member.usage).unwrap_or(flag::BLOCKS);
        let flags = [
            (flag::NESTED, member.nested.is_some()),
            (flag::SENSITIVE, member.is_sensitive),
            (flag::WRITE_ONLY, member.is_write_only),
        ];
        node.number(flags.iter().filter(|(_, is_set)| *is_set).fold(usage, |all, (flag, _)| all | flag));
        if let Usage::Blocks { min, max } = member.usage {
            node.number(min as usize);
            node.number(max.unwrap_or(0) as usize);
        }
        let Some(nested) = &member.nested else { return node.number(self.ty(&member.ty)) };
        node.number(NESTINGS.iter().position(|&nesting| nesting == nested.nesting).expect("every nesting is listed"));
        node.number(self.schema(&nested.schema));
    }

    fn ty(&mut self, ty: &Type) -> usize {
        let tag = match ty {
            Type::List(_) => Tag::List,
            Type::Set(_) => Tag::Set,
            Type::Map(_) => Tag::Map,
            Type::Tuple(_) => Tag::Tuple,
            Type::Object(_) => Tag::Object,
            _ => return PRIMITIVES.iter().position(|primitive| primitive == ty).expect("every primitive is listed"),
        };
        let mut node = Node::default();
        node.number(tag as usize);
        match ty {
            Type::Tuple(parts) => self.types(&mut node, parts),
            Type::Object(object) => {
                node.number(object.types().len());
                for (name, part) in object.iter() {
                    self.name(&mut node, name);
                    node.number(self.ty(part));
                }
            }
            _ => node.number(self.ty(&ty.parts()[0])),
        }
        self.node(node)
    }

    fn parameters(&mut self, node: &mut Node, parameters: &[Parameter]) {
        node.number(parameters.len());
        for parameter in parameters {
            node.number(self.ty(&parameter.ty));
            node.number(usize::from(parameter.is_nullable));
        }
    }

    fn types(&mut self, node: &mut Node, types: &[Type]) {
        node.number(types.len());
        for ty in types {
            node.number(self.ty(ty));
        }
    }

    fn name(&mut self, node: &mut Node, name: &str) {
        let mut words = name.split('_').peekable();
        while let Some(word) = words.next() {
            node.number(2 * self.word(word) + usize::from(words.peek().is_some()));
        }
    }

    fn word(&mut self, word: &str) -> usize {
        if !self.words.contains_key(word) {
            let mut text = Node::default();
            text.text(word);
            let offset = self.node(text);
            self.words.insert(word.to_owned(), Word { offset, uses: 0 });
        }
        let found = self.words.get_mut(word).expect("it was just added");
        found.uses += 1;
        found.offset
    }

    /// Stores a node unless an equal one is there, and gives its offset.
    fn node(&mut self, node: Node) -> usize {
        *self.nodes.entry(node.0).or_insert_with_key(|new| {
            self.bytes.extend(new);
            self.bytes.len() - new.len()
        })
    }
}

impl Node {
    fn number(&mut self, mut number: usize) {
        while number >= 0x80 {
            self.0.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.0.push(number as u8);
    }

    fn text(&mut self, text: &str) {
        self.number(text.len());
        self.0.extend(text.as_bytes());
    }
}

fn fixed(offset: usize) -> [u8; 4] {
    u32::try_from(offset).expect("the file is under 4 GB").to_le_bytes()
}
