//! Markdown tables, and the figures in them.

use std::fmt::{self, Display, Formatter};

/// A table whose first columns are words, and whose others are figures.
pub struct Table {
    words: usize,
    rows: Vec<Vec<String>>,
}

impl Table {
    pub fn new(words: usize, headings: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { words, rows: vec![headings.into_iter().map(Into::into).collect()] }
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = String>) {
        self.rows.push(cells.into_iter().map(|cell| cell.replace('|', "\\|")).collect());
    }
}

impl Display for Table {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let width = |column: usize| self.rows.iter().map(|row| row[column].chars().count()).fold(3, usize::max);
        let widths: Vec<usize> = (0..self.rows[0].len()).map(width).collect();
        let rule =
            |(column, width): (usize, &usize)| "-".repeat(width - 1) + if column < self.words { "-" } else { ":" };
        let rules: Vec<String> = widths.iter().enumerate().map(rule).collect();
        for row in [&self.rows[0], &rules].into_iter().chain(&self.rows[1..]) {
            for (column, (cell, &width)) in row.iter().zip(&widths).enumerate() {
                if column < self.words { write!(f, "| {cell:width$} ")? } else { write!(f, "| {cell:>width$} ")? }
            }
            writeln!(f, "|")?;
        }
        Ok(())
    }
}

/// At least two significant digits, with thousands separated.
pub fn figure(value: f64) -> String {
    match value {
        ..0.995 => format!("{value:.2}"),
        ..9.95 => format!("{value:.1}"),
        _ => match value.round() as u64 {
            whole @ ..1000 => whole.to_string(),
            whole => format!("{},{:03}", figure((whole / 1000) as f64).trim_end_matches(".0"), whole % 1000),
        },
    }
}

pub fn duration(seconds: f64) -> String {
    let units = [(1.0, "s"), (1e-3, "ms"), (1e-6, "µs")];
    let (scale, unit) = units.into_iter().find(|(scale, _)| seconds >= *scale).unwrap_or((1e-9, "ns"));
    format!("{} {unit}", figure(seconds / scale))
}

pub fn megabytes(bytes: f64) -> String {
    format!("{} MB", figure(bytes / 1e6))
}

pub fn times(ratio: f64) -> String {
    format!("{}×", figure(ratio))
}

/// Marks a figure that misses its target.
pub fn judged(text: String, is_met: bool) -> String {
    if is_met { text } else { text + " †" }
}

pub fn at_least(ratio: f64, target: f64) -> String {
    judged(times(ratio), ratio >= target)
}

pub fn at_most(ratio: f64, target: f64) -> String {
    judged(times(ratio), ratio <= target)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_are_short() {
        assert_eq!([0.5, 9.96, 999.6, 12_034.0, 1e6].map(figure), ["0.50", "10", "1,000", "12,034", "1,000,000"]);
        assert_eq!([4.3, 0.0051, 2e-8].map(duration), ["4.3 s", "5.1 ms", "20 ns"]);
    }
}
