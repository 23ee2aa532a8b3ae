//! Merges override files into the blocks that they name, before any block is decoded.

use std::sync::Arc;

use arcstr::ArcStr;
use foldhash::HashMap;
use hclvm_vm::diagnostic::{Code, Diagnostic};
use hclvm_vm::source::Source;

use super::provider::configured_by;
use super::{Argument, Block, Body, Expression};

/// Applies one override file to the blocks of all ordinary files.
pub(super) fn apply(base: &mut Body, overrides: Body, errors: &mut Vec<Diagnostic>) {
    base.arguments.extend(overrides.arguments);
    let key = |block: &Block| Vec::from_iter(header(block).cloned());
    // The first of two namesakes is the one that counts.
    let positions: HashMap<_, _> = base.blocks.iter().enumerate().rev().map(|(at, block)| (key(block), at)).collect();
    for mut block in overrides.blocks {
        let missing = match block.kind.text.as_str() {
            "variable" => Code::MissingBaseVariableDeclarationToOverride,
            "output" => Code::MissingBaseOutputDefinitionToOverride,
            "module" => Code::MissingModuleCallToOverride,
            "resource" | "action" => Code::MissingResourceToOverride,
            "data" => Code::MissingDataResourceToOverride,
            "ephemeral" => Code::MissingEphemeralResourceToOverride,
            "provider" => {
                match base.blocks.iter_mut().find(|other| same_header(other, &block)) {
                    Some(target) => merge(&mut target.body, block.body, errors),
                    None => base.blocks.push(block),
                }
                continue;
            }
            "locals" => {
                block.body.arguments.into_iter().for_each(|local| replace_local(base, local, errors));
                continue;
            }
            "check" => {
                errors.push(refusal(&block));
                continue;
            }
            kind @ ("moved" | "import") => {
                let error = Diagnostic::error(Code::UnsupportedOverride, "This block belongs in an ordinary file.");
                errors.push(error.titled(format!("Cannot override '{kind}' blocks")).at(block.header));
                continue;
            }
            _ => {
                forget_version(base, &block);
                base.blocks.push(block);
                continue;
            }
        };
        match positions.get(&key(&block)).map(|&position| &mut base.blocks[position]) {
            Some(target) => {
                // In a resource, a block named `validation` is the provider's, and no condition.
                if block.labels.len() == 1 {
                    refuse_conditions(&mut block.body, errors);
                }
                if block.kind.text == "variable" {
                    let is_typing = |argument: &mut Argument| matches!(argument.name.text.as_str(), "type" | "default");
                    let arguments = block.body.arguments.extract_if(.., is_typing).collect();
                    target.retypings.push(Body { arguments, blocks: Vec::new() });
                }
                merge(&mut target.body, block.body, errors);
            }
            None => errors.push(nothing_to_override(missing).at(block.header)),
        }
    }
}

/// Adds blocks to those of the files. Unlike an override, each replaces its namesake whole, and needs none.
///
/// `validation "NAME"` is a rule for that variable, and its namesake is the rule with the same message.
pub(super) fn replace(base: &mut Body, replacements: Body, files: &[Arc<Source>]) {
    for block in replacements.blocks {
        if block.kind.text == "validation" {
            replace_rule(base, block, files);
            continue;
        }
        if block.kind.text == "locals" {
            for earlier in base.blocks.iter_mut().filter(|other| same_header(other, &block)) {
                block.body.arguments.iter().for_each(|local| drop(earlier.body.take(&local.name.text)));
            }
        }
        match base.blocks.iter_mut().find(|other| !block.labels.is_empty() && same_header(other, &block)) {
            Some(namesake) => {
                // To leave out a flag must not be enough to print a secret.
                let is_lost = |flag: &mut Argument| {
                    matches!(flag.name.text.as_str(), "sensitive" | "ephemeral")
                        && block.body.arguments.iter().all(|given| given.name.text != flag.name.text)
                };
                let flags: Vec<_> = namesake.body.arguments.extract_if(.., is_lost).collect();
                *namesake = block;
                namesake.body.arguments.extend(flags);
            }
            None => base.blocks.push(block),
        }
    }
}

fn replace_rule(base: &mut Body, mut rule: Block, files: &[Arc<Source>]) -> Option<()> {
    let name = rule.labels.pop()?.text;
    let is_owner = |it: &&mut Block| it.kind.text == "variable" && it.labels.first().is_some_and(|it| it.text == name);
    let rules = &mut base.blocks.iter_mut().find(is_owner)?.body.blocks;
    let message = |rule: &Block| {
        let span = rule.body.arguments.iter().find(|it| it.name.text == "error_message")?.value.span();
        Some(&files.iter().find(|file| file.id() == span.file)?.text()[span.range()])
    };
    match rules.iter_mut().find(|other| message(other) == message(&rule)) {
        Some(namesake) => *namesake = rule,
        None => rules.push(rule),
    }
    Some(())
}

/// A block's kind and its labels.
fn header(block: &Block) -> impl Iterator<Item = &ArcStr> {
    std::iter::once(&block.kind).chain(&block.labels).map(|name| &name.text)
}

/// A provider's alias counts as a label.
fn same_header(left: &Block, right: &Block) -> bool {
    header(left).eq(header(right)) && (left.kind.text != "provider" || configured_by(left) == configured_by(right))
}

fn forget_version(base: &mut Body, settings: &Block) {
    if settings.body.arguments.iter().any(|argument| argument.name.text == "required_version") {
        for earlier in base.blocks.iter_mut().filter(|other| same_header(other, settings)) {
            earlier.body.take("required_version");
        }
    }
}

fn replace_local(base: &mut Body, local: Argument, errors: &mut Vec<Diagnostic>) {
    let blocks = base.blocks.iter_mut().filter(|block| block.kind.text == "locals");
    match blocks.flat_map(|block| &mut block.body.arguments).find(|other| other.name.text == local.name.text) {
        Some(target) => *target = local,
        None => errors.push(nothing_to_override(Code::MissingBaseLocalValueDefinitionToOverride).at(local.name.span)),
    }
}

/// Arguments replace their namesakes, and blocks replace all of their kind. The base's conditions stay.
fn merge(base: &mut Body, mut overrides: Body, errors: &mut Vec<Diagnostic>) {
    let is_filled = |list: &Expression| !list.constant().is_ok_and(|list| list.elements().is_some_and(<[_]>::is_empty));
    errors.extend(overrides.take("depends_on").filter(is_filled).map(|list| {
        Diagnostic::error(Code::UnsupportedOverride, "An override file cannot change `depends_on`.").at(list.span())
    }));
    for mut lifecycle in overrides.take_blocks("lifecycle") {
        refuse_conditions(&mut lifecycle.body, errors);
    }
    let kind = |block: &Block| match block.labels.first() {
        Some(label) if block.kind.text == "dynamic" => label.text.clone(),
        _ => block.kind.text.clone(),
    };
    let replaced: Vec<_> = overrides.blocks.iter().map(kind).collect();
    base.blocks.retain(|block| !replaced.contains(&kind(block)));
    base.blocks.append(&mut overrides.blocks);
    // Whichever file has it, `count` wins over the other file's `for_each`.
    if base.arguments.iter().any(|argument| argument.name.text == "count") {
        overrides.take("for_each");
    }
    for argument in overrides.arguments {
        if argument.name.text == "count" {
            base.take("for_each");
        }
        base.take(&argument.name.text);
        base.arguments.push(argument);
    }
}

fn refuse_conditions(body: &mut Body, errors: &mut Vec<Diagnostic>) {
    for kind in ["validation", "precondition", "postcondition"] {
        errors.extend(body.take_blocks(kind).iter().map(refusal));
    }
}

fn refusal(block: &Block) -> Diagnostic {
    let title = format!("Can't override {} blocks", block.kind.text);
    Diagnostic::error(Code::ConditionInOverride, "Conditions belong in ordinary files, not in override files.")
        .titled(title)
        .at(block.header)
}

fn nothing_to_override(code: Code) -> Diagnostic {
    Diagnostic::error(code, "An override file can change only what an ordinary file of the module declares.")
}
