//! Makes an input as plain and as small as it can be while it still shows the same thing.

use foldhash::HashSet;
use hclvm_vm::value::{Value, View};

use super::explorer::{Explorer, Goal, Hit};
use super::oddity::Oddity;
use super::space::{Input, Kind, PartId, collect, entries, with_element};
use super::text::WORDS;

/// The most inputs that are tried for one finding.
const MOST_ATTEMPTS: usize = 250;

/// How hard an input is to take seriously, and then to read. Less is better.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cost {
    pub oddity: Oddity,
    /// How many variables differ from the base.
    changes: usize,
    size: usize,
}

impl<G: Goal> Explorer<'_, G> {
    pub(super) fn cost(&mut self, key: &G::Key, input: &Input) -> Cost {
        let space = &self.survey.space;
        let (mut changes, mut size) = (0, 0);
        for (variable, value) in input.iter().enumerate().filter(|&(at, value)| *value != self.base[at]) {
            changes += 1;
            space.visit(space.roots[variable], value, &mut |part, value| {
                size += match value.view() {
                    _ if space.is_fallback(part, value) => 0,
                    View::String("") => 8,
                    View::String(text) if !space.is_sample(part, value) => {
                        4 + text.len() + text.chars().filter(char::is_ascii_uppercase).count()
                    }
                    View::Number(number) => {
                        4 + number.to_i64().map_or(64, |it| it.unsigned_abs().max(1).ilog2() as usize)
                    }
                    _ => 4,
                };
            });
        }
        Cost { oddity: self.goal.oddity(key, input), changes, size }
    }

    /// Shrinks the first hits that are wanted, and then puts the plainest first.
    pub fn shrink_all(&mut self, most: usize, is_wanted: impl Fn(&Hit<G::Key>) -> bool) {
        let (mut position, mut count) = (0, 0);
        while let Some(hit) = self.hits.get(position).filter(|_| count < most) {
            if is_wanted(hit) {
                self.shrink(position);
                self.rename(position);
                count += 1;
            }
            position += 1;
        }
        self.sort_hits();
    }

    /// Shrinks the input of a hit. Whatever else is shown on the way is kept too, so hits come to share inputs.
    fn shrink(&mut self, position: usize) {
        let (mut attempts, mut has_improved) = (0, true);
        while std::mem::take(&mut has_improved) {
            for variable in 0..self.base.len() {
                let mut candidates = self.simpler_variable(variable, position);
                let mut next = 0;
                while let Some(candidate) = candidates.get(next) {
                    if attempts == MOST_ATTEMPTS || self.is_cancelled() {
                        return;
                    }
                    let (key, before) = (self.hits[position].key.clone(), self.hits[position].cost);
                    let mut input = self.hits[position].input.clone();
                    next += 1;
                    let Some(value) = self.survey.space.fit(variable, candidate) else { continue };
                    input[variable] = value;
                    if self.cost(&key, &input) < before {
                        attempts += 1;
                        self.try_once(input);
                    }
                    // The candidates before this one were just refused, and would be again.
                    if self.hits[position].cost < before {
                        has_improved = true;
                        candidates = self.simpler_variable(variable, position);
                        next -= 1;
                    }
                }
            }
        }
    }

    /// Puts a plain word for a text wherever it stands, since a name and a reference to it can only change together.
    fn rename(&mut self, position: usize) {
        const MOST_TEXTS: usize = 8;
        let (space, mut texts) = (&self.survey.space, Vec::new());
        for (value, &root) in self.hits[position].input.iter().zip(&space.roots) {
            space.visit(root, value, &mut |_, value| texts.extend(value.is_string().then(|| value.clone())));
        }
        let mut words = WORDS.into_iter().map(Value::from).filter(|word| !texts.contains(word));
        let mut seen = HashSet::default();
        let repeated: Vec<&Value> = texts.iter().filter(|&text| !seen.insert(text)).take(MOST_TEXTS).collect();
        for (text, word) in repeated.into_iter().zip(&mut words) {
            if self.is_cancelled() {
                return;
            }
            let Hit { key, input, cost } = &self.hits[position];
            let rename = |(variable, value): (usize, &Value)| {
                if *value == self.base[variable] {
                    Some(value.clone())
                } else {
                    space.fit(variable, &renamed(value, text, &word))
                }
            };
            let Some(input) = input.iter().enumerate().map(rename).collect::<Option<Input>>() else { continue };
            let (key, before) = (key.clone(), *cost);
            if self.cost(&key, &input) < before {
                self.try_once(input);
            }
        }
    }

    /// Hits that share an input have the same candidates, and what one shows is recorded for all.
    fn try_once(&mut self, input: Input) {
        if self.shrunk.insert(input.clone()) {
            let standing = self.trial.evaluate(&input);
            self.record(&input, &standing);
        }
    }

    fn simpler_variable(&self, variable: usize, position: usize) -> Vec<Value> {
        let (value, base) = (&self.hits[position].input[variable], &self.base[variable]);
        if value == base {
            return Vec::new();
        }
        std::iter::once(base.clone()).chain(self.simpler(self.survey.space.roots[variable], value)).collect()
    }

    /// Values that differ from this one in one place, the largest cuts first.
    fn simpler(&self, id: PartId, value: &Value) -> Vec<Value> {
        let (space, part) = (&self.survey.space, &self.survey.space[id]);
        if space.is_fallback(id, value) {
            return Vec::new();
        }
        let mut found: Vec<Value> = part.fallback.iter().cloned().collect();
        let elements = value.elements().unwrap_or_default();
        let has_keys = value.as_record().is_some();
        match part.kind {
            Kind::Number | Kind::String => found.extend(self.plainer(id, value)),
            Kind::Bool | Kind::Any => found.extend(part.samples.first().cloned()),
            Kind::Sequence { .. } | Kind::Map { .. } => {
                if elements.len() > 2 {
                    let mut first = entries(value);
                    let second = first.split_off(elements.len() / 2);
                    found.extend([collect(has_keys, first), collect(has_keys, second)]);
                }
                found.extend((0..elements.len()).map(|position| with_element(value, position, None)));
            }
            Kind::Tuple(_) | Kind::Object(_) => {}
        }
        for (position, element) in elements.iter().enumerate() {
            if found.len() > MOST_ATTEMPTS {
                break;
            }
            let inner = space.child_at(id, position).map(|child| self.simpler(child, element)).unwrap_or_default();
            found.extend(inner.into_iter().map(|element| with_element(value, position, Some(element))));
            if let Kind::Map { key, .. } = part.kind {
                for name in self.plainer(key, &value.key_at(position)).filter(Value::is_string) {
                    let mut renamed = entries(value);
                    renamed[position].0 = name;
                    found.push(collect(true, renamed));
                }
            }
        }
        found
    }

    /// Strings or numbers that read better than this one may.
    fn plainer(&self, part: PartId, value: &Value) -> impl Iterator<Item = Value> {
        let mut found: Vec<Value> = self.survey.space[part].samples.iter().take(2).cloned().collect();
        found.extend(self.generator.admitted(part).iter().take(3).cloned());
        match value.view() {
            View::String(text) => {
                found.extend(WORDS[..2].iter().map(|&word| Value::from(word)));
                let ends = [text.len() / 2, text.len().saturating_sub(1)].map(|end| text.floor_char_boundary(end));
                found.extend(ends.into_iter().filter(|&end| end > 0).map(|end| Value::from(&text[..end])));
            }
            View::Number(number) => {
                found.extend(number.to_i64().map(|whole| Value::from(whole.unsigned_abs() as usize / 2)))
            }
            _ => {}
        }
        found.into_iter().filter(|value| !value.is_null())
    }
}

/// A value with one text in place of another, as an element or as the key of a map.
pub fn renamed(value: &Value, from: &Value, to: &Value) -> Value {
    if value.elements().is_none() {
        return if value == from { to } else { value }.clone();
    }
    let is_map = matches!(value.view(), View::Map(_));
    let rename = |(key, element): (Value, Value)| {
        (if is_map { renamed(&key, from, to) } else { key }, renamed(&element, from, to))
    };
    collect(value.as_record().is_some(), entries(value).into_iter().map(rename).collect())
}
