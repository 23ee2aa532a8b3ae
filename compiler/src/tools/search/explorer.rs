//! The search itself: find a valid input, change each part of it in turn, and then walk at random from all that
//! did something new.

use std::hash::{BuildHasher, Hash};
use std::sync::atomic::Ordering;

use foldhash::quality::FixedState;
use foldhash::{HashMap, HashSet};
use hclvm_vm::number::Number;
use hclvm_vm::value::Value;
use rand::RngExt;
use rand::seq::IndexedRandom;

use super::clues::{Clues, Relation};
use super::generator::{Edit, Generator};
use super::oddity::Oddity;
use super::shrink::Cost;
use super::space::{Input, Kind, PartId, Role, Space};
use super::starts::{self, Start};
use super::trial::{Standing, Trial};
use super::{Effort, Options, reading};
use crate::program::Program;
use crate::runtime::run::Run;

/// What a search looks for.
pub trait Goal {
    /// One thing that an input can show. The best input for each is kept.
    type Key: Clone + Eq + Hash;

    /// What an input shows.
    fn keys(&mut self, input: &Input, standing: &Standing) -> Vec<Self::Key>;

    /// How odd an input is, as a way to show this.
    fn oddity(&mut self, key: &Self::Key, input: &Input) -> Oddity;
}

/// All that is known of a module before any input is tried.
pub struct Survey<'a> {
    pub space: Space<'a>,
    pub clues: Clues,
    /// What has been written for each variable, in the run itself and then in each file.
    starts: Vec<Vec<Option<Value>>>,
}

impl<'a> Survey<'a> {
    /// Surveys the program of a run, and takes further clues from another version of it.
    pub fn new(run: &'a Run, other: Option<&Program>) -> Self {
        let (module, given) = (run.program().root(), &run.inputs().variables);
        let mut space =
            Space::new(module, other.map(Program::root), |variable| given.contains_key(&variable.name.text));
        let own: Start = given.iter().map(|(name, given)| (name.clone(), given.value.clone())).collect();
        let mut starts = Vec::new();
        for start in std::iter::once(own).chain(starts::find(run.context().host, module)) {
            let mut values = vec![None; space.roots.len()];
            for (name, value) in start.iter().filter(|(_, value)| value.is_wholly_known()) {
                let Some(id) = module.variables.position(name).filter(|&id| !space.is_secret[id.index()]) else {
                    continue;
                };
                values[id.index()] = space.fit(id.index(), value);
                values[id.index()].iter().for_each(|value| space.add_sample(space.roots[id.index()], value));
            }
            starts.push(values);
        }
        let mut clues = reading::read(run.program(), &space);
        if let Some(other) = other {
            reading::read_other(other, &space, &mut clues);
        }
        Self { space, clues, starts }
    }

    /// The oddest thing in some of the variables of an input.
    pub fn oddity(&self, input: &Input, variables: impl Iterator<Item = usize>) -> Oddity {
        let of_variable = |variable: usize| Oddity::of_variable(&self.space, &self.clues, variable, &input[variable]);
        variables.map(of_variable).max().unwrap_or_default()
    }
}

/// The best input so far that shows something.
pub struct Hit<Key> {
    pub key: Key,
    pub input: Input,
    pub cost: Cost,
}

pub struct Explorer<'a, G: Goal> {
    pub goal: G,
    pub effort: Effort,
    /// The plainest valid input that was found. Every example is told as a change to it.
    pub base: Input,
    /// In the order in which they were first seen.
    pub hits: Vec<Hit<G::Key>>,
    pub(super) survey: &'a Survey<'a>,
    pub(super) trial: Trial,
    pub(super) generator: Generator<'a>,
    /// The inputs that shrinking has tried.
    pub(super) shrunk: HashSet<Input>,
    options: Options<'a>,
    positions: HashMap<G::Key, usize>,
    /// How each input fared, by its hash.
    tried: HashMap<u64, Standing>,
    /// How many inputs have been drawn, counting those that had been tried before.
    draws: usize,
    /// How many nodes are not sound under the base.
    unsound: usize,
    /// The inputs that did something new, and for each variable those in which it did.
    corpus: Vec<Input>,
    by_variable: Vec<Vec<usize>>,
    /// For each part, how many repairs after an edit of it have failed since the last that worked.
    failed_repairs: Vec<usize>,
}

impl<'a, G: Goal> Explorer<'a, G> {
    pub fn new(run: &Run, survey: &'a Survey<'a>, goal: G, options: Options<'a>) -> Self {
        let Survey { space, clues, .. } = survey;
        let mut trial = Trial::new(run, clues);
        trial.looks_past_one_failure = options.writes_tests;
        Self {
            goal,
            effort: Effort::default(),
            base: Input::new(),
            hits: Vec::new(),
            survey,
            trial,
            generator: Generator::new(space, clues, options.seed),
            shrunk: HashSet::default(),
            options,
            positions: HashMap::default(),
            tried: HashMap::default(),
            draws: 0,
            unsound: 0,
            corpus: Vec::new(),
            by_variable: vec![Vec::new(); space.roots.len()],
            failed_repairs: vec![0; space.ids().len()],
        }
    }

    pub fn explore(&mut self) {
        self.find_base();
        for start in &self.survey.starts {
            let input = start.iter().zip(&self.base).map(|(own, base)| own.as_ref().unwrap_or(base).clone()).collect();
            self.step(&self.base.clone(), input, None);
        }
        self.sweep();
        while !self.is_done() && !self.base.is_empty() {
            self.walk();
        }
        self.effort.is_interrupted = self.is_cancelled();
    }

    pub(super) fn is_cancelled(&self) -> bool {
        self.options.cancelled.is_some_and(|flag| flag.load(Ordering::Relaxed))
    }

    /// A small module runs out of inputs, and then only draws those that it has tried.
    fn is_done(&self) -> bool {
        let has_run_out = self.draws > 4 * self.effort.runs + 2_000;
        self.effort.runs >= self.options.runs || has_run_out || self.is_cancelled()
    }

    /// Tries an input, unless it has been tried or the budget is spent.
    fn attempt(&mut self, input: &Input) -> Standing {
        self.draws += 1;
        let changes = input
            .iter()
            .enumerate()
            .filter(|&(at, value)| !self.survey.space.is_fallback(self.survey.space.roots[at], value));
        let hash = FixedState::default().hash_one(Vec::from_iter(changes));
        if let Some(standing) = self.tried.get(&hash) {
            return standing.clone();
        }
        if self.is_done() {
            return Standing { distance: (usize::MAX, usize::MAX), ..Standing::default() };
        }
        let standing = self.trial.evaluate(input);
        self.effort.runs += 1;
        self.effort.admitted += usize::from(standing.is_admitted && standing.distance.0 == 0);
        if let Some(progress) = self.options.progress.filter(|_| self.effort.runs.is_multiple_of(32)) {
            progress(self.effort.runs);
        }
        self.record(input, &standing);
        self.tried.insert(hash, Standing { is_novel: false, ..standing.clone() });
        standing
    }

    /// Keeps an input for all that it shows better than any before, and gives all that it shows.
    pub(super) fn record(&mut self, input: &Input, standing: &Standing) -> Vec<G::Key> {
        let keys = self.goal.keys(input, standing);
        for key in &keys {
            let cost = self.cost(key, input);
            let hit = || Hit { key: key.clone(), input: input.clone(), cost };
            match self.positions.get(key) {
                Some(&position) if cost < self.hits[position].cost => self.hits[position] = hit(),
                Some(_) => {}
                None => {
                    self.positions.insert(key.clone(), self.hits.len());
                    self.hits.push(hit());
                }
            }
        }
        keys
    }

    pub(super) fn sort_hits(&mut self) {
        self.hits.sort_by_key(|hit| hit.cost);
        self.positions = self.hits.iter().map(|hit| hit.key.clone()).zip(0..).collect();
    }

    /// Starts from the defaults, fills in what is required, and edits what fails until as little as can be does.
    fn find_base(&mut self) {
        let space = &self.survey.space;
        let mut input: Input =
            space.roots.iter().map(|&root| space[root].fallback.clone().unwrap_or_default()).collect();
        for (variable, &root) in space.roots.iter().enumerate() {
            let mut written = self.survey.starts.iter().map(|start| &start[variable]);
            let given = if space[root].fallback.is_some() { written.next() } else { written.find(|it| it.is_some()) };
            match given.cloned().flatten() {
                Some(value) => input[variable] = value,
                None if space[root].fallback.is_some() => {}
                None => input = self.generator.edit(&input, root, &Edit::Plain, &mut self.trial).unwrap_or(input),
            }
        }
        self.base = input.clone();
        let standing = self.attempt(&input);
        let (input, standing) = self.without_filler(input, standing);
        let (input, standing) = self.repair(input, standing, None, self.options.runs / 10);
        self.unsound = standing.distance.1;
        self.base = input.clone();
        for position in 0..self.hits.len() {
            let Hit { key, input, .. } = &self.hits[position];
            self.hits[position].cost = self.cost(&key.clone(), &input.clone());
        }
        if standing.is_admitted {
            input.iter().enumerate().for_each(|(variable, value)| _ = self.generator.admit(variable, value));
        }
        self.corpus.push(input);
    }

    /// Empties the required collections for as long as the module raises: a made-up element often names nothing.
    fn without_filler(&mut self, mut input: Input, mut standing: Standing) -> (Input, Standing) {
        let space = &self.survey.space;
        let is_collection = |root: &PartId| matches!(space[*root].kind, Kind::Sequence { .. } | Kind::Map { .. });
        for root in space.roots.iter().copied().filter(is_collection) {
            if space.is_made_up(root, &input[space[root].variable])
                && !standing.raised.is_empty()
                && let Some(emptied) = self.generator.edit(&input, root, &Edit::Resize(0), &mut self.trial)
            {
                let next = self.attempt(&emptied);
                if (next.distance, next.raised.len()) <= (standing.distance, standing.raised.len()) {
                    (input, standing) = (emptied, next);
                }
            }
        }
        (input, standing)
    }

    /// Edits what the conditions that fail read, and gives up after `patience` edits that bring nothing.
    /// After an edit of the part `kept`, it leaves that alone and mends no raise, which is what was wanted.
    fn repair(
        &mut self,
        mut input: Input,
        mut standing: Standing,
        kept: Option<PartId>,
        patience: usize,
    ) -> (Input, Standing) {
        let mut left = patience;
        while left > 0 && !self.is_done() {
            left -= 1;
            let Some((part, edit)) = self.remedy(&standing, kept) else { break };
            let Some(edited) = self.generator.edit(&input, part, &edit, &mut self.trial) else { continue };
            let variable = std::iter::once(self.survey.space[part].variable);
            if self.survey.oddity(&edited, variable.clone()) > self.survey.oddity(&input, variable).max(Oddity::Shape) {
                continue;
            }
            let next = self.attempt(&edited);
            if next.distance < standing.distance {
                left = patience;
            }
            // Two edits may be needed to satisfy one validation, so there the search goes on from a tie.
            if next.distance < standing.distance || (next.distance == standing.distance && !standing.is_admitted) {
                (input, standing) = (edited, next);
            }
        }
        (input, standing)
    }

    /// An edit that may remove one of the obstacles to an input.
    fn remedy(&mut self, standing: &Standing, kept: Option<PartId>) -> Option<(PartId, Edit)> {
        let Survey { space, clues, .. } = self.survey;
        let failed =
            standing.failed.iter().filter(|it| it.blocks).filter_map(|it| clues.by_condition.get(&it.condition));
        let raised = standing.raised.iter().filter(|_| kept.is_none() || !standing.is_admitted);
        let in_condition = |span| {
            clues.by_condition.iter().filter(move |(own, _)| own.contains(span)).min_by_key(|(own, _)| own.start)
        };
        let raised = raised.map(|it| in_condition(it.span).map_or(&clues.by_node[it.node.index()], |(_, parts)| parts));
        let obstacles: Vec<&Vec<PartId>> = failed.chain(raised).collect();
        let dice = &mut self.generator.dice;
        let has_length_rule = |part| clues.of(part).iter().any(|it| it.is_rule && it.relation == Relation::Length);
        let would_undo = |part| {
            kept.is_some_and(|kept| {
                space.lineage(kept).any(|it| it == part) && (part == kept || !has_length_rule(part))
            })
        };
        let parts: Vec<PartId> = obstacles.choose(dice)?.iter().copied().filter(|&part| !would_undo(part)).collect();
        let ruled: Vec<PartId> = parts.iter().copied().filter(|&part| clues.has_rule(part)).collect();
        let part = *ruled.choose(dice).filter(|_| dice.random_bool(0.75)).or(parts.choose(dice))?;
        let rules = Vec::from_iter(clues.of(part).iter().filter(|clue| clue.is_rule));
        let edit = match (dice.random_range(0..10), rules.choose(dice)) {
            (0..6, Some(&clue)) => Edit::Follow(clue.clone()),
            (0..4 | 6 | 7, _) => Edit::Plain,
            _ => Edit::Bold,
        };
        Some((part, edit))
    }

    /// Tries an edit of `parent`, mends it if need be, and keeps it if it is new. Gives it if it is fit to go on from.
    fn step(&mut self, parent: &Input, mut input: Input, edited: Option<PartId>) -> Option<Input> {
        const HOPELESS: usize = 3;
        let changed = |input: &Input| Vec::from_iter((0..input.len()).filter(|&at| input[at] != parent[at]));
        let mut standing = self.attempt(&input);
        if self.survey.oddity(&input, changed(&input).into_iter()) > Oddity::None {
            return None;
        }
        let is_clean = |standing: &Standing, unsound| standing.is_admitted && standing.distance.1 <= unsound;
        let is_refused = !standing.is_admitted || standing.failed.iter().any(|it| it.blocks);
        if let Some(part) = edited.filter(|_| is_refused && !is_clean(&standing, self.unsound)) {
            let failures = self.failed_repairs[part.index()];
            if failures < HOPELESS || self.generator.dice.random_ratio(1, failures as u32) {
                (input, standing) = self.repair(input, standing, Some(part), 4);
                self.failed_repairs[part.index()] = if standing.is_admitted { 0 } else { failures + 1 };
            }
        }
        let changed = changed(&input);
        if !is_clean(&standing, self.unsound) || self.survey.oddity(&input, changed.iter().copied()) > Oddity::None {
            return None;
        }
        let is_novel = |&variable: &usize| self.generator.admit(variable, &input[variable]) | standing.is_novel;
        let novel: Vec<usize> = changed.into_iter().filter(is_novel).collect();
        if !novel.is_empty() {
            novel.into_iter().for_each(|variable| self.by_variable[variable].push(self.corpus.len()));
            self.corpus.push(input.clone());
        }
        Some(input)
    }

    /// Gives each part of the base each value that is likely to matter, in up to half of the budget.
    fn sweep(&mut self) {
        let Survey { space, clues, .. } = self.survey;
        let mut is_read = vec![false; space.ids().len()];
        clues.groups.iter().flatten().for_each(|part| is_read[part.index()] = true);
        let mut edits = Vec::new();
        for part in space.ids() {
            // Each part gets its first edit before any gets its fifth, and those that no expression reads come late.
            let delay = if is_read[part.index()] { 0 } else { 8 };
            edits.extend(self.usual_edits(part).into_iter().enumerate().map(|(at, edit)| (at / 4 + delay, part, edit)));
            edits.extend(self.odd_edits(part).into_iter().map(|edit| (2 + delay, part, edit)));
        }
        edits.sort_by_key(|&(turn, ..)| turn);
        let base = self.base.clone();
        for (_, part, edit) in edits {
            if self.is_done() || self.effort.runs > self.options.runs / 2 {
                break;
            }
            if let Some(input) = self.generator.edit(&base, part, &edit, &mut self.trial) {
                self.step(&base, input, Some(part));
            }
        }
    }

    fn usual_edits(&self, id: PartId) -> Vec<Edit> {
        let part = &self.survey.space[id];
        let mut edits = match part.kind {
            Kind::Bool => vec![Edit::Set(true.into()), Edit::Set(false.into())],
            Kind::Sequence { .. } | Kind::Map { .. } => (0..3).map(Edit::Resize).collect(),
            Kind::Number => vec![Edit::Plain, Edit::Set(0.into())],
            _ => vec![Edit::Plain],
        };
        edits.extend(part.fallback.clone().map(Edit::Set));
        if matches!(part.role, Role::Variable) {
            edits.push(Edit::Set(Value::NULL));
        }
        edits.extend(self.survey.clues.of(id).iter().cloned().map(Edit::Follow));
        edits
    }

    fn odd_edits(&self, id: PartId) -> Vec<Edit> {
        let part = &self.survey.space[id];
        let mut values = match part.kind {
            Kind::String => vec!["".into()],
            Kind::Number => ["-1", "1.5"].into_iter().filter_map(Number::parse).map(Value::from).collect(),
            _ => Vec::new(),
        };
        if part.fallback.is_none() && !matches!(part.role, Role::Key | Role::Variable) {
            values.push(Value::NULL);
        }
        values.into_iter().map(Edit::Set).collect()
    }

    /// Takes a few steps among the parts that one expression reads. Each changes one variable, so most of the run stays.
    fn walk(&mut self) {
        let Survey { space, clues, .. } = self.survey;
        let dice = &mut self.generator.dice;
        let group = clues.groups.choose(dice).filter(|_| dice.random_bool(0.95)).unwrap_or(&space.roots);
        let related = &self.by_variable[space[*group.choose(dice).expect("no group is empty")].variable];
        let start = related.choose(dice).copied().filter(|_| dice.random_bool(0.8));
        let mut input = self.corpus[start.unwrap_or_else(|| dice.random_range(0..self.corpus.len()))].clone();
        for _ in 0..self.generator.dice.random_range(2..12) {
            self.draws += 1;
            if let Some((part, edited)) = self.mutation(&input, group) {
                input = self.step(&input, edited, Some(part)).unwrap_or(input);
            }
        }
    }

    fn mutation(&mut self, input: &Input, group: &[PartId]) -> Option<(PartId, Input)> {
        let (space, dice) = (&self.survey.space, &mut self.generator.dice);
        let mut part = *group.choose(dice)?;
        while let Some(&child) = space.children(part).choose(dice).filter(|_| dice.random_bool(0.25)) {
            part = child;
        }
        let variable = space[part].variable;
        let is_other_number = |&other: &PartId| other != part && matches!(space[other].kind, Kind::Number);
        let edited = match dice.random_range(0..20) {
            // Another input's whole variable brings along all that it took to get there.
            0..3 => {
                let mut spliced = input.clone();
                spliced[variable] = self.corpus[*self.by_variable[variable].choose(dice)?][variable].clone();
                spliced
            }
            3..7 if matches!(space[part].kind, Kind::Number) && group.iter().any(is_other_number) => {
                let others: Vec<PartId> = self.survey.clues.peers(part).filter(is_other_number).collect();
                let other = *others.choose(dice)?;
                self.generator.transfer(input, part, other, &mut self.trial)?
            }
            _ => self.generator.edit(input, part, &Edit::Bold, &mut self.trial)?,
        };
        // The sweep has tried made-up paths. More find no file either, and all that was read would be lost each time.
        let has_made_up_path = || self.survey.oddity(&edited, std::iter::once(variable)) == Oddity::FreeText;
        (edited != *input && !has_made_up_path()).then_some((part, edited))
    }
}
