//! What an evaluation needs from the world outside it.

/// Supplies files, templates, the clock and randomness.
pub trait Host: Sync {}

/// The host of an evaluation that may not look outside, such as that of a var file.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sealed;

impl Host for Sealed {}
