//! Random expressions from the rules of `grammar.txt`, as trees that can be made smaller.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};

use fastrand::Rng;

pub(super) const SOURCE: &str = include_str!("grammar.txt");

/// The rules that a hole may take by mistake, and that may be wrapped.
const VALUE_RULES: [&str; 9] = ["Str", "Num", "Bool", "Seq", "Strs", "Nums", "Recs", "Rec", "Open"];
const LOOP_LEAVES: [&str; 6] = ["v", "v", "v", "k", "v.a", "v[0]"];

type Name = &'static str;

/// One way to write a rule: text with holes between its pieces.
struct Choice {
    pieces: Vec<&'static str>,
    holes: Vec<Hole>,
}

struct Hole {
    rule: Name,
    in_loop: bool,
}

impl Choice {
    fn parse(text: &'static str) -> Self {
        let (mut pieces, mut holes, mut start) = (Vec::new(), Vec::new(), 0);
        for (open, _) in text.match_indices('<') {
            let Some((inside, _)) = text[open + 1..].split_once('>') else { break };
            let rule = inside.trim_end_matches('+');
            if rule.starts_with(|first: char| first.is_ascii_uppercase()) && rule.chars().all(char::is_alphabetic) {
                pieces.push(&text[start..open]);
                holes.push(Hole { rule, in_loop: rule != inside });
                start = open + inside.len() + 2;
            }
        }
        pieces.push(&text[start..]);
        Self { pieces, holes }
    }

    /// Whether it only names another rule.
    fn is_alias(&self) -> bool {
        self.pieces == ["", ""]
    }
}

#[derive(Default)]
struct Rule {
    leaves: Vec<&'static str>,
    branches: Vec<Choice>,
}

/// The rules, by name.
pub struct Grammar(BTreeMap<Name, Rule>);

impl Default for Grammar {
    fn default() -> Self {
        let mut rules: BTreeMap<Name, Rule> = BTreeMap::new();
        let mut current = "";
        for line in SOURCE.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
            let heading = line.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
            if let Some(name) = heading.filter(|name| name.chars().all(char::is_alphabetic)) {
                current = name;
                continue;
            }
            let rule = rules.entry(current).or_default();
            for text in line.split("  |  ") {
                match Choice::parse(text) {
                    choice if choice.holes.is_empty() => rule.leaves.push(text),
                    choice => rule.branches.push(choice),
                }
            }
        }
        Self(rules)
    }
}

impl Grammar {
    /// The rule that covers the whole language.
    pub const START: &str = "Start";

    /// An expression of the rule `start`, if there is such a rule, whose forms nest at most `depth` deep.
    pub fn generate(&self, rng: &mut Rng, start: &str, depth: u32) -> Option<Tree> {
        let depth = rng.u32(1..=depth) + 1;
        Some(self.fill(rng, self.0.get_key_value(start)?.0, depth, false))
    }

    fn fill(&self, rng: &mut Rng, mut name: Name, depth: u32, in_loop: bool) -> Tree {
        let is_value = !name.ends_with(Self::START) && name != "Type";
        if is_value && in_loop && rng.u8(..100) < if depth == 0 { 50 } else { 20 } {
            return Tree::leaf(name, LOOP_LEAVES[rng.usize(..LOOP_LEAVES.len())]);
        }
        if is_value && rng.u8(..100) < 4 {
            name = VALUE_RULES[rng.usize(..VALUE_RULES.len())];
        }
        let rule = &self.0[name];
        if !rule.leaves.is_empty() && (rule.branches.is_empty() || depth == 0 || rng.u8(..100) < 20) {
            return Tree::leaf(name, rule.leaves[rng.usize(..rule.leaves.len())]);
        }
        let is_wrapped = VALUE_RULES.contains(&name) && rng.u8(..100) < 15;
        let branches = if is_wrapped { &self.0["Wrapper"].branches } else { &rule.branches };
        let choice = &branches[rng.usize(..branches.len())];
        let depth = if choice.is_alias() { depth } else { depth.saturating_sub(1) };
        let child = |hole: &Hole| {
            self.fill(rng, if hole.rule == "Same" { name } else { hole.rule }, depth, in_loop || hole.in_loop)
        };
        let mut children: Vec<Tree> = choice.holes.iter().map(child).collect();
        if choice.is_alias() {
            children.remove(0)
        } else {
            Tree { rule: name, pieces: choice.pieces.clone(), children }
        }
    }

    /// Every tree that is `tree` with one part replaced by something inside that part, or by a leaf.
    pub fn simplifications(&self, tree: &Tree) -> Vec<Tree> {
        let mut simpler = Vec::new();
        tree.add_descendants(&mut simpler);
        let leaves = &self.0[tree.rule].leaves;
        let tried = if tree.children.is_empty() { leaves.len().min(1) } else { leaves.len() };
        simpler.extend(leaves[..tried].iter().map(|leaf| Tree::leaf(tree.rule, leaf)));
        for (index, child) in tree.children.iter().enumerate() {
            for replacement in self.simplifications(child) {
                let mut changed = tree.clone();
                changed.children[index] = replacement;
                simpler.push(changed);
            }
        }
        simpler
    }
}

/// A generated expression. `Display` writes its source.
#[derive(Clone)]
pub struct Tree {
    rule: Name,
    pieces: Vec<&'static str>,
    children: Vec<Tree>,
}

impl Tree {
    fn leaf(rule: Name, text: &'static str) -> Self {
        Self { rule, pieces: vec![text], children: Vec::new() }
    }

    fn add_descendants(&self, found: &mut Vec<Tree>) {
        for child in &self.children {
            found.push(child.clone());
            child.add_descendants(found);
        }
    }

    /// How many forms it has, and how long its text is. Shrinking lowers this.
    pub fn size(&self) -> (usize, usize) {
        let own = (1, self.pieces.iter().map(|piece| piece.len()).sum());
        self.children.iter().map(Self::size).fold(own, |total, part| (total.0 + part.0, total.1 + part.1))
    }
}

impl Display for Tree {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(self.pieces[0])?;
        self.children.iter().zip(&self.pieces[1..]).try_for_each(|(child, piece)| write!(f, "{child}{piece}"))
    }
}
