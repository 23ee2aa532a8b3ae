//! Finds the values that were supplied for an instance, and lays them over what is configured.

use foldhash::HashSet;
use hclvm_vm::diagnostic::{Diagnostic, did_you_mean};
use hclvm_vm::value::{Shape, Unknown, Value};

use super::resource::Attributes;
use super::state::{Health, State};
use super::step::Step;
use super::{Site, Supplied, Supply, SupplyKind};
use crate::Program;
use crate::config::{Item, Mode};

impl<'a> Step<'a> {
    /// An instance's address, and the most specific entry that covers it.
    pub(super) fn supply(&mut self, site: &Site) -> (String, Option<&'a Supply>) {
        let (address, supplied) = (self.address(site), &self.reader.inputs.supplied);
        if supplied.is_empty() {
            return (address, None);
        }
        let by_address = (supplied.by_address.get_key_value(&address))
            .or_else(|| supplied.by_address.get_key_value(&self.address(&Site::new(site.instance, site.item))))
            .or_else(|| supplied.by_address.get_key_value(&self.reader.program.address(self.node)));
        self.findings.supplies.extend(by_address.map(|(key, _)| key.clone()));
        (address, by_address.map(|(_, supply)| supply))
    }
}

/// The attributes of an instance that is both configured and supplied.
pub(super) fn overlay(configured: Attributes, supply: &Supply, mode: Mode) -> Attributes {
    // A state or plan was made from an earlier configuration, and a mock fills in only what is left out.
    let supply_wins = supply.kind == SupplyKind::Data || (mode == Mode::Data && supply.kind != SupplyKind::Mock);
    let Some(given) = supply.value.unmarked().as_record() else { return configured };
    let (names, values) = Shape::sort(configured);
    let mut attributes: Attributes = names.keys().iter().cloned().zip(values.iter().cloned()).collect();
    for (name, value) in given.entries() {
        let value = value.clone().marked(supply.value.marks());
        let merged = match names.position(name).map(|position| &values[position]) {
            None => value,
            Some(own) => lone_block(own, &value, supply, mode).unwrap_or_else(|| {
                let fills_in = !own.is_known() && supply.kind == SupplyKind::Plan;
                if supply_wins || fills_in { value.marked(own.deep_marks()) } else { own.clone() }
            }),
        };
        attributes.push((name.clone(), merged));
    }
    attributes
}

/// Merges a kind of block that occurs once on both sides. Several may be a set, in any order.
fn lone_block(configured: &Value, given: &Value, supply: &Supply, mode: Mode) -> Option<Value> {
    let ([own], [other]) = (configured.as_sequence()?, given.as_sequence()?) else { return None };
    let open = own.as_unknown()?;
    let attributes =
        open.attributes.as_ref()?.as_record()?.entries().map(|(name, value)| (name.clone(), value.clone()));
    let merged = overlay(attributes.collect(), &Supply { value: other.clone(), ..supply.clone() }, mode);
    Some(Value::tuple([Unknown::open_record(Value::object(merged), open.origins.clone()).into()]))
}

/// Warns of each address of a data file that certainly matches no instance.
pub(super) fn unmatched(supplied: &Supplied, program: &Program, state: &State) -> Vec<Diagnostic> {
    const UNMATCHED: &str = "Data for no instance";
    const MOST_WARNINGS: usize = 20;
    let mut written: Vec<_> =
        supplied.by_address.iter().filter(|(_, supply)| supply.kind == SupplyKind::Data).collect();
    if written.is_empty() {
        return Vec::new();
    }
    let (mut used, mut open, mut blocks) = (HashSet::default(), HashSet::default(), Vec::new());
    for (id, outcome) in program.graph.ids().zip(&state.outcomes) {
        let node = program.graph.node(id);
        if matches!(node.item, Item::Resource(_) | Item::Call(_)) {
            used.extend(&outcome.findings.supplies);
            blocks.push(program.address(node));
            open.extend((outcome.health != Health::Sound || outcome.findings.is_open).then(|| program.address(node)));
        }
    }
    written.retain(|(address, _)| !used.contains(address) && !open.contains(&without_keys(address)));
    written.sort_by_key(|(address, supply)| (supply.span, *address));
    let warn = |(address, supply): (&String, &Supply)| {
        let block = without_keys(address);
        let hint = match blocks.contains(&block) {
            true => Some(format!("{block} is declared, but has no such instance with these inputs.")),
            false => did_you_mean(&block, blocks.iter().map(String::as_str)),
        };
        let warning = Diagnostic::warning(UNMATCHED, format!("Nothing has the address {address}."));
        Diagnostic { span: supply.span, ..warning.hint(hint) }
    };
    let rest = written.split_off(written.len().min(MOST_WARNINGS)).len();
    let more = (rest > 0).then(|| Diagnostic::warning(UNMATCHED, format!("{rest} more addresses match nothing.")));
    written.into_iter().map(warn).chain(more).collect()
}

pub(super) fn without_keys(address: &str) -> String {
    let (mut in_key, mut in_quotes, mut is_escaped) = (false, false, false);
    let is_kept = |&character: &char| {
        let was_in_key = in_key;
        match character {
            _ if is_escaped => is_escaped = false,
            '\\' => is_escaped = true,
            '"' => in_quotes = !in_quotes,
            '[' | ']' if !in_quotes => in_key = character == '[',
            _ => {}
        }
        !was_in_key && !in_key
    };
    address.chars().filter(is_kept).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn keys_are_dropped_whatever_they_hold() {
        assert_eq!(super::without_keys(r#"module.a["x]\".["].data.b.c[0]"#), "module.a.data.b.c");
    }
}
