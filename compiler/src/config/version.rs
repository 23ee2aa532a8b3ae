//! Version numbers, and the constraints that `required_version` and a module's `version` put on them.

/// Major, minor and patch. A suffix such as `-rc1` is left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(pub [u64; 3]);

impl Version {
    /// Reads `1`, `1.9` or `v1.9.8`.
    pub fn parse(text: &str) -> Option<Self> {
        Self::with_length(text).map(|(version, _)| version)
    }

    fn with_length(text: &str) -> Option<(Self, usize)> {
        let digits = text.trim().trim_start_matches('v').split(['-', '+']).next()?;
        let parts: Vec<u64> = digits.split('.').map(|part| part.parse().ok()).collect::<Option<_>>()?;
        let mut numbers = [0; 3];
        numbers.get_mut(..parts.len())?.copy_from_slice(&parts);
        Some((Self(numbers), parts.len()))
    }

    /// Whether this version meets all of `constraints`, such as `">= 1.5, < 2"`. `None` if they cannot be read.
    pub fn satisfies(self, constraints: &str) -> Option<bool> {
        constraints.split(',').try_fold(true, |all, constraint| Some(all & self.meets(constraint.trim())?))
    }

    fn meets(self, constraint: &str) -> Option<bool> {
        let number = constraint.trim_start_matches(['=', '!', '<', '>', '~']);
        let (bound, length) = Self::with_length(number)?;
        Some(match &constraint[..constraint.len() - number.len()] {
            "" | "=" => self == bound,
            "!=" => self != bound,
            "<" => self < bound,
            "<=" => self <= bound,
            ">" => self > bound,
            ">=" => self >= bound,
            "~>" => self >= bound && self.0[..length - 1] == bound.0[..length - 1],
            _ => return None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::Version;

    #[test]
    fn constraints_are_read() {
        let cases = [
            ("1.9.8", Some(true)),
            ("= v1.9", Some(false)),
            (">= 1.5, < 2", Some(true)),
            ("> 1.5, != 1.9.8", Some(false)),
            ("~> 1.3", Some(true)),
            ("~> 1.3.0", Some(false)),
            ("~>1.9.2", Some(true)),
            ("latest", None),
            ("1.2.3.4", None),
        ];
        for (constraints, expected) in cases {
            assert_eq!(Version([1, 9, 8]).satisfies(constraints), expected, "{constraints}");
        }
    }
}
