//! The `hclvm` binary.

fn main() {}
