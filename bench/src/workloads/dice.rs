//! The seeded choices that generators make.

use std::ops::RangeInclusive;

use fastrand::Rng;

use crate::data::Data;

#[rustfmt::skip]
pub const WORDS: &[&str] = &[
    "api", "auth", "batch", "billing", "cache", "catalog", "edge", "events", "gateway", "ingest",
    "ledger", "mail", "media", "metrics", "orders", "portal", "queue", "reports", "search", "stream",
];
pub const ENVIRONMENTS: &[&str] = &["dev", "test", "stage", "prod"];

/// A source of choices. Passing and failing input make the same ones, and differ only in what is spoiled.
pub struct Dice {
    rng: Rng,
    spoils: bool,
}

/// One element that is being generated.
pub struct Element {
    pub index: usize,
    /// Unique, and in no sorted order.
    pub name: String,
    is_spoiled: bool,
}

impl Element {
    /// `good`, except in three elements of a failing input.
    pub fn or_spoiled<T>(&self, good: T, bad: T) -> T {
        if self.is_spoiled { bad } else { good }
    }
}

impl Dice {
    pub fn new(seed: u64, spoils: bool) -> Self {
        Self { rng: Rng::with_seed(seed), spoils }
    }

    pub fn between(&mut self, range: RangeInclusive<usize>) -> usize {
        self.rng.u64(*range.start() as u64..=*range.end() as u64) as usize
    }

    pub fn chance(&mut self, probability: f64) -> bool {
        self.rng.f64() < probability
    }

    pub fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.between(0..=items.len() - 1)].clone()
    }

    /// Some different items of a short list.
    pub fn sample<T: Clone>(&mut self, items: &[T], count: RangeInclusive<usize>) -> Vec<T> {
        let mut pool = items.to_vec();
        (0..self.between(count)).map(|_| pool.swap_remove(self.between(0..=pool.len() - 1))).collect()
    }

    pub fn hex(&mut self, digits: usize) -> String {
        (0..digits).map(|_| self.rng.digit(16)).collect()
    }

    /// At least one element.
    pub fn elements(&mut self, count: usize, separator: &str) -> Vec<Element> {
        let count = count.max(1);
        let spoiled = [(); 3].map(|()| self.between(0..=count - 1));
        let element = |index| {
            let name = format!("{}{separator}{index}", self.sample(WORDS, 2..=2).join(separator));
            Element { index, name, is_spoiled: self.spoils && spoiled.contains(&index) }
        };
        (0..count).map(element).collect()
    }

    pub fn names(&mut self, count: usize, prefix: &str) -> Vec<String> {
        self.elements(count, "-").iter().map(|element| format!("{prefix}{}", element.name)).collect()
    }

    /// A map from the names of new elements.
    pub fn map(&mut self, count: usize, mut value: impl FnMut(&mut Self, &Element) -> Data) -> Data {
        Data::map(self.elements(count, "-").iter().map(|element| (&element.name, value(self, element))))
    }

    /// A list of new elements.
    pub fn list(&mut self, count: usize, mut value: impl FnMut(&mut Self, &Element) -> Data) -> Data {
        Data::list(self.elements(count, "-").iter().map(|element| value(self, element)))
    }
}
