//! What a call of each function says about its arguments, and where its result comes from.

use hclvm_vm::builtins::{Function, Ty};
use hclvm_vm::value::Value;

use super::{Reader, Side};
use crate::config::Expression;
use crate::syntax::ast::{Call, Expr};
use crate::tools::search::clues::Relation;
use crate::tools::search::flow::{Built, Flow, Source};
use crate::tools::search::text::{Format, reads_files};

impl Reader<'_> {
    /// Notes that an expression takes a text apart, and gives the pieces.
    pub(super) fn parse(&mut self, parser: &Expression, text: &Flow, format: Option<Format>) -> Flow {
        if let Some(format) = format {
            let parts: Flow = text.parts().map(Source::Part).collect();
            self.expect(&parts, Relation::Format(format), (&Source::Constant(Value::NULL).into(), None));
        }
        self.note_parser(parser.span(), text.texts());
        text.texts().map(Source::Piece).collect()
    }

    pub(super) fn call(&mut self, expression: &Expression, call: &Call) -> Flow {
        let space = self.space;
        let arguments: Vec<Expression> = call.args.iter().map(|&id| expression.part(id)).collect();
        let mut flows: Vec<Flow> = arguments.iter().map(|argument| self.flow(argument)).collect();
        if let Some(last) = flows.last_mut().filter(|_| call.expand_last) {
            *last = last.element(space);
        }
        arguments.iter().zip(&flows).for_each(|(argument, flow)| self.note_parser(argument.span(), flow.only_pieces()));
        let side = |position: usize| (&flows[position], Some(&arguments[position]));
        let Some(function) = call.function else {
            return self.parse(expression, &flows.iter().cloned().collect(), None);
        };
        if self.is_deliberate(function, &arguments) {
            self.clues.deliberate.push(expression.span());
        }
        for (position, (argument, flow)) in arguments.iter().zip(&flows).enumerate() {
            // A text that is given for a number is parsed.
            if function.builtin().and_then(|it| it.param(position)).is_some_and(|param| param.ty == Ty::Number) {
                self.note_parser(argument.span(), flow.parts());
            }
        }
        match (function, &flows[..]) {
            (Function::Length, [collection]) => collection.length(),
            (Function::Keys, [map]) => {
                Built { elements: map.key(space), iterated: map.clone(), ..Built::default() }.into()
            }
            (Function::Values, [map]) => {
                Built { elements: map.element(space), iterated: map.clone(), ..Built::default() }.into()
            }
            (Function::Flatten, [nested]) => Flow::of_elements(nested.flattened(space)),
            (Function::One | Function::Sum, [sequence]) => sequence.element(space),
            (Function::Range, _) => Flow::of_elements(flows.iter().cloned().collect()),
            (Function::Contains | Function::Index, [collection, wanted]) => {
                self.compare((&collection.element(space), Some(&arguments[0])), (wanted, Some(&arguments[1])));
                self.note_lookup(expression.span(), wanted, &collection.element(space));
                Flow::default()
            }
            (Function::Lookup | Function::Element, [collection, _, rest @ ..]) => {
                let found = self.index(expression.span(), collection, &arguments[1]);
                self.note_parser(expression.span(), collection.pieces());
                rest.iter().cloned().fold(found, Flow::or)
            }
            (Function::SetSubtract | Function::SetIntersection, [left, right]) => {
                self.compare((&left.element(space), None), (&right.element(space), None));
                left.clone()
            }
            (Function::ZipMap, [keys, values]) => {
                self.mingle(&[keys.length(), values.length()]);
                Built { keys: keys.element(space), elements: values.element(space), ..Built::default() }.into()
            }
            (Function::Slice | Function::Substr | Function::ChunkList, [whole, bounds @ ..]) => {
                self.mingle(&[whole.length(), bounds.iter().cloned().collect()]);
                self.note_parser(expression.span(), whole.pieces());
                whole.clone()
            }
            (Function::Coalesce | Function::Min | Function::Max | Function::Pow, _) => self.mingle(&flows),
            (Function::Regex | Function::RegexAll, [_, text]) => {
                self.expect(text, Relation::Pattern, side(0));
                self.parse(expression, text, None)
            }
            (Function::Split, [_, text]) => {
                self.expect(text, Relation::Infix, side(0));
                self.parse(expression, text, None)
            }
            (Function::StartsWith | Function::TrimPrefix, [text, _]) => self.expect_of(text, Relation::Prefix, side(1)),
            (Function::EndsWith | Function::TrimSuffix, [text, _]) => self.expect_of(text, Relation::Suffix, side(1)),
            (Function::StrContains, [text, _]) => self.expect_of(text, Relation::Infix, side(1)),
            (Function::Replace, [text, _, _]) => {
                self.expect(text, Relation::Infix, side(2));
                self.expect_of(text, Relation::Infix, side(1))
            }
            (Function::Format | Function::Join, _) => flows.iter().map(Flow::in_text).collect(),
            (Function::ToNumber, [text]) => {
                self.note_parser(expression.span(), text.pieces());
                self.expect_of(text, Relation::Format(Format::Number), (&Source::Constant(Value::NULL).into(), None))
            }
            (Function::Can | Function::AllTrue | Function::AnyTrue, _) => Flow::default(),
            _ => {
                let formats = Format::of_arguments(function);
                if formats.contains(&None) {
                    self.hazards.opaque.push(expression.span());
                }
                if let Some(path) = arguments.first().filter(|_| reads_files(function)) {
                    self.clues.paths.extend(flows[0].texts());
                    let given = flows[0].only_part().filter(|_| !function.renders_template());
                    self.hazards.given_paths.extend(given.map(|part| (expression.span(), part)));
                    let mut names = path.ast.descendants(path.id).filter_map(|id| path.ast.dotted_pair(id));
                    if names.any(|(root, name)| root == "path" && name == "root") {
                        self.hazards.paths_in_root.push(path.span());
                    }
                }
                if let (Function::TemplateFile | Function::TemplateString, [_, variables]) = (function, &flows[..]) {
                    self.note_parser(expression.span(), variables.key(space).texts());
                }
                let parsed =
                    Vec::from_iter(formats.iter().zip(&flows).map(|(&it, text)| self.parse(expression, text, it)));
                if parsed.is_empty() { flows.into_iter().collect() } else { parsed.into_iter().collect() }
            }
        }
    }

    /// [`Reader::expect`] for a function that gives much what it is given.
    fn expect_of(&mut self, text: &Flow, relation: Relation, other: Side) -> Flow {
        self.expect(text, relation, other);
        text.clone()
    }

    /// Before a rule could read two variables, modules refused an input by making a function raise.
    fn is_deliberate(&self, function: Function, arguments: &[Expression]) -> bool {
        let is_sentence = |argument: &Expression| {
            let mut parts = argument.ast.descendants(argument.id);
            parts.any(|id| matches!(&argument.ast[id], Expr::String(text) if text.trim().contains(' ')))
        };
        match (function, arguments) {
            (Function::ToBool | Function::ToNumber | Function::File, [text]) => self.is_unread || is_sentence(text),
            (Function::Regex | Function::Index, _) => self.is_unread,
            _ => false,
        }
    }
}
